// Command icebergsql is a SQL shell for Apache Iceberg tables, with every store and catalog linked in.
// Run it with -h for its usage.
package main

import (
	"os"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/icebergsql/icebergsql/cmd/icebergsql/internal/shell"
	_ "github.com/icebergsql/icebergsql/driver/azure"
	_ "github.com/icebergsql/icebergsql/driver/gcs"
	_ "github.com/icebergsql/icebergsql/driver/trino"
)

func main() { os.Exit(shell.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
