// This program migrates a warehouse with goose.
package main

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"log"

	"github.com/pressly/goose/v3"

	_ "github.com/icebergsql/icebergsql/driver"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

//go:embed migrations
var embedded embed.FS

func run() error {
	db, err := sql.Open("iceberg", "mem://example")
	if err != nil {
		return err
	}
	defer db.Close()
	migrations, err := fs.Sub(embedded, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations)
	if err != nil {
		return err
	}
	applied, err := provider.Up(context.Background())
	fmt.Println("applied", len(applied), "migrations")
	return err
}
