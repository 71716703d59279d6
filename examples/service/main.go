// Command service is a small HTTP service that keeps its data in an Iceberg table.
//
//	go run ./examples/service
//	curl -X PUT -d '{"email": "ada@example.org", "credit": 100}' http://127.0.0.1:8080/accounts/1
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	_ "github.com/icebergsql/icebergsql/driver"
)

func main() {
	dsn := flag.String("dsn", "./warehouse?keep_snapshots=100", "the catalog; keep_snapshots turns upkeep on for new tables")
	address := flag.String("listen", "127.0.0.1:8080", "where to serve")
	flag.Parse()
	if err := run(*dsn, *address); err != nil {
		log.Fatal(err)
	}
}

func run(dsn, address string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	db, err := sql.Open("iceberg", dsn)
	if err != nil {
		return err
	}
	defer db.Close() // stops upkeep
	handler, err := newHandler(ctx, db)
	if err != nil {
		return err
	}
	server := &http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	stopped := make(chan error, 1)
	context.AfterFunc(ctx, func() { stopped <- server.Shutdown(context.Background()) })
	log.Printf("serving on http://%s", address)
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return <-stopped
}
