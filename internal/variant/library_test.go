package variant

import (
	"fmt"
	"testing"

	arrow "github.com/apache/arrow-go/v18/parquet/variant"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// These show why the codec is not arrow-go's.

func TestOnlyOursReadsDuckDBsObjects(t *testing.T) {
	// DuckDB 1.5.5 wrote this for {"b": 1, "a": 2}. It leaves the keys in that order.
	const metadata = "\x11\x02\x00\x01\x02ba"
	const value = "\x02\x02\x00\x01\x00\x09\x12" + "\x18\x01\x00\x00\x00\x00\x00\x00\x00" + "\x18\x02\x00\x00\x00\x00\x00\x00\x00"
	if _, err := arrow.New([]byte(metadata), []byte(value)); err == nil {
		t.Error("arrow-go now reads it")
	}
	object, err := Open([]byte(metadata + value))
	if err != nil {
		t.Fatal(err)
	}
	if a, ok := object.Member("a"); !ok || a.Scalar().Int != 2 {
		t.Error("the member a is not 2")
	}
}

// BenchmarkMember does what -> does for each row: it checks an object of ten members and finds one.
func BenchmarkMember(b *testing.B) {
	var keys []string
	for i := range 10 {
		keys = append(keys, fmt.Sprint("key", i))
	}
	var builder Builder
	builder.Object(keys, func(i int) { builder.Scalar(vector.BigIntValue(int64(i))) })
	stored := builder.Finish(nil)
	size, err := MetadataSize(stored)
	if err != nil {
		b.Fatal(err)
	}
	b.Run("ours", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			object, err := Open(stored)
			if err != nil {
				b.Fatal(err)
			}
			if _, ok := object.Member("key5"); !ok {
				b.Fatal("the member is missing")
			}
		}
	})
	b.Run("arrow-go", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			object, err := arrow.New(stored[:size], stored[size:])
			if err != nil {
				b.Fatal(err)
			}
			if _, err := object.Value().(arrow.ObjectValue).ValueByKey("key5"); err != nil {
				b.Fatal(err)
			}
		}
	})
}
