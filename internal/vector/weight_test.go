package vector_test

import (
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// sharing returns, by name, vectors of so many rows that all share one text.
func sharing(text string, rows int) map[string]*vector.Vector {
	value := vector.StringValue(text)
	record := vector.StructOf(vector.Field{Name: "s", Type: vector.StringType})
	vectors := map[string]*vector.Vector{"constant": {}, "dictionary": {}}
	for name, x := range map[string]vector.Value{
		"flat":   value,
		"struct": {Type: record, Items: []vector.Value{value}},
		"list":   {Type: vector.ListOf(vector.StringType), Items: []vector.Value{value}},
	} {
		one := vector.New(x.Type)
		one.AppendValue(x)
		vectors[name] = new(vector.Vector)
		vectors[name].Gather(one, make([]int32, rows))
	}
	vectors["constant"].SetConstant(value, rows)
	vectors["dictionary"].SetDictionary(vectors["flat"].Slice(0, 1), 0, rows)
	clear(vectors["dictionary"].Codes)
	return vectors
}

func TestWeightIsWhatACopyHolds(t *testing.T) {
	const rows, slots = 100, 8
	for name, v := range sharing(strings.Repeat("x", 1000), rows) {
		if weight, copied := v.Weight(0, rows), v.Clone().ContentSize(); weight != copied-rows*slots {
			t.Errorf("%s weighs %d, and its copy holds %d beside its spans", name, weight, copied-rows*slots)
		}
	}
}

func TestFitCoversHeavyRowsInBoundedParts(t *testing.T) {
	for _, size := range []int{10_000, 2 * vector.BatchBytes} {
		for name, v := range sharing(strings.Repeat("x", size), vector.DefaultBatchSize) {
			batch := &vector.Batch{Len: v.Len, Columns: []*vector.Vector{v}}
			if batch.IsLight() {
				t.Errorf("%s of %d bytes is light", name, size)
			}
			for from := 0; from < batch.Len; {
				to, weight := batch.Fit(from, vector.BatchBytes)
				tooMuch := weight > vector.BatchBytes && to > from+1
				tooLittle := weight < vector.BatchBytes/2 && to < batch.Len
				if tooMuch || tooLittle || weight != batch.Weight(from, to) {
					t.Fatalf("%s of %d bytes: rows %d to %d weigh %d", name, size, from, to, weight)
				}
				from = to
			}
		}
	}
}

func TestManyShortColumnsAreLight(t *testing.T) {
	batch := &vector.Batch{Len: vector.DefaultBatchSize}
	for range 100 {
		for _, v := range sharing("twenty bytes of text", batch.Len) {
			batch.Columns = append(batch.Columns, v)
		}
	}
	if !batch.IsLight() {
		t.Error("the batch would be cut")
	}
}
