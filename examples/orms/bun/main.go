// This program uses bun with its PostgreSQL dialect.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

	_ "github.com/icebergsql/icebergsql/driver"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

type book struct {
	ID    int64 `bun:",pk,autoincrement"`
	Title string
}

func run() error {
	ctx := context.Background()
	pool, err := sql.Open("iceberg", "mem://example")
	if err != nil {
		return err
	}
	db := bun.NewDB(pool, pgdialect.New())
	defer db.Close()
	if _, err := db.NewCreateTable().Model((*book)(nil)).Exec(ctx); err != nil {
		return err
	}
	if _, err := db.NewInsert().Model(&[]book{{Title: "Emma"}, {Title: "Persuasion"}}).Exec(ctx); err != nil {
		return err
	}
	var found book
	err = db.NewSelect().Model(&found).Where("title ILIKE ?", "p%").Scan(ctx)
	fmt.Println(found)
	return err
}
