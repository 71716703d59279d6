package datafile

import (
	"math"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// grouper splits groups of rows further by one partition field.
type grouper struct {
	numbers map[groupKey]int32
	strings map[string]int64
	values  *vector.Vector // of the last batch
	scratch vector.Vector
}

// groupKey has no padding, so that maps hash it as plain memory.
type groupKey struct {
	group     int64 // complemented for a null
	low, high int64
}

func (g *grouper) refine(groups []int32, values *vector.Vector) {
	if g.numbers == nil {
		g.numbers, g.strings = map[groupKey]int32{}, map[string]int64{}
	}
	g.values = values
	var previous groupKey
	for row, group := range groups {
		key := g.key(group, row)
		if row > 0 && key == previous {
			groups[row] = groups[row-1]
			continue
		}
		number, seen := g.numbers[key]
		if !seen {
			number = int32(len(g.numbers))
			g.numbers[key] = number
		}
		groups[row], previous = number, key
	}
}

func (g *grouper) key(group int32, row int) groupKey {
	key, v := groupKey{group: int64(group)}, g.values
	switch {
	case v.IsNull(row):
		key.group = ^key.group
	case len(v.Ints) > 0:
		key.low, key.high = v.Ints[row], v.Int128(row).Hi
	case len(v.Spans) > 0:
		var seen bool
		if key.low, seen = g.strings[string(v.Bytes(row))]; !seen {
			key.low = int64(len(g.strings))
			g.strings[string(v.Bytes(row))] = key.low
		}
	case len(v.Bools) > 0:
		if v.Bools[row] {
			key.low = 1
		}
	case math.IsNaN(v.Floats[row]):
		key.high = 1
	default:
		key.low = int64(math.Float64bits(v.Floats[row]))
	}
	return key
}
