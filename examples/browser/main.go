// Browser builds the driver for WebAssembly, and serves a page that runs it, together with a sample table.
// The server only hands out files: every query runs in the browser.
//
//	go run ./examples/browser
package main

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/icebergsql/icebergsql/driver"
)

//go:embed page
var embedded embed.FS

const sampleTable = `CREATE TABLE orders TBLPROPERTIES ('write.parquet.row-group-limit' = '50000') AS
	SELECT i AS id,
		ARRAY['Oslo', 'Lagos', 'Lima', 'Osaka', 'Montréal', 'Perth', 'Pune'][i % 17 % 7 + 1] AS city,
		DATE '2024-01-01' + (i / 1400)::int AS placed,
		(i * 7919 % 50000 / 100.0)::decimal(9,2) AS total,
		CASE i % 4 WHEN 1 THEN 'Gift wrap' WHEN 3 THEN 'Leave at the door' END AS note,
		md5(i::text) AS receipt
	FROM generate_series(1, 500000) g(i)`

func main() {
	port := flag.Int("port", 8080, "the port on 127.0.0.1; 0 picks a free one")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*port); err != nil {
		log.Fatal(err)
	}
}

func run(port int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fmt.Errorf("%w; choose another with -port", err)
	}
	defer listener.Close()
	site, err := os.MkdirTemp("", "icebergsql-browser-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(site)
	if err := buildSite(ctx, site); err != nil {
		return err
	}

	fmt.Printf("Open http://%s/ and press Ctrl-C here to stop.\n", listener.Addr())
	server := &http.Server{Handler: revalidated(http.FileServer(http.Dir(site))), ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// revalidated keeps the browser from taking a cached file of an earlier run for this one's.
func revalidated(files http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-cache")
		files.ServeHTTP(w, r)
	})
}

// buildSite fills a directory with all that a static web server needs.
func buildSite(ctx context.Context, site string) error {
	page, err := fs.Sub(embedded, "page")
	if err != nil {
		return err
	}
	if err := os.CopyFS(site, page); err != nil {
		return err
	}
	log.Print("Building the engine for WebAssembly. The first time takes a few minutes.")
	if err := buildEngine(ctx, site); err != nil {
		return fmt.Errorf("cannot build the engine; run this in a clone of the repository: %w", err)
	}
	connector, err := driver.NewConnector(&driver.Config{Location: filepath.Join(site, "warehouse")})
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	_, err = db.ExecContext(ctx, sampleTable)
	return err
}

// buildEngine writes engine.wasm, and the script that the same version of Go needs to run it.
func buildEngine(ctx context.Context, site string) error {
	build := exec.CommandContext(ctx, "go", "build", "-tags", "icebergsql_noaws", "-ldflags", "-s -w",
		"-o", filepath.Join(site, "engine.wasm"), "github.com/icebergsql/icebergsql/examples/browser/engine")
	build.Env, build.Stderr = append(os.Environ(), "GOOS=js", "GOARCH=wasm"), os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	root, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	support, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(site, "wasm_exec.js"), support, 0o644)
}
