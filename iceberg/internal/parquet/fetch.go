package parquet

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const (
	// A local read takes at least this much, and a little more than is needed, for the next header.
	smallestRead, headerGuess = 16 << 10, 256

	// Remote ranges this close share a request.
	largestGap                  = 64 << 10
	smallestBlock, largestBlock = 256 << 10, 2 << 20
)

// File is an open file. It is safe for concurrent use.
type File struct {
	*Footer
	// Memory, unless nil, is charged with pages and with what is read ahead.
	Memory *memory.Account

	input     *blobio.File
	bytesRead *atomic.Int64
}

// NewFile returns a file that adds the bytes it reads to a counter.
func NewFile(footer *Footer, input *blobio.File, bytesRead *atomic.Int64) *File {
	return &File{Footer: footer, input: input, bytesRead: bytesRead}
}

func (f *File) readAt(ctx context.Context, buf []byte, offset int64) error {
	f.bytesRead.Add(int64(len(buf)))
	return f.input.ReadAt(ctx, buf, offset)
}

// Sizes returns the bytes that some columns take in a row group, as stored and decompressed.
func (f *File) Sizes(group int, columns []*Projection) (stored, decompressed int64) {
	for _, leaf := range leavesOf(columns) {
		c := &f.Groups[group].chunks[leaf.column]
		stored, decompressed = stored+c.size, decompressed+max(c.uncompressed, c.size)
	}
	return stored, decompressed
}

// Elements returns how many elements the lists and maps of a column have in a row group, in all their leaves.
func (f *File) Elements(group int, column *Projection) (elements int64) {
	if column.IsFlat() {
		return 0
	}
	for _, leaf := range column.appendLeaves(nil) {
		if leaf.rep > 0 {
			elements += f.Groups[group].chunks[leaf.column].entries
		}
	}
	return elements
}

// Rows is a range of a row group's rows.
type Rows struct {
	From, To int64
}

// Fetch supplies the bytes of some columns of a row group to the Readers of one goroutine. A local
// file is read a page at a time, as the Readers ask. A remote one is read in blocks, ahead of them.
type Fetch struct {
	file    *File
	group   *Group
	ctx     context.Context
	cancel  context.CancelFunc
	blocks  []block // in the file's order; none for a local file
	readers map[*chunk]int
	running sync.WaitGroup
}

// block is one request to a remote store.
type block struct {
	extent
	done   chan struct{} // nil until the request starts
	memory buffer
	data   []byte
	err    error
}

// Fetch plans to read columns in the ascending ranges of rows. From a remote file it starts to,
// and keeps about allowance bytes in memory at a time, or less if the budget is short. The context must last until Close.
func (f *File) Fetch(ctx context.Context, group int, columns []*Projection, rows []Rows, allowance int64) *Fetch {
	fetch := &Fetch{file: f, group: &f.Groups[group], ctx: ctx, cancel: func() {}}
	if !f.input.Remote() || len(columns) == 0 {
		return fetch
	}
	leaves := leavesOf(columns)
	var wanted []extent
	for _, leaf := range leaves {
		wanted = fetch.group.chunks[leaf.column].appendWanted(wanted, rows)
	}
	fetch.ctx, fetch.cancel = context.WithCancel(ctx)
	fetch.readers = make(map[*chunk]int, len(leaves))
	for _, column := range columns {
		for _, leaf := range column.appendLeaves(nil) {
			fetch.readers[&fetch.group.chunks[leaf.column]]++
		}
	}
	total := fetch.planBlocks(wanted, min(max(allowance/int64(3*len(leaves)), smallestBlock), largestBlock))
	if total <= allowance {
		for i := range fetch.blocks {
			fetch.startAhead(&fetch.blocks[i])
		}
		return fetch
	}
	for _, leaf := range leaves {
		c := &fetch.group.chunks[leaf.column]
		fetch.startFrom(fetch.find(c.offset), c, 2)
	}
	return fetch
}

// appendWanted appends the parts of the chunk that hold the rows.
func (c *chunk) appendWanted(wanted []extent, rows []Rows) []extent {
	locations := c.locations.Load()
	if locations == nil {
		return append(wanted, c.extent)
	}
	wanted = append(wanted, extent{c.offset, (*locations)[0].offset - c.offset})
	for page, isWanted := range c.pagesOf(rows) {
		if isWanted {
			wanted = append(wanted, page.extent)
		}
	}
	return wanted
}

// planBlocks joins ranges that lie close together, cuts them into blocks, and returns their total size.
func (f *Fetch) planBlocks(wanted []extent, blockSize int64) (total int64) {
	slices.SortFunc(wanted, func(a, b extent) int { return cmp.Compare(a.offset, b.offset) })
	var joined []extent
	for _, next := range wanted {
		if last := len(joined) - 1; last >= 0 && next.offset <= joined[last].end()+largestGap && next.size > 0 {
			joined[last].size = max(joined[last].size, next.end()-joined[last].offset)
		} else if next.size > 0 {
			joined = append(joined, next)
		}
	}
	for _, whole := range joined {
		total += whole.size
		for offset := whole.offset; offset < whole.end(); offset += blockSize - slack {
			f.blocks = append(f.blocks, block{extent: extent{offset, min(blockSize-slack, whole.end()-offset)}})
		}
	}
	return total
}

// find returns the first block that ends after an offset.
func (f *Fetch) find(offset int64) int {
	return sort.Search(len(f.blocks), func(i int) bool { return f.blocks[i].end() > offset })
}

func (f *Fetch) startFrom(first int, c *chunk, count int) {
	for i := first; i < min(first+count, len(f.blocks)) && f.blocks[i].offset < c.end(); i++ {
		f.startAhead(&f.blocks[i])
	}
}

// startAhead requests a block before it is needed, if there is room for it.
func (f *Fetch) startAhead(b *block) {
	const small = 64 << 10 // beside what an open file costs anyway
	if b.done == nil && (b.size <= small || b.memory.tryRaise(f, int64(bufferSize(int(b.size))))) {
		f.start(b)
	}
}

// await returns once a block has arrived.
func (f *Fetch) await(b *block) error {
	if b.done == nil {
		if err := b.memory.raise(f, int64(bufferSize(int(b.size)))); err != nil {
			return err
		}
		f.start(b)
	}
	<-b.done
	return b.err
}

func (f *Fetch) start(b *block) {
	b.done, b.data = make(chan struct{}), b.memory.sized(int(b.size))
	f.running.Go(func() {
		defer close(b.done)
		defer sqlerr.Recover(&b.err)
		b.err = f.file.readAt(f.ctx, b.data, b.offset)
	})
}

// Close stops the requests in flight and frees the blocks. The Readers' vectors end with them.
func (f *Fetch) Close() {
	f.cancel()
	f.running.Wait()
	for i := range f.blocks {
		f.blocks[i].memory.release()
	}
	f.blocks = nil
}

// stream reads one chunk of a Fetch.
type stream struct {
	fetch   *Fetch
	chunk   *chunk
	window  buffer
	decoded charge // for values that are larger than their pages
	held    extent // what window holds
	data    []byte
	least   int64 // that a local read takes
	passed  int   // the blocks before this one have been given up
}

func (s *stream) reset(fetch *Fetch, c *chunk) {
	s.fetch, s.chunk, s.held, s.data, s.passed = fetch, c, extent{}, nil, fetch.find(c.offset)
	s.least = smallestRead
}

// peek returns at least need bytes of the chunk from an offset on, borrowed until the next call.
func (s *stream) peek(offset, need int64) ([]byte, error) {
	wanted := extent{offset, need}
	switch {
	case !wanted.within(s.chunk.extent):
		return nil, errFewerRows
	case need == 0:
		return nil, nil
	case wanted.within(s.held):
		return s.data[offset-s.held.offset:], nil
	case len(s.fetch.blocks) > 0:
		return s.peekBlocks(wanted)
	}
	wanted.size = min(max(need+headerGuess, s.least), s.chunk.end()-offset)
	kept := 0
	if offset >= s.held.offset && offset < s.held.end() && s.window.holds(int(wanted.size)) {
		kept = copy(s.data, s.data[offset-s.held.offset:])
	}
	if err := s.moveWindow(wanted); err != nil {
		return nil, err
	}
	return s.data, s.fetch.file.readAt(s.fetch.ctx, s.data[kept:], offset+int64(kept))
}

// moveWindow makes data the place for some bytes of the file.
func (s *stream) moveWindow(wanted extent) error {
	data, err := s.window.charged(s.fetch, int(wanted.size))
	if err == nil {
		s.held, s.data = wanted, data
	}
	return err
}

func (s *stream) release() {
	s.window.release()
	s.decoded.drop()
}

func (s *stream) peekBlocks(wanted extent) ([]byte, error) {
	f := s.fetch
	first := f.find(wanted.offset)
	s.giveUpBefore(first)
	f.startFrom(first, s.chunk, f.find(wanted.end())-first+3)
	if first < len(f.blocks) && wanted.within(f.blocks[first].extent) {
		b := &f.blocks[first]
		if err := f.await(b); err != nil {
			return nil, err
		}
		return b.data[wanted.offset-b.offset : min(b.end(), s.chunk.end())-b.offset], nil
	}
	if err := s.moveWindow(wanted); err != nil {
		return nil, err
	}
	for at, i := wanted.offset, first; at < wanted.end(); i++ {
		rest := s.data[at-wanted.offset:]
		if i == len(f.blocks) || f.blocks[i].offset > at { // outside the plan
			return s.data, f.file.readAt(f.ctx, rest, at)
		}
		b := &f.blocks[i]
		if err := f.await(b); err != nil {
			return nil, err
		}
		at += int64(copy(rest, b.data[at-b.offset:]))
	}
	return s.data, nil
}

// giveUpBefore frees the blocks that hold only data pages which the stream has passed, unless
// another stream reads the same chunk.
func (s *stream) giveUpBefore(current int) {
	pages := extent{s.chunk.firstPage, s.chunk.end() - s.chunk.firstPage}
	for ; s.passed < current && s.fetch.readers[s.chunk] == 1; s.passed++ {
		if b := &s.fetch.blocks[s.passed]; b.done != nil && b.within(pages) && b.within(s.chunk.extent) {
			<-b.done
			b.memory.release()
			b.done, b.data = nil, nil
		}
	}
}
