package exec

import (
	"context"
	"fmt"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/resolve"
	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/sqltext"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Append inserts the batches that next yields, until it yields nil, as one INSERT.
func (s *Session) Append(ctx context.Context, table string, columns []Column, next func() (*vector.Batch, error)) (int64, error) {
	if len(columns) == 0 || table == "" {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "an append needs a table and at least one column")
	}
	fields, names := make([]plan.TableField, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		fields[i], names[i] = plan.TableField{Name: fmt.Sprint("c", i), Type: column.Type}, sqltext.Quoted(column.Name)
	}
	opened := false
	s.input = source.Sequence("records", fields, func(context.Context) (source.Batches, error) {
		if opened {
			return nil, sqlerr.New(sqlerr.InvalidState,
				"the append conflicted with another commit and its records cannot be read twice; nothing was added, so append them again")
		}
		opened = true
		return pulled(next), nil
	})
	defer func() { s.input = nil }()
	script, err := s.engine.scripts.Parse(fmt.Sprintf("INSERT INTO %s (%s) SELECT * FROM %s()",
		sqltext.Name(sqltext.SplitName(table)...), strings.Join(names, ", "), resolve.InputFunction), false)
	if err != nil {
		return 0, err
	}
	result, err := s.Exec(ctx, script, nil)
	return result.RowsAffected, err
}

type pulled func() (*vector.Batch, error)

func (next pulled) Next(context.Context) (*vector.Batch, error) { return next() }
func (pulled) Close()                                           {}
