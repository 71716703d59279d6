package blobio

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const (
	// maxWholeFile bounds ReadAll, which serves metadata and manifests.
	maxWholeFile = 1 << 30
	// coalesceGap is about what a remote store delivers in the time that another request would take.
	coalesceGap = 512 << 10
	// maxRequest splits long reads, since one connection cannot fill the network.
	maxRequest          = 8 << 20
	maxParallelRequests = 16
)

// ReadAll returns the contents of a file of at most 1 GiB.
func (s *Store) ReadAll(ctx context.Context, location string) ([]byte, error) {
	obj, err := s.object(ctx, location)
	if err != nil {
		return nil, err
	}
	return obj.readAll(ctx)
}

func (o object) readAll(ctx context.Context) (data []byte, err error) {
	err = retry(ctx, func() error {
		body, size, err := o.bucket.Read(ctx, o.key, 0, -1)
		if err != nil {
			return err
		}
		defer body.Close()
		switch {
		case size > maxWholeFile:
		case size >= 0 && (size <= maxRequest || o.inProcess()):
			data = make([]byte, size)
			_, err = io.ReadFull(body, data)
		default: // a server's word is not enough to allocate much
			data, err = io.ReadAll(io.LimitReader(body, maxWholeFile+1))
			if err == nil && int64(len(data)) < size {
				err = io.ErrUnexpectedEOF
			}
			size = int64(len(data))
		}
		if size > maxWholeFile {
			return sqlerr.New(sqlerr.LimitExceeded, "it is larger than the limit of %d bytes", maxWholeFile)
		}
		return err
	})
	if err != nil {
		return nil, o.fail(ctx, "read", err)
	}
	return data, nil
}

// File reads parts of one file. It is safe for concurrent use.
type File struct {
	object
	local *os.File
	size  atomic.Int64
	// tail is what Tail fetched from a remote store. For a small file, that is all of it.
	tail atomic.Pointer[Range]
}

// Open prepares to read a file. A positive sizeHint saves a request to a remote store: it is
// trusted until the first read shows the real size, and so a missing file may go unnoticed until then.
func (s *Store) Open(ctx context.Context, location string, sizeHint int64) (*File, error) {
	obj, err := s.object(ctx, location)
	if err != nil {
		return nil, err
	}
	file := &File{object: obj}
	if local, ok := obj.bucket.(localBucket); ok {
		file.local, sizeHint, err = local.open(obj.key)
		err = obj.fail(ctx, "read", err)
	} else if sizeHint <= 0 || obj.inProcess() {
		var info Info
		info, err = obj.stat(ctx)
		sizeHint = info.Size
	}
	if err != nil {
		return nil, err
	}
	file.size.Store(sizeHint)
	return file, nil
}

// Close releases the file.
func (f *File) Close() error {
	if f.local != nil {
		return f.local.Close()
	}
	return nil
}

// Size returns the file's size: the real one after any successful read, else perhaps the hint.
func (f *File) Size() int64 { return f.size.Load() }

// Remote reports whether each read is a network request, so that reading ahead pays.
func (f *File) Remote() bool { return !f.inProcess() }

// Tail returns the last n bytes of the file, or all of a shorter one, even if the size hint was wrong.
func (f *File) Tail(ctx context.Context, n int64) ([]byte, error) {
	assumed := f.Size()
	tail := make([]byte, min(n, assumed))
	err := f.ReadAt(ctx, tail, assumed-int64(len(tail)))
	if err != nil && f.Size() == assumed && f.Remote() && !errors.Is(err, fs.ErrNotExist) {
		if info, statErr := f.stat(ctx); statErr == nil {
			f.size.Store(info.Size)
		}
	}
	if size := f.Size(); size != assumed {
		tail = make([]byte, min(n, size))
		err = f.ReadAt(ctx, tail, size-int64(len(tail)))
	}
	if err != nil {
		return nil, err
	}
	if f.Remote() {
		f.tail.Store(&Range{f.Size() - int64(len(tail)), slices.Clone(tail)})
	}
	return tail, nil
}

// ReadAt fills buf from offset. A file that ends too soon is an error.
func (f *File) ReadAt(ctx context.Context, buf []byte, offset int64) error {
	return f.ReadRanges(ctx, []Range{{offset, buf}})
}

// Range is a part of a file and the buffer that it fills.
type Range struct {
	Offset int64
	Buf    []byte
}

func (r Range) end() int64 { return r.Offset + int64(len(r.Buf)) }

// ReadRanges fills every buffer. Ranges may come in any order. From a remote store, those that lie
// close together share a request and the requests run concurrently.
func (f *File) ReadRanges(ctx context.Context, ranges []Range) error {
	for _, r := range ranges {
		if r.Offset < 0 || r.end() < 0 {
			return f.fail(ctx, "read", sqlerr.New(sqlerr.DataCorrupted, "offset %d is out of range", r.Offset))
		}
	}
	if f.local != nil {
		return f.readLocal(ctx, ranges)
	}
	requests := coalesce(f.fillFromTail(ranges))
	if len(requests) == 1 {
		return f.fail(ctx, "read", f.fetch(ctx, requests[0]))
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxParallelRequests)
	for _, request := range requests {
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			return f.fetch(groupCtx, request)
		})
	}
	return f.fail(ctx, "read", group.Wait())
}

// fillFromTail returns the ranges that still have to be fetched.
func (f *File) fillFromTail(ranges []Range) []Range {
	tail := f.tail.Load()
	if tail == nil {
		return ranges
	}
	var rest []Range
	for _, r := range ranges {
		if r.Offset >= tail.Offset && r.end() <= tail.end() {
			copy(r.Buf, tail.Buf[r.Offset-tail.Offset:])
		} else {
			rest = append(rest, r)
		}
	}
	return rest
}

func (f *File) readLocal(ctx context.Context, ranges []Range) error {
	if err := ctx.Err(); err != nil {
		return f.fail(ctx, "read", err)
	}
	for _, r := range ranges {
		_, err := f.local.ReadAt(r.Buf, r.Offset)
		if errors.Is(err, io.EOF) {
			err = f.truncated(r.end())
		}
		if err != nil {
			return f.fail(ctx, "read", err)
		}
	}
	return nil
}

func (f *File) truncated(needed int64) error {
	return sqlerr.New(sqlerr.DataCorrupted, "the file is truncated: it has %d bytes, but %d are needed", f.Size(), needed)
}

// coalesce groups ranges into requests, each of ascending ranges that do not overlap.
func coalesce(ranges []Range) [][]Range {
	pieces := make([]Range, 0, len(ranges))
	for _, r := range ranges {
		for piece := range slices.Chunk(r.Buf, maxRequest) {
			pieces = append(pieces, Range{r.Offset, piece})
			r.Offset += int64(len(piece))
		}
	}
	slices.SortFunc(pieces, func(a, b Range) int { return cmp.Compare(a.Offset, b.Offset) })
	var requests [][]Range
	for first, next := 0, 1; first < len(pieces); next++ {
		if next < len(pieces) {
			gap := pieces[next].Offset - pieces[next-1].end()
			if gap >= 0 && gap <= coalesceGap && pieces[next].end()-pieces[first].Offset <= maxRequest {
				continue
			}
		}
		requests, first = append(requests, pieces[first:next]), next
	}
	return requests
}

// fetch fills the ranges of one request, which it consumes as bytes arrive so that a retry resumes.
func (f *File) fetch(ctx context.Context, pending []Range) error {
	end := pending[len(pending)-1].end()
	attempt := func() error {
		position := pending[0].Offset
		body, size, err := f.bucket.Read(ctx, f.key, position, end-position)
		if err != nil {
			return err
		}
		defer body.Close()
		if size >= 0 {
			if f.size.Store(size); size < end {
				return f.truncated(end)
			}
		}
		for ; len(pending) > 0; pending = pending[1:] {
			next := &pending[0]
			if gap := next.Offset - position; gap > 0 {
				if _, err := io.CopyN(io.Discard, body, gap); err != nil {
					return err
				}
			}
			n, err := io.ReadFull(body, next.Buf)
			next.Offset, next.Buf = next.Offset+int64(n), next.Buf[n:]
			if err != nil {
				return err
			}
			position = next.Offset
		}
		return nil
	}
	for {
		before := pending[0].Offset
		err := retry(ctx, attempt)
		if err == nil || !transient(err) || ctx.Err() != nil || pending[0].Offset == before {
			return err
		}
	}
}

// Reader adapts the file to the io interfaces, at its present Size. Wrap it in a large buffer to
// read a remote file in sequence.
func (f *File) Reader(ctx context.Context) *io.SectionReader {
	return io.NewSectionReader(readerAt{ctx, f}, 0, f.Size())
}

type readerAt struct {
	ctx  context.Context
	file *File
}

func (r readerAt) ReadAt(buf []byte, offset int64) (int, error) {
	if err := r.file.ReadAt(r.ctx, buf, offset); err != nil {
		return 0, err
	}
	return len(buf), nil
}
