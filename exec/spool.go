package exec

import (
	"cmp"
	"context"

	"github.com/icebergsql/icebergsql/exec/internal/operator"
	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/exec/internal/spill"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// spool keeps rows for later, on disk if memory is short. It is filled first, and then read.
type spool struct {
	*spill.Buffer
	space *spill.Space
	types []*vector.Type
}

func newSpool(options operator.Options, types []*vector.Type) *spool {
	space := spill.NewSpace(options.Budget, options.TempDir, cmp.Or(options.BatchSize, vector.DefaultBatchSize), options.ForceSpill)
	return &spool{Buffer: space.NewBuffer(types), space: space, types: types}
}

func (s *spool) fill(ctx context.Context, rows source.Batches) error {
	for {
		batch, err := rows.Next(ctx)
		if batch == nil || err != nil {
			return err
		}
		if err := s.Append(batch); err != nil {
			return err
		}
	}
}

// read returns the rows from the first, and calls done when they are closed.
func (s *spool) read(done func()) (source.Batches, error) {
	blocks, err := s.Blocks()
	return &spooled{loader: s.space.NewLoader(s.types), rest: blocks, done: done}, err
}

func (s *spool) close() { s.space.Close() }

type spooled struct {
	loader *spill.Loader
	rest   []spill.Block
	done   func()
}

func (s *spooled) Next(ctx context.Context) (*vector.Batch, error) {
	if len(s.rest) == 0 || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	block := &s.rest[0]
	s.rest = s.rest[1:]
	return s.loader.Load(block)
}

func (s *spooled) Close() { s.done() }
