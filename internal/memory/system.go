package memory

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"

	system "github.com/pbnjay/memory"
)

// DefaultLimit returns half of the least of the machine's memory, the container's and GOMEMLIMIT.
// The rest is left to the program that hosts the library.
func DefaultLimit() int64 {
	return min(systemMemory(), debug.SetMemoryLimit(-1)) / 2 // a negative argument only reads
}

var systemMemory = sync.OnceValue(func() int64 {
	const assumed = 4 << 30
	total := int64(system.TotalMemory())
	if total <= 0 {
		total = assumed
	}
	return min(total, cgroupLimit(os.DirFS("/")))
})

// cgroupLimit returns the tightest limit of the process's control groups and their ancestors.
func cgroupLimit(root fs.FS) int64 {
	limit := int64(math.MaxInt64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // absent outside Linux
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		mount, file := "sys/fs/cgroup", "memory.max"
		if strings.Contains(fields[1], "memory") {
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if fields[1] != "" {
			continue
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && n > 0 {
				limit = min(limit, n)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
