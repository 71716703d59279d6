package hashtable

import (
	"math"
	"slices"

	"github.com/icebergsql/icebergsql/internal/vector"
)

const (
	// cellsPerKey is how sparse a grid may be, room to grow included.
	cellsPerKey = 32
	maxCells    = 1 << 28
	// fewKeys is how long it is cheap to try a grid again when its strings must be numbered anew.
	fewKeys = 1 << 12
)

// grid finds keys by position in an array with one axis per column. Integers and booleans are their
// own coordinates; strings get theirs from a table per column, which is quick for dictionaries.
type grid struct {
	axes     []axis  // nil when the types rule a grid out
	cells    []int32 // a key's number plus one
	maxCells uint64
	places   []uint32 // the cells of the current batch
}

type axis struct {
	low      int64
	size     uint64 // null, if allowed, lies just beyond
	nullable bool

	strings *Table
	flat    vector.Vector
	ints    []int64
}

func (g *grid) init(types []*vector.Type, arrayBytes int64) {
	for _, t := range types {
		if layout := t.Layout(); layout != vector.IntLayout && layout != vector.BoolLayout &&
			(layout != vector.BytesLayout || len(types) == 1) {
			return
		}
	}
	g.axes, g.maxCells = make([]axis, len(types)), uint64(min(arrayBytes/4, maxCells))
	for k, t := range types {
		if t.Layout() == vector.BytesLayout {
			g.axes[k].strings = NewTable(types[k:k+1], 0)
		}
	}
}

func (g *grid) memorySize() int64 {
	size := 4 * int64(cap(g.cells))
	for k := range g.axes {
		if strings := g.axes[k].strings; strings != nil {
			size += strings.MemorySize()
		}
	}
	return size
}

func (g *grid) worthRetrying(keys int) bool {
	return g.axes != nil && (keys <= fewKeys || !slices.ContainsFunc(g.axes, func(a axis) bool { return a.strings != nil }))
}

func (g *grid) reset() {
	g.cells = g.cells[:0]
	for k := range g.axes {
		a := &g.axes[k]
		a.size, a.nullable = 0, false
		if a.strings != nil {
			a.strings.Reset()
		}
	}
}

func (g *grid) release() {
	g.reset()
	g.cells = nil
}

// coordinates returns an integer per row and which rows are null, or false for wide decimals.
func (a *axis) coordinates(v *vector.Vector) (ints []int64, nulls []bool, ok bool) {
	if a.strings != nil {
		a.ints = vector.Sized(a.ints, v.Len)
		for i, id := range a.strings.Insert([]*vector.Vector{v}, v.Len) {
			a.ints[i] = int64(id)
		}
		return a.ints, nil, true
	}
	v = v.Flat(&a.flat)
	if v.Type.Layout() == vector.IntLayout {
		return v.Ints, v.Nulls, !v.IsWide()
	}
	a.ints = vector.Sized(a.ints, v.Len)
	for i, b := range v.Bools {
		a.ints[i] = int64(count(b))
	}
	return a.ints, v.Nulls, true
}

func (a *axis) extent() uint64 { return a.size + uint64(count(a.nullable)) }

// locate finds the cells of n rows, and reports whether they all lie in the grid.
func (g *grid) locate(keys []*vector.Vector, n int) bool {
	if len(g.cells) == 0 {
		return false
	}
	g.places = vector.Sized(g.places, n)
	clear(g.places)
	for k := range g.axes {
		if !g.axes[k].place(keys[k], g.places) {
			return false
		}
	}
	return true
}

// place adds the axis to places, as the least significant digit.
func (a *axis) place(v *vector.Vector, places []uint32) bool {
	extent := uint32(a.extent())
	if a.strings != nil {
		for i, id := range a.strings.Insert([]*vector.Vector{v}, v.Len)[:len(places)] {
			places[i] = places[i]*extent + uint32(id)
		}
		return uint64(a.strings.Len()) <= a.size
	}
	ints, nulls, ok := a.coordinates(v)
	if !ok {
		return false
	}
	low, size := a.low, a.size
	if len(nulls) == 0 {
		for i, x := range ints[:len(places)] {
			offset := uint64(x - low)
			if offset >= size {
				return false
			}
			places[i] = places[i]*extent + uint32(offset)
		}
		return true
	}
	for i, x := range ints[:len(places)] {
		offset := uint64(x - low)
		if nulls[i] && a.nullable {
			offset = size
		} else if nulls[i] || offset >= size {
			return false
		}
		places[i] = places[i]*extent + uint32(offset)
	}
	return true
}

// number writes the numbers of the located rows to ids. New keys are numbered from next, and their
// rows appended to added.
func (g *grid) number(ids []int32, next int32, added []int32) []int32 {
	cells, places := g.cells, g.places[:len(ids)]
	var signs int32
	for i, place := range places {
		id := cells[place] - 1
		ids[i] = id
		signs |= id
	}
	if signs >= 0 {
		return added
	}
	added = vector.Sized(added, len(ids))
	fresh := 0
	for i, place := range places {
		cell := cells[place]
		isNew := count(cell == 0)
		added[fresh] = int32(i)
		fresh += isNew
		cell |= (next + int32(fresh)) & -int32(isNew)
		cells[place] = cell
		ids[i] = cell - 1
	}
	return added[:fresh]
}

// layOut sizes the grid for the stored keys and n more rows, and enters the stored ones. It
// reports false when the grid would be too sparse.
func (g *grid) layOut(stored *vector.Batch, keys []*vector.Vector, n int) bool {
	allowed := min(max(cellsPerKey*uint64(stored.Len+n), 256), g.maxCells)
	cells := uint64(1)
	for k := range g.axes {
		a := &g.axes[k]
		if !a.cover(stored.Columns[k], keys[k], allowed) || cells*a.extent() > allowed {
			g.release()
			return false
		}
		cells *= a.extent()
	}
	if cells <= uint64(cap(g.cells)) {
		g.cells = g.cells[:cells]
		clear(g.cells)
	} else {
		g.cells = make([]int32, cells)
	}
	eachSlice(stored, func(first int, slice *vector.Batch) {
		g.locate(slice.Columns, slice.Len)
		for i, place := range g.places {
			g.cells[place] = int32(first + i + 1)
		}
	})
	return true
}

// cover stretches the axis over both vectors, by at least its own length, so that it seldom must.
func (a *axis) cover(stored, incoming *vector.Vector, allowed uint64) bool {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	vectors := []*vector.Vector{incoming, stored}
	if a.size > 0 {
		low, high, vectors = a.low, a.low+int64(a.size-1), vectors[:1]
	}
	for _, v := range vectors {
		ints, nulls, ok := a.coordinates(v)
		if !ok {
			return false
		}
		least, most := bounds(ints, nulls)
		low, high = min(low, least), max(high, most)
		a.nullable = a.nullable || slices.Contains(nulls, true)
	}
	if low > high {
		low, high = 0, 0
	}
	const margin = 2 * maxCells // keeps the sums below from overflowing
	if uint64(high-low) >= allowed || low < math.MinInt64+margin || high > math.MaxInt64-margin {
		return false
	}
	if size := int64(a.size); size > 0 {
		if high >= a.low+size {
			high = max(high, a.low+2*size-1)
		}
		if low < a.low {
			low = min(low, a.low-size)
		}
	}
	if a.strings != nil {
		low, high = 0, max(high, int64(a.strings.Len()-1))
	}
	a.low, a.size = low, uint64(high-low)+1
	return true
}

// bounds returns the least and greatest of the ints that are not null; low > high if there is none.
func bounds(ints []int64, nulls []bool) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	if len(nulls) == 0 {
		for _, x := range ints {
			low, high = min(low, x), max(high, x)
		}
		return low, high
	}
	for i, x := range ints {
		if !nulls[i] {
			low, high = min(low, x), max(high, x)
		}
	}
	return low, high
}
