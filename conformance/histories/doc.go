// Package histories runs random statements and transactions at the same time, from goroutines and from processes,
// on a table that upkeep compacts and expires meanwhile. Porcupine then checks that some serial order, which
// agrees with the clock, explains every answer.
//
//	go test ./conformance/histories -rounds 200
package histories
