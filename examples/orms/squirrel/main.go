// This program builds its SQL with squirrel.
package main

import (
	"database/sql"
	"fmt"
	"log"

	sq "github.com/Masterminds/squirrel"

	_ "github.com/icebergsql/icebergsql/driver"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	db, err := sql.Open("iceberg", "mem://example")
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec("CREATE TABLE items (name text, price numeric(10,2))"); err != nil {
		return err
	}
	builder := sq.StatementBuilder.RunWith(db)
	if _, err := builder.Insert("items").Values("tea", "4.50").Values("toast", 8).Values("egg", 2).Exec(); err != nil {
		return err
	}
	var total string
	err = builder.Select("sum(price)").From("items").Where(sq.Like{"name": "t%"}).Scan(&total)
	fmt.Println(total)
	return err
}
