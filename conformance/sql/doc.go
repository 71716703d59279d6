// Package sql specifies the SQL dialect with the sqllogictest files in testdata.
//
// A file is records between blank lines, with comments after #:
//
//	confirmed-by postgres          first: the engine that confirms the file's answers, postgres or duckdb
//	include schema.inc             the records of another file
//
//	statement ok                   the statement succeeds
//	statement error 42703 text     it fails with this SQLSTATE and, if given, this text in its message
//	query IRT rowsort names        it returns the rows after ----, with tabs between cells
//
// The letters give the columns: integer, real (compared to six digits) or text. With rowsort, the order
// of the rows is free; with names, the first line holds the names of the columns.
//
// A line "skipif postgres # why" before a record marks where the dialect differs from the peer on
// purpose, and "onlyif <engine>" gives an engine its own spelling of a statement.
//
// Answers never come from icebergsql. To add a record, write it without an answer (the letters may be
// a ?, and so may a SQLSTATE), have the peer fill it in, and review the result:
//
//	go test -tags peers ./conformance/sql -run Peers -update
package sql
