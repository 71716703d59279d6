// Package reading tests, through database/sql, that tables are read as other engines read them, and
// that skipping data never changes an answer.
//
// The scripts beside it made testdata/ and the Parquet files of iceberg/internal/parquet/testdata.
package reading
