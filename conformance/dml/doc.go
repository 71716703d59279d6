// Package dml tests the statements that change rows, through database/sql.
package dml
