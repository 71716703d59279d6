package theta

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/twmb/murmur3"
)

func sequence(from, count int64) *Sketch {
	words := make([]int64, count)
	for i := range words {
		words[i] = from + int64(i)
	}
	s := New()
	s.AddWords(words, 8)
	return s
}

func TestSeedHashIsTheLibrarys(t *testing.T) {
	if hash, _ := murmur3.Sum128(binary.LittleEndian.AppendUint64(nil, seed)); uint16(hash) != seedHash {
		t.Errorf("got %#x", uint16(hash))
	}
}

func TestWordsHashAsTheirBytes(t *testing.T) {
	words := []int64{0, 1, -1, math.MinInt32, 123456789}
	for _, width := range []int{4, 8} {
		fast, plain := New(), New()
		fast.AddWords(words, width)
		for _, word := range words {
			plain.AddBytes(binary.LittleEndian.AppendUint64(nil, uint64(word))[:width])
		}
		if !bytes.Equal(fast.Encode(), plain.Encode()) {
			t.Errorf("width %d differs", width)
		}
	}
}

func TestMergedEstimatesAreWithinTwoPercent(t *testing.T) {
	const trials, size = 20, 60000
	var total float64
	for trial := range int64(trials) {
		s, err := Decode(sequence(trial<<32, size*2/3).Encode())
		if err != nil {
			t.Fatal(err)
		}
		s.Merge(sequence(trial<<32+size/3, size*2/3))
		total += math.Abs(float64(s.Estimate())/size - 1)
	}
	if mean := total / trials; mean > 0.02 {
		t.Errorf("the mean error is %.3f", mean)
	}
}

func TestSmallCountsAreExact(t *testing.T) {
	for _, count := range []int64{0, 1, 2, nominal} {
		if s, err := Decode(sequence(7, count).Encode()); err != nil || s.Estimate() != count {
			t.Errorf("%d: got %v, %v", count, s, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sequence(0, 1).Encode())
	f.Add(sequence(0, 9).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := Decode(data); err == nil && s.Estimate() < 0 {
			t.Errorf("estimated %d", s.Estimate())
		}
	})
}
