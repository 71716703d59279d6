// Package engines tests a table's whole life: against a model in memory and,
// with the build tag peers, with Spark, Iceberg Java and PyIceberg reading and
// writing the same tables.
package engines
