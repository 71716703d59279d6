// Package random runs generated queries over generated tables. DuckDB checks those over scalars, and
// PostgreSQL those with JSON, lists, structs, zones, intervals and templates. Without a peer, both kinds
// run with the plan verified after every rule, and must give the answer of the unoptimised plan.
//
// Each query follows from its seed alone, and has one right answer: whatever depends on the order of
// rows gets a total order, and inexact arithmetic appears only in the outermost select list. DuckDB
// has faults of its own, so PostgreSQL, or else DuckDB without its optimiser, settles a difference.
// One that remains is shrunk before it is reported. For a long run:
//
//	go test -tags peers ./conformance/random -v -timeout 0 -first 0 -for 10m
package random
