package tpc

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Run returns the rows of the query in db, as text.
func (q Query) Run(ctx context.Context, db *sql.DB) ([][]*string, error) {
	rows, err := db.QueryContext(ctx, q.SQL)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	var result [][]*string
	for rows.Next() {
		row, places := make([]*string, len(columns)), make([]any, len(columns))
		for i := range row {
			places[i] = &row[i]
		}
		if err := rows.Scan(places...); err != nil {
			return nil, err
		}
		result = append(result, row)
	}
	return result, rows.Err()
}

// Check compares rows, in their order, with DuckDB's answer.
func (q Query) Check(rows [][]*string) error {
	if len(rows) != len(q.Answer) {
		return fmt.Errorf("%d rows, want %d", len(rows), len(q.Answer))
	}
	for i, want := range q.Answer {
		if len(rows[i]) != len(want) {
			return fmt.Errorf("%d columns, want %d", len(rows[i]), len(want))
		}
		for c := range want {
			if !sameCell(rows[i][c], want[c]) {
				return fmt.Errorf("row %d, column %d differs:\n got %s\nwant %s", i+1, c+1, rowText(rows[i]), rowText(want))
			}
		}
	}
	return nil
}

// sameCell allows for DuckDB computing quotients and averages of decimals in floating point, where we
// round them to six or more fraction digits. Other decimals must agree exactly.
func sameCell(got, want *string) bool {
	if got == nil || want == nil {
		return got == want
	}
	if *got == *want {
		return true
	}
	if day, err := time.Parse(time.RFC3339, *got); err == nil {
		return *want == day.Format(time.DateOnly) || *want == day.Format(time.DateTime)
	}
	a, errA := strconv.ParseFloat(*got, 64)
	b, errB := strconv.ParseFloat(*want, 64)
	if errA != nil || errB != nil {
		return false
	}
	_, fraction, _ := strings.Cut(*got, ".")
	if _, wanted, _ := strings.Cut(*want, "."); len(wanted) == len(fraction) && len(fraction) <= 8 {
		return false
	}
	return a == b || math.Abs(a-b) <= 1e-12*math.Abs(b) || len(fraction) >= 6 && math.Abs(a-b) <= 1e-6*max(1, math.Abs(b))
}

func rowText(row []*string) string {
	cells := make([]string, len(row))
	for i, cell := range row {
		if cells[i] = "NULL"; cell != nil {
			cells[i] = *cell
		}
	}
	return strings.Join(cells, " | ")
}
