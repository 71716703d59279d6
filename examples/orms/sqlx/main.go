// This program uses sqlx on a warehouse in memory.
package main

import (
	"fmt"
	"log"

	"github.com/jmoiron/sqlx"

	_ "github.com/icebergsql/icebergsql/driver"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

type person struct {
	ID   int64  `db:"id"`
	Name string `db:"name"`
}

func run() error {
	db, err := sqlx.Open("iceberg", "mem://example")
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec("CREATE TABLE people (id bigserial PRIMARY KEY, name text NOT NULL)"); err != nil {
		return err
	}
	if _, err := db.NamedExec("INSERT INTO people (name) VALUES (:name)", []person{{Name: "Ada"}, {Name: "Alan"}, {Name: "Grace"}}); err != nil {
		return err
	}
	query, args, err := sqlx.In("SELECT * FROM people WHERE id IN (?) ORDER BY id", []int{1, 3})
	if err != nil {
		return err
	}
	var people []person
	err = db.Select(&people, query, args...)
	fmt.Println(people)
	return err
}
