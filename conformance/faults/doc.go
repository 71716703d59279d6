// Package faults tests that nothing is lost or half done when storage, catalogs and processes fail, and that
// no table loses a file to the maintenance of another.
//
// Plain go test runs a seeded sample. For the full run:
//
//	go test ./conformance/faults -long -timeout 1h
//	go test ./conformance/faults -run TheirModel -v -duration 10m -timeout 15m
//
// With the build tag "peers", real servers are tested too.
package faults
