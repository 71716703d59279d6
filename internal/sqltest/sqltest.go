// Package sqltest shortens tests that go through database/sql.
package sqltest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// Runner is a sql.DB, sql.Conn or sql.Tx.
type Runner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Open opens a database for the length of the test, which must import the driver.
func Open(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("iceberg", dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// Exec runs a script that must succeed, and returns the rows that it affected.
func Exec(t testing.TB, db Runner, script string, args ...any) int64 {
	t.Helper()
	result, err := db.ExecContext(t.Context(), script, args...)
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	affected, err := result.RowsAffected()
	if err != nil {
		t.Fatal(err)
	}
	return affected
}

// Query returns a line for each row, with | between the cells.
func Query(ctx context.Context, db Runner, query string, args ...any) ([]string, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values, places, cells := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i := range places {
		places[i] = &values[i]
	}
	var lines []string
	for rows.Next() {
		if err := rows.Scan(places...); err != nil {
			return nil, err
		}
		for i, value := range values {
			cells[i] = cellText(value)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return lines, rows.Err()
}

func cellText(value any) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case []byte:
		return string(value)
	case time.Time:
		return value.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

// Rows is Query for one that must succeed.
func Rows(t testing.TB, db Runner, query string, args ...any) []string {
	t.Helper()
	lines, err := Query(t.Context(), db, query, args...)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return lines
}

// Want checks a query's rows and their order.
func Want(t testing.TB, db Runner, query string, want ...string) {
	t.Helper()
	if got := Rows(t, db, query); !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", query, got, want)
	}
}

// Code returns an error's SQLSTATE, or "".
func Code(err error) string {
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) {
		return coded.SQLState()
	}
	return ""
}

// WantError checks that err has a SQLSTATE and mentions each of words.
func WantError(t testing.TB, err error, code string, words ...string) {
	t.Helper()
	if Code(err) != code {
		t.Errorf("got error %v, want SQLSTATE %s", err, code)
		return
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("error %q does not mention %q", err, word)
		}
	}
}

// Fails checks that a statement fails, as WantError does.
func Fails(t testing.TB, db Runner, statement, code string, words ...string) {
	t.Helper()
	_, err := Query(t.Context(), db, statement)
	WantError(t, err, code, words...)
}
