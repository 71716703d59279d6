// Quickstart creates a partitioned Iceberg table, then inserts, deletes and queries.
package main

import (
	"database/sql"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	_ "github.com/icebergsql/icebergsql/driver"
)

func main() {
	if err := run("./warehouse", os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(dsn string, out io.Writer) error {
	db, err := sql.Open("iceberg", dsn)
	if err != nil {
		return err
	}
	defer db.Close()

	if _, err := db.Exec(`
		DROP TABLE IF EXISTS quickstart_orders PURGE;
		CREATE TABLE quickstart_orders (id bigint, city text, amount decimal(10,2), placed timestamptz)
		PARTITIONED BY (day(placed))`); err != nil {
		return err
	}

	monday := time.Date(2026, time.March, 2, 9, 30, 0, 0, time.UTC)
	tuesday := monday.AddDate(0, 0, 1)
	if _, err := db.Exec(`
		INSERT INTO quickstart_orders VALUES
			(1, 'Oslo', 19.90, $1), (2, 'Lima', 5.00, $1), (3, 'Oslo', 42.10, $2), (4, 'Lima', 7.25, $2)`,
		monday, tuesday); err != nil {
		return err
	}

	if _, err := db.Exec(`DELETE FROM quickstart_orders WHERE id = ?`, 2); err != nil {
		return err
	}

	rows, err := db.Query(`SELECT city, count(*), sum(amount) FROM quickstart_orders GROUP BY city ORDER BY city`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var city, total string
		var orders int
		if err := rows.Scan(&city, &orders, &total); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s: %d for %s\n", city, orders, total)
	}
	return rows.Err()
}
