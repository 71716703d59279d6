package blobio

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"
)

// memBuckets holds every mem:// bucket by name, for the life of the process.
var memBuckets sync.Map

func memBucketNamed(name string) *memBucket {
	bucket, _ := memBuckets.LoadOrStore(name, &memBucket{dirs: map[string]map[string]memFile{}})
	return bucket.(*memBucket)
}

type memBucket struct {
	mu     sync.RWMutex
	dirs   map[string]map[string]memFile // by directory, with its final slash, then by name
	writes int64
}

type memFile struct {
	data    []byte
	modTime time.Time
	version int64
}

func (b *memBucket) file(key string) (memFile, error) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	dir, name := path.Split(key)
	file, ok := b.dirs[dir][name]
	if !ok {
		return memFile{}, fs.ErrNotExist
	}
	return file, nil
}

func (b *memBucket) Read(_ context.Context, key string, offset, length int64) (io.ReadCloser, int64, error) {
	file, err := b.file(key)
	if err != nil {
		return nil, 0, err
	}
	size := int64(len(file.data))
	part := file.data[min(offset, size):]
	if length >= 0 && length < int64(len(part)) {
		part = part[:length]
	}
	return io.NopCloser(bytes.NewReader(part)), size, nil
}

func (b *memBucket) Stat(_ context.Context, key string) (Info, error) {
	file, err := b.file(key)
	return file.info(key), err
}

func (f memFile) info(key string) Info {
	return Info{Location: key, Size: int64(len(f.data)), ModTime: f.modTime, Version: strconv.FormatInt(f.version, 10)}
}

func (b *memBucket) List(_ context.Context, prefix string, recursive bool, yield func(Info) bool) error {
	for _, info := range b.matching(prefix, recursive) {
		if !yield(info) {
			break
		}
	}
	return nil
}

func (b *memBucket) matching(prefix string, recursive bool) map[string]Info {
	b.mu.RLock()
	defer b.mu.RUnlock()
	found := map[string]Info{}
	listed, _ := path.Split(prefix)
	for dir, files := range b.dirs {
		deeper := dir != listed
		if deeper && !strings.HasPrefix(dir, prefix) {
			continue
		}
		if deeper && !recursive {
			child, _, _ := strings.Cut(dir[len(listed):], "/")
			found[listed+child+"/"] = Info{Location: listed + child, IsDir: true}
			continue
		}
		for name, file := range files {
			if deeper || strings.HasPrefix(name, prefix[len(listed):]) {
				found[dir+name] = file.info(dir + name)
			}
		}
	}
	return found
}

func (b *memBucket) Delete(_ context.Context, key string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	dir, name := path.Split(key)
	delete(b.dirs[dir], name)
	if len(b.dirs[dir]) == 0 {
		delete(b.dirs, dir)
	}
	return nil
}

func (b *memBucket) Write(_ context.Context, key string, mode WriteMode) (Upload, error) {
	return &memUpload{bucket: b, key: key, mode: mode}, nil
}

type memUpload struct {
	bytes.Buffer
	bucket *memBucket
	key    string
	mode   WriteMode
}

func (u *memUpload) Commit() error {
	b := u.bucket
	b.mu.Lock()
	defer b.mu.Unlock()
	dir, name := path.Split(u.key)
	if _, taken := b.dirs[dir][name]; taken && u.mode == Exclusive {
		return fs.ErrExist
	}
	if b.dirs[dir] == nil {
		b.dirs[dir] = map[string]memFile{}
	}
	b.writes++
	b.dirs[dir][name] = memFile{data: u.Bytes(), modTime: time.Now(), version: b.writes}
	return nil
}

func (*memUpload) Abort() {}
