// Package parquet decodes Parquet files into vectors.
//
// A File plans a Fetch: the bytes of some columns in some rows of one row group. A Reader moves
// forward through one column of a Fetch, and decodes only the rows that it is asked for. A page
// that holds none of them is not decompressed and, given an offset index, not read.
//
// Damaged input is an error, which the caller completes with the file's name. Every length is
// checked before it is used to allocate, against the bytes at hand or the limits below.
package parquet

import "github.com/icebergsql/icebergsql/internal/sqlerr"

const (
	maxFooterSize   = 256 << 20
	maxIndexSize    = 64 << 20
	maxHeaderSize   = 16 << 20
	maxPageSize     = 512 << 20 // after decompression
	maxSchemaDepth  = 200       // a list or a map takes two levels
	maxBatchEntries = 1 << 26   // elements of lists and maps in one batch of one column
)

func corrupt(format string, args ...any) error {
	return sqlerr.New(sqlerr.DataCorrupted, format, args...)
}

func unsupported(format string, args ...any) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, format, args...)
}

func tooLarge(what string, size, limit int64) error {
	return sqlerr.New(sqlerr.LimitExceeded, "%s of %d bytes exceeds the limit of %d", what, size, limit)
}

var (
	errShortPage = corrupt("a page holds fewer values than its header says")
	errBadLevels = corrupt("its repetition and definition levels contradict each other")
)
