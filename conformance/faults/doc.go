// Package faults tests that nothing is lost or half done when storage, catalogs and processes fail.
//
// Plain go test runs a seeded sample. For the full run:
//
//	go test ./conformance/faults -long -timeout 1h
//
// With the build tag "peers", real servers are tested too.
package faults
