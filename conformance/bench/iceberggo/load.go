package main

import (
	"context"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog/hadoop"
	"github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
)

func init() {
	commands["hold"], commands["load"] = hold, load
}

var held struct {
	schema *iceberg.Schema
	rows   arrow.Table
}

// hold takes the directory of a table with one version, and reads its rows into memory.
func hold(ctx context.Context, args []any) (int64, error) {
	file := filepath.Join(args[0].(string), "metadata", "v1.metadata.json")
	t, err := table.NewFromLocation(ctx, table.Identifier{"t"}, file, io.LoadFSFunc(nil, file), nil)
	if err != nil {
		return 0, err
	}
	held.schema = t.Schema()
	if held.rows, err = t.Scan().ToArrowTable(ctx); err != nil {
		return 0, err
	}
	return held.rows.NumRows(), nil
}

// load takes an empty directory, and appends the held rows to a new table there.
func load(ctx context.Context, args []any) (int64, error) {
	cat, err := hadoop.NewCatalog("bench", args[0].(string), nil)
	if err == nil {
		err = cat.CreateNamespace(ctx, table.Identifier{"default"}, nil)
	}
	if err != nil {
		return 0, err
	}
	t, err := cat.CreateTable(ctx, table.Identifier{"default", "events"}, held.schema)
	if err != nil {
		return 0, err
	}
	records := array.NewTableReader(held.rows, 64<<10)
	defer records.Release()
	_, err = t.Append(ctx, records, nil)
	return held.rows.NumRows(), err
}
