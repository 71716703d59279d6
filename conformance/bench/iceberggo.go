package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func init() { register("lookup-iceberg-go", icebergGoLookupSuite) }

// icebergGoLookupSuite finds one row by its sorted key in the files that PyIceberg wrote.
func icebergGoLookupSuite(b *bench) error {
	dir, err := b.events()
	if err != nil {
		return err
	}
	ours, err := b.openOurs(dir)
	if err != nil {
		return err
	}
	defer ours.close()
	peer, err := b.openIcebergGo()
	if err != nil {
		return err
	}
	defer peer.close()
	var best [2]timing
	for range b.runs + 1 {
		found, err := ours.do(request{SQL: lookupSQL})
		if err != nil {
			return err
		}
		counted, err := peer.do(request{SQL: "find", Args: []any{firstMetadata(dir, "events"), "id", lookupKey, lookupKey}})
		if err != nil {
			return err
		}
		if fmt.Sprint(len(found.Rows)) != counted.Rows[0][0] {
			return fmt.Errorf("we find %d rows, and iceberg-go %s", len(found.Rows), counted.Rows[0][0])
		}
		best = [2]timing{best[0].improved(found), best[1].improved(counted)}
	}
	b.report("one row by sorted key, PyIceberg's files", best[0], peer.name, best[1], 1.0/3)
	return nil
}

// openIcebergGo builds and starts the module in the directory iceberggo.
func (b *bench) openIcebergGo() (*session, error) {
	program := filepath.Join(b.dir, "iceberggo")
	if output, err := exec.CommandContext(b.ctx, "go", "-C", "iceberggo", "build", "-o", program).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building iceberg-go's worker: %w\n%s", err, output)
	}
	process := exec.CommandContext(b.ctx, program)
	process.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", threads))
	return start("iceberg-go", process)
}
