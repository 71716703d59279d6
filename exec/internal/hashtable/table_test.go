package hashtable

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// The keys drift, jump and fill their gaps, so that the table changes between its grid and hashing.
func TestTableNumbersKeysHoweverItFindsThem(t *testing.T) {
	switches := map[bool]int{}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		types := []*vector.Type{vector.BigIntType, vector.StringType}[:1+seed%2]
		table, batch := NewTable(types, 1<<20), vector.NewBatch(types)
		numbers := map[[2]int64]int32{}
		centre, width := []int64{0, 1 << 40, math.MaxInt64 - 500, math.MinInt64}[seed/2%4], int64(1)
		for round := range 60 {
			if random.IntN(4) == 0 {
				centre, width = centre+random.Int64N(4000)-2000, 1+random.Int64N(5000)
			}
			batch.Reset()
			var keys [][2]int64
			for range 1 + random.IntN(200) {
				key := [2]int64{centre + random.Int64N(width), random.Int64N(int64(1+round/20)) * int64(len(types)-1)}
				batch.AppendValues(vector.BigIntValue(key[0]), vector.StringValue(strconv.FormatInt(key[1], 10)))
				if round > 30 && random.IntN(50) == 0 {
					batch.Columns[0].SetNull(batch.Len - 1)
					key = [2]int64{0, -1 - key[1]}
				}
				keys = append(keys, key)
			}
			wasHashed := table.Hashed()
			var added []int32
			for row, id := range table.Insert(batch.Columns, batch.Len) {
				if _, known := numbers[keys[row]]; !known {
					numbers[keys[row]], added = id, append(added, int32(row))
				}
				if id != numbers[keys[row]] || vector.Compare(table.Keys().Columns[0], int(id), batch.Columns[0], row) != 0 {
					t.Fatalf("seed %d: key %v got the number %d", seed, keys[row], id)
				}
			}
			if table.Len() != len(numbers) || !slices.Equal(added, slices.Sorted(slices.Values(table.Added()))) {
				t.Fatalf("seed %d: %d keys, want %d", seed, table.Len(), len(numbers))
			}
			switches[table.Hashed()] += count(table.Hashed() != wasHashed)
		}
	}
	if switches[true] == 0 || switches[false] == 0 {
		t.Errorf("the tables did not change their way in both directions: %v", switches)
	}
}
