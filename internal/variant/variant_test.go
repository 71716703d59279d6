package variant

import (
	"bytes"
	"testing"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// The bytes of {"a": 1, "b": ["x", true]}, put together from Parquet's VariantEncoding.md.
var specimen = []byte{
	0x01, 2, 0, 1, 2, 'a', 'b',
	0x02, 2, 0, 1, 0, 2, 10,
	0x0c, 1,
	0x03, 2, 0, 2, 3, 0x05, 'x', 0x04,
}

func TestBuilderWritesTheSpecifiedBytes(t *testing.T) {
	var b Builder
	b.Object([]string{"a", "b", "a"}, func(i int) {
		if i == 1 {
			b.Array(2, func(i int) { b.Scalar([]vector.Value{vector.StringValue("x"), vector.BoolValue(true)}[i]) })
		} else {
			b.Scalar(vector.BigIntValue(int64(i / 2)))
		}
	})
	if got := b.Finish(nil); !bytes.Equal(got, specimen) {
		t.Errorf("got %x, want %x", got, specimen)
	}
}

func TestEveryTruncationIsRefused(t *testing.T) {
	for n := range len(specimen) + 1 {
		if _, err := Open(specimen[:n]); (err == nil) != (n == len(specimen)) {
			t.Errorf("%d of %d bytes: %v", n, len(specimen), err)
		}
	}
}

func TestOverlappingValuesAreRefused(t *testing.T) {
	value := []byte{0}
	for range 40 { // each array holds the next one twice: 2^40 values in 200 bytes
		value = append([]byte{0x03, 2, 0, 0, byte(len(value))}, value...)
	}
	if _, err := Open(append([]byte{0x01, 0, 0}, value...)); err == nil {
		t.Error("the value was accepted")
	}
}
