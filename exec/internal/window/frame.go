package window

import (
	"math"

	"github.com/icebergsql/icebergsql/internal/order"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// framer finds the frames of one call.
type framer struct {
	call    *Call
	orderBy []order.Key
	rows    *pages
	peers   *bitset

	whole   ranges
	pieces  [3]ranges
	guesses [2]int32 // where the last search for each end of a RANGE frame stopped
}

func (e *Evaluator) newFramer(call *Call) *framer {
	return &framer{call: call, orderBy: e.spec.OrderBy, rows: e.rows, peers: &e.peers}
}

// frames returns each row's frame as one range, or with EXCLUDE as several, in order. No range ends
// before it starts.
func (f *framer) frames(p *page) ([]ranges, error) {
	frame := &f.call.Frame
	f.whole.resize(p.Len)
	if err := f.bound(p, frame.Start.Kind, 0, f.whole.starts); err != nil {
		return nil, err
	}
	if err := f.bound(p, frame.End.Kind, 1, f.whole.ends); err != nil {
		return nil, err
	}
	for i, start := range f.whole.starts {
		f.whole.ends[i] = max(start, f.whole.ends[i])
	}
	if frame.Exclude == plan.ExcludeNothing {
		return []ranges{f.whole}, nil
	}
	before, self, after := &f.pieces[0], &f.pieces[1], &f.pieces[2]
	for i := range f.pieces {
		f.pieces[i].resize(p.Len)
	}
	for i, start := range f.whole.starts {
		row, end := p.first+int32(i), f.whole.ends[i]
		from, to := p.peers.starts[i], p.peers.ends[i]
		if frame.Exclude == plan.ExcludeCurrentRow {
			from, to = row, row+1
		}
		before.starts[i], before.ends[i] = start, min(max(from, start), end)
		after.starts[i], after.ends[i] = min(max(to, start), end), end
		if self.starts[i], self.ends[i] = row, row; frame.Exclude == plan.ExcludeTies && start <= row && row < end {
			self.ends[i]++
		}
	}
	return f.pieces[:], nil
}

// bound finds the frames' first rows, or if past is 1 the rows just past their last.
func (f *framer) bound(p *page, kind plan.BoundKind, past int32, out []int32) error {
	unit := f.call.Frame.Unit
	switch {
	case kind == plan.UnboundedPreceding:
		copy(out, p.partitions.starts)
	case kind == plan.UnboundedFollowing:
		copy(out, p.partitions.ends)
	case kind == plan.CurrentRow && unit == plan.RowsFrame:
		for i := range out {
			out[i] = p.first + int32(i) + past
		}
	case kind == plan.CurrentRow && past == 0:
		copy(out, p.peers.starts)
	case kind == plan.CurrentRow:
		copy(out, p.peers.ends)
	case unit == plan.RangeFrame:
		return f.boundByValue(p, kind, past, out)
	default:
		return f.boundByCount(p, kind, past, out)
	}
	return nil
}

func badOffset() error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "the offset of a window frame must not be negative or null")
}

func (f *framer) boundByCount(p *page, kind plan.BoundKind, past int32, out []int32) error {
	offsets := p.Columns[f.call.Offsets[past]]
	var units *bitset // the first row of each
	if f.call.Frame.Unit == plan.GroupsFrame {
		units = f.peers
	}
	for i := range out {
		offset := min(offsets.Ints[i], math.MaxInt32)
		if offset < 0 || offsets.IsNull(i) {
			return badOffset()
		}
		if kind == plan.Preceding {
			offset = -offset
		}
		unit := units.rank(p.first+int32(i)+1) - 1 + offset + int64(past)
		out[i] = min(max(units.member(min(max(unit, 0), math.MaxInt32)), p.partitions.starts[i]), p.partitions.ends[i])
	}
	return nil
}

func (f *framer) boundByValue(p *page, kind plan.BoundKind, past int32, out []int32) (err error) {
	key := f.orderBy[0]
	keys, limits := p.Columns[key.Column], p.Columns[f.call.Offsets[past]]
	var i int
	reached := func(row int32) bool {
		page, loadErr := f.rows.at(row)
		if loadErr != nil {
			err = loadErr
		}
		return err != nil || key.Compare(page.batch.Columns[key.Column], int(row-page.start), limits, i) >= int(past)
	}
	for i = 0; i < len(out) && err == nil; i++ {
		side := key.Compare(limits, i, keys, i)
		if limits.IsNull(i) != keys.IsNull(i) || kind == plan.Preceding && side > 0 || kind == plan.Following && side < 0 {
			return badOffset()
		}
		out[i] = gallop(p.partitions.starts[i], p.partitions.ends[i], f.guesses[past], reached)
		f.guesses[past] = out[i]
	}
	return err
}

// gallop returns the first row in [low, high) that is reached, or high. It is quick when that is near guess.
func gallop(low, high, guess int32, reached func(int32) bool) int32 {
	if guess = max(guess, low); guess > high || guess > low && reached(guess-1) {
		high = min(high, guess-1)
	} else {
		low = guess
		for step := int64(1); int64(low)+step <= int64(high); step *= 2 {
			probe := low + int32(step) - 1
			if reached(probe) {
				high = probe
				break
			}
			low = probe + 1
		}
	}
	for low < high {
		if middle := low + (high-low)/2; reached(middle) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// countAt returns a count that must be positive, capped so that sums of it cannot overflow. Zero is null.
func countAt(counts *vector.Vector, i int, what string) (int64, error) {
	if counts.IsNull(i) {
		return 0, nil
	}
	if counts.Ints[i] <= 0 {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "%s must be greater than zero", what)
	}
	return min(counts.Ints[i], math.MaxInt32), nil
}
