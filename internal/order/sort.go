package order

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/icebergsql/icebergsql/internal/parallel"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// BytesPerRow is the memory that sorting needs beside the rows.
const BytesPerRow = 16

const (
	// cachedRows is the size of the parts that goroutines sort without a look at the context.
	cachedRows = 1 << 16
	// unsharedRows is the same for a sole goroutine, for which so few rows do not repay being split.
	unsharedRows = 1 << 19
	radixBits    = 11
	buckets      = 1 << radixBits
)

// Sorter sorts batches, one at a time. Its zero value is ready.
type Sorter struct {
	keys    []Key
	batch   *vector.Batch
	threads int

	// An item holds a row in its lower half and, while it is sorted by some word, the 32 most
	// significant bits in which those words differ in its upper half. So ties keep their order.
	items, spare []uint64
}

// Sort returns the rows of batch in order; ties keep theirs. The keys' vectors must be flat. The
// result is borrowed until the next call.
func (s *Sorter) Sort(ctx context.Context, batch *vector.Batch, keys []Key, threads int) ([]int32, error) {
	s.keys, s.batch, s.threads = keys, batch, threads
	defer func() { s.batch = nil }()
	s.items, s.spare = vector.Sized(s.items, batch.Len), vector.Sized(s.spare, batch.Len)
	rows := unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(s.spare))), batch.Len)
	all := segment{0, batch.Len}
	err := s.eachStripe(ctx, all, func(_ int, stripe segment) {
		for row := stripe.from; row < stripe.to; row++ {
			s.items[row] = uint64(row)
		}
	})
	if err == nil {
		err = s.sortLarge(ctx, all, s.start(0))
	}
	if err != nil {
		return nil, err
	}
	return rows, s.eachStripe(ctx, all, func(_ int, stripe segment) {
		for i := stripe.from; i < stripe.to; i++ {
			rows[i] = int32(s.items[i])
		}
	})
}

// segment is a range of items that tie on all words before some position.
type segment struct {
	from, to int
}

func (g segment) len() int { return g.to - g.from }

func (s *Sorter) column(at position) *vector.Vector { return s.batch.Columns[s.keys[at.key].Column] }

// start returns the first word of a key that can tell rows apart.
func (s *Sorter) start(key int) position {
	if at := (position{key, 0}); key == len(s.keys) || s.column(at).HasNulls() {
		return at
	}
	return position{key, 1}
}

// after returns the word that follows at, for rows that tie with the first of g.
func (s *Sorter) after(g segment, at position) position {
	if continues(s.column(at), int(uint32(s.items[g.from])), at.depth) {
		return position{at.key, at.depth + 1}
	}
	return s.start(at.key + 1)
}

func (s *Sorter) load(g segment, at position) (low, high uint64) {
	return loadWords(s.keys[at.key], s.column(at), at.depth, s.items[g.from:g.to], s.spare[g.from:g.to])
}

// digits says how loaded words become the upper halves of items.
type digits struct {
	low     uint64
	dropped int // low bits that do not fit
	width   int
}

func digitsOf(low, high uint64) digits {
	width := bits.Len64(high - low)
	return digits{low: low, dropped: max(0, width-32), width: min(width, 32)}
}

func (d digits) pack(word, item uint64) uint64 {
	return (word-d.low)>>(d.dropped&63)<<32 | item&math.MaxUint32
}

func (s *Sorter) sortSmall(ctx context.Context, g segment, at position) {
	for ; g.len() > 1 && at.key < len(s.keys); at = s.after(g, at) {
		if at.depth > 0 && !hasWords(s.column(at)) {
			s.sortByComparing(ctx, g, at.key)
			return
		}
		if low, high := s.load(g, at); low != high {
			d := digitsOf(low, high)
			items := s.items[g.from:g.to]
			for i, word := range s.spare[g.from:g.to] {
				items[i] = d.pack(word, items[i])
			}
			s.sortPacked(ctx, g, at, d)
			return
		}
	}
}

// sortPacked sorts by the lowest d.width bits of the items' upper halves, and then sorts the ties.
func (s *Sorter) sortPacked(ctx context.Context, g segment, at position, d digits) {
	sortItems(s.items[g.from:g.to], s.spare[g.from:g.to], d.width)
	v := s.column(at)
	if d.dropped == 0 && at.key == len(s.keys)-1 && at.depth > 0 && v.Type.Layout() != vector.BytesLayout && !v.IsWide() {
		return
	}
	for tie := (segment{g.from, g.from}); tie.to < g.to; tie.from = tie.to {
		for tie.to++; tie.to < g.to && (s.items[tie.to]^s.items[tie.from])>>32 == 0; {
			tie.to++
		}
		switch {
		case tie.len() == 1:
		case d.dropped > 0:
			s.sortSmall(ctx, tie, at)
		default:
			s.sortSmall(ctx, tie, s.after(tie, at))
		}
	}
}

func sortItems(items, spare []uint64, width int) {
	switch {
	case width == 0:
	case len(items) <= 24:
		for i, item := range items {
			for ; i > 0 && items[i-1] > item; i-- {
				items[i] = items[i-1]
			}
			items[i] = item
		}
	case len(items) <= 64:
		slices.Sort(items)
	case !slices.IsSorted(items):
		radixSort(items, spare, width)
	}
}

func radixSort(items, spare []uint64, width int) {
	widest := min(radixBits, bits.Len(uint(len(items))))
	passes := (width + widest - 1) / widest
	step := (width + passes - 1) / passes
	var buffer [buckets]int32
	from, to, mask := items, spare, uint64(1)<<step-1
	for pass := range passes {
		shift := (32 + pass*step) & 63
		clear(buffer[:mask+1])
		for _, item := range from {
			buffer[item>>shift&mask%buckets]++
		}
		var total int32
		for digit, n := range buffer[:mask+1] {
			buffer[digit] = total
			total += n
		}
		for _, item := range from {
			next := &buffer[item>>shift&mask%buckets]
			to[*next] = item
			*next++
		}
		from, to = to, from
	}
	if passes%2 == 1 {
		copy(items, from)
	}
}

func (s *Sorter) sortByComparing(ctx context.Context, g segment, key int) {
	slices.SortFunc(s.items[g.from:g.to], func(a, b uint64) int {
		if ctx.Err() != nil {
			return 0 // ends the sort quickly
		}
		i, j := int(uint32(a)), int(uint32(b))
		return cmp.Or(Compare(s.keys[key:], s.batch, i, s.batch, j), i-j)
	})
}

func stripesOf(g segment) int { return (g.len() + cachedRows - 1) / cachedRows }

func (s *Sorter) eachStripe(ctx context.Context, g segment, work func(number int, stripe segment)) error {
	if g.len() <= cachedRows {
		work(0, g)
		return ctx.Err()
	}
	return parallel.For(ctx, stripesOf(g), s.threads, func(_ context.Context, number int) error {
		from := g.from + number*cachedRows
		work(number, segment{from, min(from+cachedRows, g.to)})
		return nil
	})
}

// sortLarge splits a segment by its leading bits until the parts fit in the cache, on all threads.
func (s *Sorter) sortLarge(ctx context.Context, g segment, at position) error {
	for ; at.key < len(s.keys); at = s.after(g, at) {
		isSmall := g.len() <= cachedRows || s.threads <= 1 && g.len() <= unsharedRows
		if isSmall || at.depth > 0 && !hasWords(s.column(at)) {
			s.sortSmall(ctx, g, at)
			break
		}
		lows, highs := make([]uint64, stripesOf(g)), make([]uint64, stripesOf(g))
		err := s.eachStripe(ctx, g, func(number int, stripe segment) { lows[number], highs[number] = s.load(stripe, at) })
		if err != nil {
			return err
		}
		if low, high := slices.Min(lows), slices.Max(highs); low != high {
			return s.sortBuckets(ctx, g, at, digitsOf(low, high))
		}
	}
	return ctx.Err()
}

func (s *Sorter) sortBuckets(ctx context.Context, g segment, at position, d digits) error {
	rest := d
	rest.width = max(0, d.width-radixBits)
	parts, err := s.distribute(ctx, g, d, 32+rest.width)
	for _, part := range parts {
		if part.len() > cachedRows && err == nil {
			if rest.width == 0 {
				err = s.sortLarge(ctx, part, s.after(part, at))
			} else {
				err = s.sortLarge(ctx, part, at)
			}
		}
	}
	if err != nil {
		return err
	}
	return parallel.For(ctx, len(parts), s.threads, func(ctx context.Context, i int) error {
		if parts[i].len() <= cachedRows {
			s.sortPacked(ctx, parts[i], at, rest)
		}
		return nil
	})
}

// distribute packs the loaded words and moves the items into buckets by their bits from shift on.
// It returns the buckets that hold more than one.
func (s *Sorter) distribute(ctx context.Context, g segment, d digits, shift int) ([]segment, error) {
	places := make([][buckets]int32, stripesOf(g))
	err := s.eachStripe(ctx, g, func(number int, stripe segment) {
		counts, items, packed := &places[number], s.items[stripe.from:stripe.to], s.spare[stripe.from:stripe.to]
		for i, word := range packed {
			packed[i] = d.pack(word, items[i])
			counts[packed[i]>>(shift&63)%buckets]++
		}
	})
	if err != nil {
		return nil, err
	}
	var parts []segment
	next := g.from
	for bucket := range buckets {
		from := next
		for stripe := range places {
			n := int(places[stripe][bucket])
			places[stripe][bucket] = int32(next)
			next += n
		}
		if next-from > 1 {
			parts = append(parts, segment{from, next})
		}
	}
	return parts, s.eachStripe(ctx, g, func(number int, stripe segment) {
		next, items := &places[number], s.items
		for _, item := range s.spare[stripe.from:stripe.to] {
			place := &next[item>>(shift&63)%buckets]
			items[*place] = item
			*place++
		}
	})
}
