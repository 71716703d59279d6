package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"

	"github.com/icebergsql/icebergsql/driver"
)

func openExample(name, script string) *sql.DB {
	db, err := sql.Open("iceberg", "mem://"+name)
	if err == nil {
		_, err = db.Exec(script)
	}
	if err != nil {
		log.Fatal(err)
	}
	return db
}

func Example() {
	db, err := sql.Open("iceberg", "mem://example") // or a directory, a bucket or a catalog's URL
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	if _, err := db.Exec("CREATE OR REPLACE TABLE orders (city text, amount decimal(10,2)) PARTITIONED BY (city)"); err != nil {
		log.Fatal(err)
	}
	if _, err := db.Exec("INSERT INTO orders VALUES ($1, 19.90), ($1, 5), ('Lima', 7)", "Oslo"); err != nil {
		log.Fatal(err)
	}
	var total string
	if err := db.QueryRow("SELECT sum(amount) FROM orders WHERE city = ?", "Oslo").Scan(&total); err != nil {
		log.Fatal(err)
	}
	fmt.Println(total)
	// Output: 24.90
}

func ExampleParseDSN() {
	config, err := driver.ParseDSN("https://catalog.example.com/api?warehouse=lake&token=abc&threads=4")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(config.Threads, config)
	// Output: 4 https://catalog.example.com/api?threads=4&token=xxxxx&warehouse=lake
}

func ExampleNewConnector() {
	connector, err := driver.NewConnector(&driver.Config{
		Location:    "mem://connector-example",
		MemoryLimit: 256 << 20,
		OnStatement: func(_ context.Context, stats driver.Stats) { fmt.Println(stats.RowsReturned, "rows from", stats.SQL) },
	})
	if err != nil {
		log.Fatal(err)
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	if _, err := db.Exec("VALUES (1), (2)"); err != nil {
		log.Fatal(err)
	}
	// Output: 2 rows from VALUES (1), (2)
}

func ExampleError() {
	db := openExample("error-example", "CREATE OR REPLACE TABLE users (name text)")
	defer db.Close()

	_, err := db.Exec("SELECT nmae FROM users")
	if e, ok := errors.AsType[*driver.Error](err); ok {
		fmt.Println(e.Code, e.Line, e.Column)
	}
	// Output: 42703 1 8
}

func ExampleInto() {
	db := openExample("into-example", "CREATE OR REPLACE TABLE posts AS SELECT ARRAY['go', 'sql'] AS tags")
	defer db.Close()

	var tags []string
	if err := db.QueryRow("SELECT tags FROM posts").Scan(driver.Into(&tags)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(tags)
	// Output: [go sql]
}

func ExampleArrowConn() {
	db := openExample("arrow-example", "CREATE OR REPLACE TABLE t AS SELECT * FROM generate_series(1, 3) g(n)")
	defer db.Close()

	ctx := context.Background()
	conn, err := db.Conn(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	if err := conn.Raw(func(raw any) error {
		records, err := raw.(driver.ArrowConn).QueryArrow(ctx, "SELECT n * 10 FROM t")
		if err != nil {
			return err
		}
		defer records.Release()
		for records.Next() {
			fmt.Println(records.RecordBatch().Column(0))
		}
		return records.Err()
	}); err != nil {
		log.Fatal(err)
	}
	// Output: [10 20 30]
}

func ExampleWithProgress() {
	db := openExample("progress-example", "CREATE OR REPLACE TABLE t AS SELECT 1 AS n; INSERT INTO t VALUES (2)")
	defer db.Close()

	ctx := driver.WithProgress(context.Background(), func(step string, done, total int64) {
		if done == total {
			fmt.Println("finished", step)
		}
	})
	if _, err := db.ExecContext(ctx, "CALL rewrite_data_files('t')"); err != nil {
		log.Fatal(err)
	}
	// Output: finished rewriting rows
}
