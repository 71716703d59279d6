package lookup

import (
	"cmp"
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

var (
	benchRows    = flag.Int("rows", 20_000, "rows in the table of the benchmarks")
	benchOptions = flag.String("options", "", "DSN options of the benchmarks, such as cache_size=1GB")
	benchDir     = flag.String("dir", "", "where the benchmarks keep their tables between runs; by default they make them anew")
)

// emailOf scatters the addresses, so that their bounds prune nothing.
func emailOf(id int) string { return fmt.Sprintf("user%d.%d@example.com", id*7919%10007, id) }

// users returns a table of one file. Once worn it has a deletion vector and twenty more files, each in a
// manifest of its own and with keys from both ends of the range.
func users(b *testing.B, worn bool) *sql.DB {
	dir := filepath.Join(cmp.Or(*benchDir, b.TempDir()), fmt.Sprintf("%d-%t", *benchRows, worn))
	db := sqltest.Open(b, dir+"?"+*benchOptions)
	if _, err := db.Exec("SELECT 1 FROM users LIMIT 0"); err == nil {
		return db
	}
	sqltest.Exec(b, db, `CREATE TABLE users (
			id bigint PRIMARY KEY, email text NOT NULL UNIQUE, name text,
			balance bigint CHECK (balance >= 0), joined timestamptz DEFAULT now()
		) TBLPROPERTIES ('commit.manifest-merge.enabled' = 'false')`)
	sqltest.Exec(b, db, `INSERT INTO users (id, email, name, balance)
		SELECT i, 'user' || i * 7919 % 10007 || '.' || i || '@example.com', 'User ' || i, i % 1000 FROM range(?) t(i)`, *benchRows)
	for i := 0; worn && i < 20; i++ {
		sqltest.Exec(b, db, "UPDATE users SET balance = balance + 1 WHERE id IN (?, ?, ?)", i, 100+i, *benchRows-1-i)
	}
	return db
}

// run measures work on random ids, once the cache has settled.
func run(b *testing.B, work func(db *sql.DB, id int) error) {
	for _, state := range []string{"fresh", "worn"} {
		b.Run(state, func(b *testing.B) {
			db, random := users(b, state == "worn"), rand.New(rand.NewPCG(1, 2))
			step := func() {
				if err := work(db, random.IntN(*benchRows)); err != nil {
					b.Fatal(err)
				}
			}
			for range 200 + *benchRows/500 {
				step()
			}
			b.ReportAllocs()
			defer reportCPU(b)()
			for b.Loop() {
				step()
			}
		})
	}
}

func BenchmarkSelectByID(b *testing.B) {
	run(b, func(db *sql.DB, id int) error {
		var email, name string
		var balance int64
		return db.QueryRow("SELECT email, name, balance FROM users WHERE id = ?", id).Scan(&email, &name, &balance)
	})
}

func BenchmarkSelectByEmail(b *testing.B) {
	run(b, func(db *sql.DB, id int) error {
		var name string
		var balance int64
		return db.QueryRow("SELECT id, name, balance FROM users WHERE email = ?", emailOf(id)).Scan(&id, &name, &balance)
	})
}

// rolledBack runs a statement without the commit, which would cost more than all else.
func rolledBack(db *sql.DB, statement string, args ...any) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if _, err := tx.Exec(statement, args...); err != nil {
		_ = tx.Rollback() // the statement's error says more
		return err
	}
	return tx.Rollback()
}

func BenchmarkInsert(b *testing.B) {
	run(b, func(db *sql.DB, id int) error {
		const insert = "INSERT INTO users (id, email, name, balance) VALUES (?, ?, ?, ?)"
		return rolledBack(db, insert, *benchRows+id, emailOf(id)+".new", "New", 0)
	})
}

func BenchmarkUpdateByID(b *testing.B) {
	run(b, func(db *sql.DB, id int) error {
		return rolledBack(db, "UPDATE users SET balance = balance + ? WHERE id = ?", 1, id)
	})
}
