// Package trino tests the option engine against a real Trino server.
package trino
