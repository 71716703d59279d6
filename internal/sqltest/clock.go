package sqltest

import (
	"crypto/rand"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
)

var warmCodecs sync.Once

// OnFakeClock is synctest.Test. Sleeping then takes no time, and ends only when background work has nothing to do.
// It must not run beside other tests.
func OnFakeClock(t *testing.T, test func(*testing.T)) {
	t.Helper()
	// The process's zstd coders make a channel on first use, which must not belong to one test's bubble.
	warmCodecs.Do(func() {
		db := Open(t, "mem://"+rand.Text())
		Exec(t, db, `CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE u TBLPROPERTIES ('write.format.default' = 'avro') AS SELECT * FROM t`)
		Want(t, db, `SELECT n FROM u`, "1")
		db.Close()
	})
	emptyPools()
	defer emptyPools()
	synctest.Test(t, test)
}

// emptyPools drops the pooled zstd decoders, whose channels must not cross the edge of a bubble either.
func emptyPools() {
	runtime.GC()
	runtime.GC()
}
