// Package datafile reads and writes a table's Parquet and Avro files as batches of vectors.
//
// Vectors are internal to this module, so the package serves its query engine and is not for
// outside use.
package datafile
