package expr

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// mostScanned is the longest list of strings that is quicker to scan than to hash.
const mostScanned = 8

// setMatcher is IN with a list of literals.
type setMatcher struct {
	negated bool
	hasNull bool
	ints    intSet
	texts   []string
	hashed  map[string]struct{}
	sorted  *vector.Vector // every item, for the types and values that the others do not serve
}

func newSetMatcher(t *vector.Type, items []*Expr, negated bool) *setMatcher {
	m := &setMatcher{negated: negated, sorted: vector.New(t)}
	values := make([]*vector.Value, 0, len(items))
	for _, item := range items {
		if item.Value.Null {
			m.hasNull = true
		} else {
			values = append(values, item.Value)
		}
	}
	if t.Layout() == vector.BytesLayout {
		m.hashed = make(map[string]struct{}, len(values))
		for _, value := range values {
			m.texts, m.hashed[value.Text] = append(m.texts, value.Text), struct{}{}
		}
		return m
	}
	slices.SortFunc(values, func(a, b *vector.Value) int { return a.Compare(*b) })
	for _, value := range values {
		m.sorted.AppendValue(*value)
	}
	m.ints = newIntSet(m.sorted.Ints)
	return m
}

func (m *setMatcher) match(a, _ *vector.Vector, rows, out []int32) []int32 {
	if m.negated && m.hasNull {
		return rows[:0]
	}
	kept := 0
	switch layout := a.Type.Layout(); {
	case layout == vector.IntLayout && !a.IsWide() && !m.sorted.IsWide() && m.sorted.Len > 0:
		return m.ints.match(a.Ints, m.negated, rows, out)
	case layout == vector.BytesLayout && len(m.texts) <= mostScanned:
		for _, row := range rows {
			out[kept] = row
			kept += oneIf(slices.Contains(m.texts, a.Text(int(row))) != m.negated)
		}
	case layout == vector.BytesLayout:
		for _, row := range rows {
			_, found := m.hashed[a.Text(int(row))]
			out[kept] = row
			kept += oneIf(found != m.negated)
		}
	default:
		for _, row := range rows {
			_, found := sort.Find(m.sorted.Len, func(i int) int { return vector.Compare(a, int(row), m.sorted, i) })
			out[kept] = row
			kept += oneIf(found != m.negated)
		}
	}
	return out[:kept]
}

// intSet is a table indexed by value when the members lie close together, and otherwise a hash set.
type intSet struct {
	least  int64
	direct []bool  // ends with a false that stands for everything out of range
	slots  []int64 // open addressing; an empty slot holds least
	shift  uint
}

func newIntSet(sorted []int64) intSet {
	const widestTable = 1 << 16
	if len(sorted) == 0 {
		return intSet{}
	}
	s := intSet{least: slices.Min(sorted)}
	if width := uint64(slices.Max(sorted) - s.least); width < widestTable {
		s.direct = make([]bool, width+2)
		for _, n := range sorted {
			s.direct[n-s.least] = true
		}
		return s
	}
	size := bits.Len(uint(len(sorted))) + 2
	s.slots, s.shift = slices.Repeat([]int64{s.least}, 1<<size), uint(64-size)
	for _, n := range sorted {
		s.slots[s.find(n)] = n
	}
	return s
}

// find returns the slot that holds n, or else an empty one.
func (s *intSet) find(n int64) uint64 {
	slot := uint64(n) * hashMultiplier >> s.shift
	for s.slots[slot] != s.least && s.slots[slot] != n {
		slot = (slot + 1) & uint64(len(s.slots)-1)
	}
	return slot
}

func (s *intSet) match(values []int64, negated bool, rows, out []int32) []int32 {
	kept := 0
	if s.direct != nil {
		last := uint64(len(s.direct) - 1)
		for _, row := range rows {
			out[kept] = row
			kept += oneIf(s.direct[min(uint64(values[row]-s.least), last)] != negated)
		}
		return out[:kept]
	}
	for _, row := range rows {
		out[kept] = row
		kept += oneIf((s.slots[s.find(values[row])] == values[row]) != negated)
	}
	return out[:kept]
}
