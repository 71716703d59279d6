// Package compatibility holds warehouses that earlier versions wrote, which
// every later version must open, read and go on writing.
//
// A warehouse is never changed or removed. When what is stored gains a feature, add one:
//
//	go test ./conformance/compatibility -run TestWrite -write testdata/<name>.zip
package compatibility
