package ddl

import (
	"fmt"
	"strings"
	"time"

	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

var headerTypes = map[string]*vector.Type{
	"": vector.StringType, "int": vector.BigIntType, "bool": vector.BooleanType, "double": vector.DoubleType, "time": vector.TimestampTZType,
	"ints": vector.ListOf(vector.BigIntType), "map": vector.MapOf(vector.StringType, vector.StringType),
}

// parseHeader reads names separated by spaces. Each is a string's, unless a colon and a key of headerTypes follow.
func parseHeader(header string) (fields []plan.TableField) {
	for column := range strings.FieldsSeq(header) {
		name, kind, _ := strings.Cut(column, ":")
		fields = append(fields, plan.TableField{Name: name, Type: headerTypes[kind]})
	}
	return fields
}

// rows is a small result that is built a row at a time.
type rows struct {
	fields []plan.TableField
	batch  *vector.Batch
}

func newRows(header string) *rows {
	fields := parseHeader(header)
	return &rows{fields, source.EmptyBatch(fields)}
}

// add appends a row with one value for each column. Nil is NULL.
func (r *rows) add(values ...any) *rows {
	for i, column := range r.batch.Columns {
		column.AppendValue(valueOf(values[i], column.Type))
	}
	r.batch.Len++
	return r
}

func valueOf(value any, t *vector.Type) vector.Value {
	switch v := value.(type) {
	case nil:
		return vector.NullOf(t)
	case bool:
		return vector.BoolValue(v)
	case int:
		return vector.BigIntValue(int64(v))
	case int64:
		return vector.BigIntValue(v)
	case float64:
		return vector.DoubleValue(v)
	case []int:
		list := vector.Value{Type: t}
		for _, n := range v {
			list.Items = append(list.Items, valueOf(n, t.Element()))
		}
		return list
	case time.Time:
		return vector.IntValue(t, v.UnixMicro())
	}
	return vector.StringValue(fmt.Sprint(value))
}

// orNull turns a zero value into NULL.
func orNull[T comparable](value T) any {
	var zero T
	return when(value != zero, value)
}

// when returns value if the condition holds, and NULL if not.
func when(condition bool, value any) any {
	if condition {
		return value
	}
	return nil
}

func resultOf(r *rows, err error) (txn.Result, error) {
	if err != nil {
		return txn.Result{}, err
	}
	var ids expr.IDs
	var result txn.Result
	for _, field := range r.fields {
		result.Columns = append(result.Columns, ids.NewColumn(field.Name, field.Type))
	}
	if r.batch.Len > 0 {
		result.Rows = []*vector.Batch{r.batch}
	}
	return result, nil
}
