package datafile_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// The padding makes many runs of few rows. A negative key stands for null.
func TestManyRunsMergeInStableOrder(t *testing.T) {
	const rows, groupRows = 30_000, 2500
	random, padding := rand.New(rand.NewPCG(5, 6)), strings.Repeat("x", 600)
	for name, key := range map[string]func(row int) int{
		"random":     func(int) int { return random.IntN(rows) - 100 },
		"few values": func(int) int { return random.IntN(3) - 1 },
		"one value":  func(int) int { return 7 },
		"in order":   func(row int) int { return rows - row },
		"reversed":   func(row int) int { return row },
	} {
		for _, partitions := range []int{1, 3} {
			def := iceberg.TableDefinition{
				Schema:     iceberg.NewSchema(optionalField("key", iceberg.Long), optionalField("row", iceberg.Long), optionalField("text", iceberg.String)),
				Order:      &iceberg.SortOrder{Fields: []iceberg.SortField{{SourceID: 1, Descending: true}}},
				Properties: map[string]string{"write.parquet.row-group-limit": strconv.Itoa(groupRows)},
			}
			if partitions > 1 {
				def.Spec = &iceberg.PartitionSpec{Fields: []iceberg.PartitionField{{SourceID: 2, Transform: iceberg.Transform{Kind: iceberg.Truncate, Param: rows / partitions}}}}
			}
			f, keys := newWriteFixture(t, def, blobio.Options{}), make([]int, rows)
			files := f.write(datafile.WriteOptions{Threads: 2}, f.batchOf(rows, func(row, column int) vector.Value {
				if column == 0 {
					if keys[row] = max(-1, key(row)); keys[row] < 0 {
						return vector.NullOf(vector.BigIntType)
					}
				}
				return [...]vector.Value{vector.BigIntValue(int64(keys[row])), vector.BigIntValue(int64(row)), vector.StringValue(strconv.Itoa(row) + padding)}[column]
			}))
			if len(files) != partitions {
				t.Fatalf("%s: %d files for %d partitions", name, len(files), partitions)
			}
			for _, data := range files {
				columns, size := f.readWithArrow(data), rows/partitions
				first := int(columns[1][0].Int) / size * size
				want := slices.Clone(vector.Identity(rows)[first : first+size])
				slices.SortStableFunc(want, func(a, b int32) int { return cmp.Compare(keys[b], keys[a]) })
				if !slices.EqualFunc(want, columns[2], func(row int32, text vector.Value) bool { return text.Text == strconv.Itoa(int(row))+padding }) {
					t.Errorf("%s, %d partitions: the rows from %d are not in order", name, partitions, first)
				}
				for i, reader := 0, f.open(data); i < reader.NumRowGroups(); i++ {
					if n := reader.RowGroup(i).NumRows(); n < groupRows*7/8 || n > groupRows*9/8 {
						t.Errorf("%s, %d partitions: a row group has %d rows", name, partitions, n)
					}
				}
			}
		}
	}
}
