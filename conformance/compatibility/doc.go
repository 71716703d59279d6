// Package compatibility holds warehouses that earlier versions wrote, which
// every later version must open, read and go on writing.
//
// Those named v1 were written by commit 2402af0, the release of format version 1.
//
// A warehouse is never changed or removed. When what is stored gains a feature, add one:
//
//	go test ./conformance/compatibility -run TestWrite -write testdata/<name>
package compatibility
