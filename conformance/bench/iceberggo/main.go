// Command iceberggo answers the benchmark's requests with iceberg-go. In place
// of SQL, a request has the name of a command, and its arguments in "args".
//
// It is a module of its own, so that the rest of the benchmark builds without iceberg-go.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog/hadoop"
	"github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
)

// commands return one number, which is compared with the driver's answer.
var commands = map[string]func(ctx context.Context, args []any) (int64, error){
	"plan":   plan,
	"find":   find,
	"append": appendRows,
}

func main() {
	for requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); ; {
		var r struct {
			SQL  string
			Args []any
		}
		if requests.Decode(&r) != nil {
			return
		}
		began := time.Now()
		n, err := commands[r.SQL](context.Background(), r.Args)
		reply := map[string]any{"rows": [][]string{{strconv.FormatInt(n, 10)}}, "seconds": time.Since(began).Seconds()}
		if err != nil {
			reply["error"] = err.Error()
		}
		if replies.Encode(reply) != nil {
			return
		}
	}
}

// scan takes a metadata file, a long column, and the lowest and highest of its values to match.
func scan(ctx context.Context, args []any) (*table.Scan, error) {
	file, column := args[0].(string), iceberg.Reference(args[1].(string))
	t, err := table.NewFromLocation(ctx, table.Identifier{"t"}, file, io.LoadFSFunc(nil, file), nil)
	if err != nil {
		return nil, err
	}
	return t.Scan(table.WithRowFilter(iceberg.NewAnd(
		iceberg.GreaterThanEqual(column, int64(args[2].(float64))), iceberg.LessThanEqual(column, int64(args[3].(float64)))))), nil
}

// plan counts the rows of the files that a scan would read.
func plan(ctx context.Context, args []any) (rows int64, err error) {
	s, err := scan(ctx, args)
	if err != nil {
		return 0, err
	}
	tasks, err := s.PlanFiles(ctx)
	for _, task := range tasks {
		rows += task.File.Count()
	}
	return rows, err
}

// find reads and counts the rows of a scan.
func find(ctx context.Context, args []any) (int64, error) {
	s, err := scan(ctx, args)
	if err != nil {
		return 0, err
	}
	rows, err := s.ToArrowTable(ctx)
	if err != nil {
		return 0, err
	}
	defer rows.Release()
	return rows.NumRows(), nil
}

// appendRows takes an empty directory and a number of rows, which it commits
// one by one. Doing so from one goroutine spares iceberg-go every lost race.
func appendRows(ctx context.Context, args []any) (rows int64, err error) {
	cat, err := hadoop.NewCatalog("bench", args[0].(string), nil)
	if err == nil {
		err = cat.CreateNamespace(ctx, table.Identifier{"default"}, nil)
	}
	if err != nil {
		return 0, err
	}
	schema := iceberg.NewSchema(0,
		iceberg.NestedField{ID: 1, Name: "id", Type: iceberg.PrimitiveTypes.Int64},
		iceberg.NestedField{ID: 2, Name: "note", Type: iceberg.PrimitiveTypes.String})
	arrowSchema, err := table.SchemaToArrowSchema(schema, nil, true, false)
	if err != nil {
		return 0, err
	}
	t, err := cat.CreateTable(ctx, table.Identifier{"default", "t"}, schema)
	for ; err == nil && rows < int64(args[1].(float64)); rows++ {
		row, parseErr := array.TableFromJSON(memory.DefaultAllocator, arrowSchema, []string{fmt.Sprintf(`[{"id": %d, "note": "a note"}]`, rows)})
		if parseErr != nil {
			return 0, parseErr
		}
		t, err = t.AppendTable(ctx, row, 1, nil)
		row.Release()
	}
	return rows, err
}
