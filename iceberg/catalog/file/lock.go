package file

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/icebergsql/icebergsql/internal/durable"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const lockName = ".icebergsql.lock"

// turns holds a semaphore for each warehouse, so that a process has one waiter at the lock file
// and its goroutines take turns in order.
var turns sync.Map

// warehouseLock excludes the other writers of this driver. The system frees it when its holder dies.
type warehouseLock struct {
	turn chan struct{}
	dir  string // empty in memory
}

func lockFor(warehouse, localDir string) *warehouseLock {
	turn, _ := turns.LoadOrStore(warehouse, make(chan struct{}, 1))
	return &warehouseLock{turn.(chan struct{}), localDir}
}

func (l *warehouseLock) file() *flock.Flock {
	return flock.New(filepath.Join(l.dir, lockName), flock.SetPermissions(0o666))
}

func (l *warehouseLock) releaser(file *flock.Flock) func() {
	return func() {
		_ = file.Close() // the lock goes with the descriptor
		<-l.turn
	}
}

// tryAcquire returns nil if the lock is held or cannot be had.
func (l *warehouseLock) tryAcquire() (release func()) {
	select {
	case l.turn <- struct{}{}:
	default:
		return nil
	}
	file := l.file()
	release = l.releaser(file)
	if l.dir != "" {
		if locked, _ := file.TryLock(); !locked {
			release()
			return nil
		}
	}
	return release
}

func (l *warehouseLock) acquire(ctx context.Context) (release func(), err error) {
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, l.canceled(ctx)
	}
	file := l.file()
	release = l.releaser(file)
	if l.dir == "" {
		return release, nil
	}
	if locked, _ := file.TryLock(); locked {
		return release, nil
	}

	// Waiting in the kernel is fairer than polling, but cannot be interrupted.
	outcome := make(chan error)
	go func() {
		err := durable.MkdirAll(l.dir)
		if err == nil {
			err = file.Lock()
		}
		select {
		case outcome <- err:
		case <-ctx.Done():
			l.releaser(file)()
		}
	}()
	select {
	case <-ctx.Done():
		return nil, l.canceled(ctx)
	case err := <-outcome:
		if err != nil {
			release()
			return nil, sqlerr.New(sqlerr.IO, "cannot lock the warehouse %s for writing: %w", l.dir, err)
		}
		return release, nil
	}
}

func (l *warehouseLock) canceled(ctx context.Context) error {
	return sqlerr.New(sqlerr.Canceled, "gave up waiting for another commit to finish: %w", ctx.Err())
}
