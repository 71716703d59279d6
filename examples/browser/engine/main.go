//go:build js

// Engine runs in a Worker. It answers each message of SQL with a message that holds an answer as JSON.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"slices"
	"syscall/js"
	"time"
	_ "time/tzdata" // a browser has no files of time zones

	"github.com/icebergsql/icebergsql/driver"
)

// A page shows no more than this, however large the result is.
const (
	mostRows       = 500
	mostCharacters = 1000
)

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

type answer struct {
	Columns      []column    `json:"columns"`
	Rows         [][]*string `json:"rows"` // nil is NULL
	HasMore      bool        `json:"hasMore"`
	RowsAffected int64       `json:"rowsAffected"`
	BytesRead    int64       `json:"bytesRead"`
	Error        string      `json:"error"`
}

func main() {
	var current answer
	connector, err := driver.NewConnector(&driver.Config{
		Location:    "mem://browser",
		MemoryLimit: 1 << 30,
		OnStatement: func(_ context.Context, stats driver.Stats) {
			current.RowsAffected += stats.RowsAffected
			current.BytesRead += stats.BytesRead
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	// One connection keeps SET and BEGIN from one message to the next.
	conn, err := sql.OpenDB(connector).Conn(context.Background())
	if err != nil {
		log.Fatal(err)
	}

	scripts := make(chan string)
	js.Global().Set("onmessage", js.FuncOf(func(_ js.Value, args []js.Value) any {
		script := args[0].Get("data").String()
		go func() { scripts <- script }() // a callback that waited would hold up every fetch
		return nil
	}))
	js.Global().Call("postMessage", `{"ready": true}`)
	for script := range scripts {
		current = answer{}
		if err := current.fill(conn, script); err != nil {
			current = answer{Error: err.Error()}
		}
		message, err := json.Marshal(current)
		if err != nil {
			log.Fatal(err)
		}
		js.Global().Call("postMessage", string(message))
	}
}

func (a *answer) fill(conn *sql.Conn, script string) error {
	rows, err := conn.QueryContext(context.Background(), script)
	if err != nil {
		return err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	values, places := make([]any, len(types)), make([]any, len(types))
	for i, t := range types {
		a.Columns, places[i] = append(a.Columns, column{t.Name(), t.DatabaseTypeName()}), &values[i]
	}
	for rows.Next() {
		if len(a.Rows) == mostRows {
			a.HasMore = true
			break
		}
		if err := rows.Scan(places...); err != nil {
			return err
		}
		row := make([]*string, len(values))
		for i, value := range values {
			if value != nil {
				row[i] = new(shorten(textOf(value, a.Columns[i].Type)))
			}
		}
		a.Rows = append(a.Rows, row)
	}
	return rows.Err()
}

// textOf writes every value as text, since JavaScript's numbers would round a BIGINT.
func textOf(value any, typeName string) string {
	switch value := value.(type) {
	case time.Time:
		switch typeName {
		case "DATE":
			return value.Format(time.DateOnly)
		case "TIMESTAMP", "TIMESTAMP_NS":
			return value.Format("2006-01-02 15:04:05.999999999")
		}
		return value.Format("2006-01-02 15:04:05.999999999-07:00")
	case []byte:
		if slices.Contains([]string{"STRUCT", "LIST", "MAP", "VARIANT"}, typeName) {
			return string(value)
		}
		return fmt.Sprintf(`\x%x`, value)
	}
	return fmt.Sprint(value)
}

func shorten(text string) string {
	start := fmt.Sprintf("%.*s", mostCharacters, text)
	if len(start) < len(text) {
		return start + "…"
	}
	return text
}
