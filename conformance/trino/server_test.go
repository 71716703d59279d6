//go:build trino

// These tests need a few minutes and a large download, so they are not part of CI:
//
//	conformance/install-peers.sh trino postgres duckdb pyiceberg
//	go test -tags trino -timeout 30m ./conformance/trino
package trino_test

import (
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/icebergsql/icebergsql/conformance/internal/peers"
)

// startTrino starts a server whose catalog "lake" is the SQL catalog in postgres, and returns its URL.
func startTrino(t *testing.T, postgres, warehouse string) string {
	t.Helper()
	installed, dir := filepath.Join(peers.Dir(t, peers.Trino), "trino"), t.TempDir()
	home := filepath.Join(installed, "opt", "trino-server")
	database, err := url.Parse(postgres)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().(*net.TCPAddr)
	must(t, listener.Close())

	must(t, os.MkdirAll(filepath.Join(dir, "etc", "catalog"), 0o755))
	must(t, os.Mkdir(filepath.Join(dir, "plugin"), 0o755))
	must(t, os.Symlink(filepath.Join(home, "plugin", "iceberg"), filepath.Join(dir, "plugin", "iceberg")))
	must(t, os.WriteFile(filepath.Join(dir, "etc", "config.properties"), fmt.Appendf(nil, `coordinator=true
node.environment=test
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
http-server.http.port=%d
http-server.log.enabled=false
discovery.uri=http://%s
`, address.Port, address), 0o644))
	must(t, os.WriteFile(filepath.Join(dir, "etc", "catalog", "lake.properties"), fmt.Appendf(nil, `connector.name=iceberg
iceberg.catalog.type=jdbc
iceberg.jdbc-catalog.catalog-name=default
iceberg.jdbc-catalog.driver-class=org.postgresql.Driver
iceberg.jdbc-catalog.connection-url=jdbc:postgresql://%s%s
iceberg.jdbc-catalog.connection-user=%s
iceberg.jdbc-catalog.default-warehouse-dir=%s
`, database.Host, database.Path, database.User.Username(), warehouse), 0o644))

	log, err := os.Create(filepath.Join(dir, "server.log"))
	must(t, err)
	defer log.Close()
	server := exec.Command(filepath.Join(installed, "bin", "java"), "-Xmx6G", "-Djdk.attach.allowAttachSelf=true", "-Djava.net.preferIPv4Stack=true",
		"-Dconfig=etc/config.properties", "-cp", filepath.Join(home, "lib", "*"), "io.trino.server.TrinoServer")
	server.Dir, server.Stdout, server.Stderr = dir, log, log
	must(t, server.Start())
	ended := make(chan struct{})
	go func() { _ = server.Wait(); close(ended) }()
	t.Cleanup(func() { _ = server.Process.Kill(); <-ended })

	engine := fmt.Sprintf("http://tester@%s?catalog=lake", address)
	db, err := sql.Open("trino", engine)
	must(t, err)
	defer db.Close()
	for deadline := time.After(5 * time.Minute); db.QueryRow("SELECT count(*) FROM system.runtime.nodes").Scan(new(int)) != nil; {
		select {
		case <-time.After(time.Second):
			continue
		case <-ended:
		case <-deadline:
		}
		text, _ := os.ReadFile(log.Name())
		t.Fatalf("Trino did not start:\n%s", text[max(0, len(text)-4000):])
	}
	return engine
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
