// Package durable makes changes to local directories survive a power failure.
package durable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// SyncDir waits until the names in a directory are on disk.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // NTFS journals names, and a directory cannot be flushed
	}
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil // some network file systems cannot sync a directory
}

// MkdirAll is os.MkdirAll, with each new directory synced into its parent.
func MkdirAll(dir string) error {
	parent := filepath.Dir(dir)
	err := os.Mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err = MkdirAll(parent); err == nil {
			err = os.Mkdir(dir, 0o777)
		}
	}
	// Whoever made an existing directory may not have synced it yet.
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := SyncDir(parent); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil // a parent that we may not read was not changed by us
}
