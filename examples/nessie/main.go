// Nessie creates and fills a table on a branch of a Nessie catalog, and merges it into main.
//
//	go run ./examples/nessie nessie+http://127.0.0.1:19120
//
// It holds no storage keys: Nessie signs each request to S3.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"

	_ "github.com/icebergsql/icebergsql/driver"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: nessie <DSN>")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dsn string) error {
	db, err := sql.Open("iceberg", dsn)
	if err != nil {
		return err
	}
	defer db.Close()

	if _, err := db.ExecContext(ctx, `CREATE NAMESPACE sales; CREATE BRANCH dev FROM main`); err != nil {
		return err
	}
	if err := fillBranch(ctx, db); err != nil {
		return err
	}

	var tables int
	if err := db.QueryRowContext(ctx, `SELECT count(*) FROM information_schema.tables WHERE table_schema = 'sales'`).Scan(&tables); err != nil {
		return err
	}
	fmt.Println("before the merge, main has", tables, "tables")

	if _, err := db.ExecContext(ctx, `MERGE BRANCH dev INTO main`); err != nil {
		return err
	}
	var orders int
	var total float64
	if err := db.QueryRowContext(ctx, `SELECT count(*), sum(amount) FROM sales.orders`).Scan(&orders, &total); err != nil {
		return err
	}
	fmt.Println("after it, main has", orders, "orders that sum to", total)
	return nil
}

func fillBranch(ctx context.Context, db *sql.DB) error {
	// USE REFERENCE lasts until the connection goes back to the pool, so hold on to one.
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.ExecContext(ctx, `
		USE REFERENCE dev;
		CREATE TABLE sales.orders (id bigint, amount double);
		INSERT INTO sales.orders VALUES (1, 9.5), (2, 20.0), (3, 4.25)`)
	return err
}
