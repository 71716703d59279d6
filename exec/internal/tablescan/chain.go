package tablescan

import (
	"context"
	"sync"

	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// chain is the morsels of several sources, one source after the other.
type chain struct {
	workers int
	closed  func() // is called after the parts are closed

	lock    sync.Mutex
	parts   []link
	morsels int
	extend  func() error // unless nil, adds the last part when a reader gets that far
	err     error
}

type link struct {
	source.Source
	firstMorsel int
}

// add appends a source that has exactly so many morsels.
func (c *chain) add(part source.Source, morsels int) {
	c.parts = append(c.parts, link{part, c.morsels})
	c.morsels += morsels
}

// part returns the zero link past the end.
func (c *chain) part(i int) (link, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if extend := c.extend; i == len(c.parts) && extend != nil {
		c.extend = nil
		c.err = extend()
	}
	if i < len(c.parts) {
		return c.parts[i], nil
	}
	return link{}, c.err
}

func (c *chain) Morsels() int                      { return c.workers }
func (c *chain) NewReader() (source.Reader, error) { return &chainReader{chain: c}, nil }

func (c *chain) Close() {
	for _, part := range c.parts {
		part.Close()
	}
	c.closed()
}

type chainReader struct {
	chain       *chain
	next        int           // part
	reader      source.Reader // of the part before that, or nil
	firstMorsel int
}

func (r *chainReader) Claim(ctx context.Context) (int, bool, error) {
	for {
		if r.reader != nil {
			if morsel, ok, err := r.reader.Claim(ctx); ok || err != nil {
				return r.firstMorsel + morsel, ok, err
			}
			r.Close()
		}
		part, err := r.chain.part(r.next)
		if part.Source == nil {
			return 0, false, err
		}
		reader, err := part.NewReader()
		if err != nil {
			return 0, false, err
		}
		r.next, r.reader, r.firstMorsel = r.next+1, reader, part.firstMorsel
	}
}

func (r *chainReader) Next(ctx context.Context) (*vector.Batch, error) { return r.reader.Next(ctx) }

func (r *chainReader) Close() {
	if r.reader != nil {
		r.reader.Close()
		r.reader = nil
	}
}
