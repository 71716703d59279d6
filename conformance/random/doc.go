// Package random compares icebergsql with DuckDB on generated queries over generated tables.
//
// Each query follows from its seed alone, and has one right answer: whatever depends on the order of
// rows gets a total order, and inexact arithmetic appears only in the outermost select list. DuckDB
// has faults of its own, so PostgreSQL, or else DuckDB without its optimiser, settles a difference.
// One that remains is shrunk before it is reported. For a long run:
//
//	go test -tags peers ./conformance/random -timeout 0 -first 0 -queries 100000
package random
