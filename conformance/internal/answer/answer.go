// Package answer puts the results of different engines into one textual form, and compares them.
package answer

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Null is the text of a null cell, and Empty that of an empty string.
const (
	Null  = "NULL"
	Empty = "(empty)"
)

// The kinds of column, as sqllogictest spells them. Reals are compared to about six digits, since
// engines differ in the order of their sums and in the scale of their quotients.
const (
	Integer = 'I'
	Real    = 'R'
	Text    = 'T'
)

const mostRows = 2000

// ErrTooManyRows comes with the first rows of a result that is too large to compare.
var ErrTooManyRows = errors.New("too many rows")

// Table is the result of a statement.
type Table struct {
	Names []string
	Kinds string // one letter per column
	Rows  [][]string
}

// Engine runs statements.
type Engine interface {
	Query(ctx context.Context, text string) (Table, error)
	Exec(ctx context.Context, text string) error
}

// Conn is the Engine behind a connection of database/sql.
type Conn struct{ *sql.Conn }

// Connect takes a connection of db for the length of the test.
func Connect(t testing.TB, db *sql.DB) Conn {
	t.Helper()
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return Conn{conn}
}

// Exec runs a statement for its effect.
func (c Conn) Exec(ctx context.Context, text string) error {
	_, err := c.ExecContext(ctx, text)
	return err
}

// Query runs a statement and returns its rows.
func (c Conn) Query(ctx context.Context, text string) (Table, error) {
	rows, err := c.QueryContext(ctx, text)
	if err != nil {
		return Table{}, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return Table{}, err
	}
	var table Table
	values, places := make([]any, len(types)), make([]any, len(types))
	for i, t := range types {
		table.Names = append(table.Names, t.Name())
		table.Kinds += string(kindOf(t.DatabaseTypeName()))
		places[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(places...); err != nil {
			return Table{}, err
		}
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = cell(value, types[i].DatabaseTypeName())
		}
		if table.Rows = append(table.Rows, row); len(table.Rows) > mostRows {
			return table, ErrTooManyRows
		}
	}
	return table, rows.Err()
}

func kindOf(typeName string) rune {
	switch typeName {
	case "INTEGER", "BIGINT", "INT2", "INT4", "INT8":
		return Integer
	case "FLOAT", "DOUBLE", "DECIMAL", "FLOAT4", "FLOAT8", "NUMERIC":
		return Real
	}
	return Text
}

func cell(value any, typeName string) string {
	switch value := value.(type) {
	case nil:
		return Null
	case float64:
		return strconv.FormatFloat(value, 'g', 12, 64)
	case time.Time:
		if typeName == "DATE" {
			return value.Format(time.DateOnly)
		}
		return value.UTC().Format("2006-01-02 15:04:05.999999999")
	case []byte:
		if slices.Contains([]string{"BINARY", "FIXED", "BYTEA"}, typeName) {
			return `\x` + hex.EncodeToString(value)
		}
		return cell(string(value), typeName)
	case string:
		if (kindOf(typeName) == Real || typeName == "TIME") && strings.Contains(value, ".") {
			return strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
		}
		if value == "" {
			return Empty
		}
		return strings.NewReplacer("\n", `\n`, "\t", `\t`).Replace(value)
	}
	return fmt.Sprint(value)
}

// Sort orders the rows, reals by their rounded value, so that near-equal answers line up.
func (t Table) Sort() {
	slices.SortStableFunc(t.Rows, func(a, b []string) int {
		for i := range min(len(a), len(b)) {
			if order := t.compare(i, a[i], b[i]); order != 0 {
				return order
			}
		}
		return 0
	})
}

func (t Table) compare(column int, a, b string) int {
	if a == b {
		return 0
	}
	if column >= len(t.Kinds) || t.Kinds[column] == Text {
		return strings.Compare(a, b)
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	switch {
	case errX != nil && errY != nil:
		return strings.Compare(a, b)
	case errX != nil:
		return 1
	case errY != nil:
		return -1
	case t.Kinds[column] == Real && near(x, y), t.Kinds[column] == Integer && x == y && math.Abs(x) < 1<<53:
		return 0
	case x < y || math.IsNaN(y):
		return -1
	case x > y || math.IsNaN(x):
		return 1
	}
	return strings.Compare(a, b)
}

func near(x, y float64) bool {
	if math.IsInf(x, 0) || math.IsInf(y, 0) || math.IsNaN(x) || math.IsNaN(y) {
		return x == y || math.IsNaN(x) && math.IsNaN(y)
	}
	return math.Abs(x-y) <= max(1e-6, 1e-6*math.Abs(x))
}

// Diff describes how got differs from t, whose kinds it uses, or returns "". Unless the rows are
// ordered, it sorts both.
func (t Table) Diff(got Table, ordered bool) string {
	if len(got.Kinds) != len(t.Kinds) {
		return fmt.Sprintf("got %d columns, want %d", len(got.Kinds), len(t.Kinds))
	}
	if got.Kinds = t.Kinds; !ordered {
		t.Sort()
		got.Sort()
	}
	same := slices.EqualFunc(t.Rows, got.Rows, func(want, got []string) bool {
		for i := range got {
			if len(want) != len(got) || t.compare(i, want[i], got[i]) != 0 {
				return false
			}
		}
		return true
	})
	if same {
		return ""
	}
	return fmt.Sprintf("got %d rows:\n%swant %d rows:\n%s", len(got.Rows), got, len(t.Rows), t)
}

// String returns the rows, one a line, with tabs between the cells.
func (t Table) String() string {
	var text strings.Builder
	for _, row := range t.Rows {
		text.WriteString(strings.Join(row, "\t") + "\n")
	}
	return text.String()
}
