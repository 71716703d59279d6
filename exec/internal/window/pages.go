package window

import (
	"context"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/spill"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// cachedPages is enough for both ends of a few frames.
const cachedPages = 8

// pages gives access to rows by their number.
type pages struct {
	blocks []spill.Block
	starts []int32      // one more than blocks
	cache  []cachedPage // the last used first
	local  []int32
}

type cachedPage struct {
	loader     *spill.Loader
	batch      *vector.Batch
	start, end int32
}

func newPages(space *spill.Space, types []*vector.Type, blocks []spill.Block) *pages {
	p := &pages{blocks: blocks, starts: make([]int32, len(blocks)+1), cache: make([]cachedPage, min(cachedPages, len(blocks)))}
	for i := range blocks {
		p.starts[i+1] = p.starts[i] + int32(blocks[i].Rows)
	}
	for i := range p.cache {
		p.cache[i].loader = space.NewLoader(types)
	}
	return p
}

func (p *pages) len() int32 { return p.starts[len(p.blocks)] }

// at returns the page that holds row, borrowed until the next call.
func (p *pages) at(row int32) (*cachedPage, error) {
	i := 0
	for i < len(p.cache)-1 && (row < p.cache[i].start || row >= p.cache[i].end) {
		i++
	}
	for ; i > 0; i-- {
		p.cache[i], p.cache[i-1] = p.cache[i-1], p.cache[i]
	}
	var err error
	found := &p.cache[0]
	if row < found.start || row >= found.end {
		after, _ := slices.BinarySearch(p.starts, row+1)
		found.start, found.end = p.starts[after-1], p.starts[after]
		found.batch, err = found.loader.Load(&p.blocks[after-1])
	}
	return found, err
}

// visit calls use for each stretch of rows that lie in one page, with their positions in that page
// and where in rows the stretch begins.
func (p *pages) visit(rows []int32, use func(batch *vector.Batch, positions []int32, from int) error) error {
	p.local = vector.Sized(p.local, len(rows))
	for from, to := 0, 0; from < len(rows); from = to {
		page, err := p.at(rows[from])
		if err != nil {
			return err
		}
		for ; to < len(rows) && uint32(rows[to]-page.start) < uint32(page.end-page.start); to++ {
			p.local[to] = rows[to] - page.start
		}
		if err := use(page.batch, p.local[from:to], from); err != nil {
			return err
		}
	}
	return nil
}

// mask returns the set of the rows that test leaves flagged. All are flagged when it is called.
func (p *pages) mask(ctx context.Context, test func(batch *vector.Batch, first int32, flags []bool) error) (*bitset, error) {
	mask := new(bitset)
	var flags []bool
	for _, first := range p.starts[:len(p.blocks)] {
		page, err := p.at(first)
		if err != nil {
			return nil, err
		}
		flags = vector.Sized(flags, page.batch.Len)
		for i := range flags {
			flags[i] = true
		}
		if err := test(page.batch, first, flags); err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		mask.append(flags)
	}
	mask.index()
	return mask, nil
}
