package reading

import (
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	_ "github.com/icebergsql/icebergsql/driver"
)

// cell is a value as another engine's answer records it: nil, or text.
type cell = *string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readJSON[T any](t *testing.T, path string) (value T) {
	t.Helper()
	if err := json.Unmarshal(must(os.ReadFile(path)), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// result is what a query returned.
type result struct {
	columns, types []string
	rows           [][]any
}

func query(t *testing.T, db *sql.DB, text string, args ...any) (r result) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), text, args...)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	defer rows.Close()
	for _, column := range must(rows.ColumnTypes()) {
		r.columns, r.types = append(r.columns, column.Name()), append(r.types, column.DatabaseTypeName())
	}
	for rows.Next() {
		row, places := make([]any, len(r.columns)), make([]any, len(r.columns))
		for i := range row {
			places[i] = &row[i]
		}
		must(0, rows.Scan(places...))
		r.rows = append(r.rows, row)
	}
	if err := rows.Err(); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return r
}

// wantRows checks the rows, in any order.
func (r result) wantRows(t *testing.T, want [][]cell) {
	t.Helper()
	left := slices.Clone(r.rows)
	for _, expected := range want {
		at := slices.IndexFunc(left, func(row []any) bool { return r.agreeing(row, expected) == len(expected) && len(row) == len(expected) })
		if at >= 0 {
			left = slices.Delete(left, at, at+1)
			continue
		}
		if len(left) == 0 {
			t.Fatalf("got %d rows, want %d", len(r.rows), len(want))
		}
		nearest := slices.MaxFunc(left, func(a, b []any) int { return r.agreeing(a, expected) - r.agreeing(b, expected) })
		for i, value := range nearest {
			if !r.agrees(i, value, expected[i]) {
				t.Errorf("column %s of the nearest row: got %s, want %s", r.columns[i], show(value), must(json.Marshal(expected[i])))
			}
		}
		t.FailNow()
	}
	if len(left) > 0 {
		t.Errorf("%d rows too many, such as %v", len(left), left[0])
	}
}

func show(value any) string {
	if b, ok := value.([]byte); ok {
		return strconv.Quote(string(b))
	}
	return fmt.Sprint(value)
}

func (r result) agreeing(row []any, want []cell) (count int) {
	for i := range min(len(row), len(want)) {
		if r.agrees(i, row[i], want[i]) {
			count++
		}
	}
	return count
}

func (r result) agrees(column int, got any, want cell) bool {
	if got == nil || want == nil {
		return got == nil && want == nil
	}
	switch got := got.(type) {
	case float64:
		expected, err := strconv.ParseFloat(*want, 64)
		return err == nil && (got == expected || math.IsNaN(got) && math.IsNaN(expected))
	case time.Time:
		expected, ok := parseTime(*want)
		return ok && got.Equal(expected)
	case []byte:
		if slices.Contains([]string{"STRUCT", "LIST", "MAP", "VARIANT"}, r.types[column]) {
			return sameJSON(parseJSON(string(got)), parseJSON(*want))
		}
		return hex.EncodeToString(got) == *want
	}
	return fmt.Sprint(got) == *want
}

func parseTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.999999999", "15:04:05.999999999"} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

func parseJSON(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	must(0, decoder.Decode(&value))
	return value
}

// sameJSON allows for the spellings of one time, and of one float of 32 or 64 bits.
func sameJSON(got, want any) bool {
	switch got := got.(type) {
	case map[string]any:
		want, ok := want.(map[string]any)
		return ok && maps.EqualFunc(got, want, sameJSON)
	case []any:
		want, ok := want.([]any)
		return ok && slices.EqualFunc(got, want, sameJSON)
	case json.Number:
		if want, ok := want.(json.Number); ok && strings.ContainsAny(string(got+want), ".eE") {
			a, b := must(got.Float64()), must(want.Float64())
			return a == b || float64(float32(a)) == b
		}
	case string:
		if want, ok := want.(string); ok && got != want {
			a, isTime := parseTime(got)
			b, alsoTime := parseTime(want)
			return isTime && alsoTime && a.Equal(b)
		}
	}
	return got == want
}
