package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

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
