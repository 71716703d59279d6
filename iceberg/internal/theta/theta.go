// Package theta estimates distinct counts with Theta sketches, in the compact serial form of Apache
// DataSketches that Iceberg keeps in Puffin files.
//
// A sketch keeps the hashes below a threshold, theta, which falls as it fills. Sketches of any
// family merge, as long as they hash the same bytes with the same seed.
package theta

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/twmb/murmur3"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// BlobType names a sketch in a Puffin file.
const BlobType = "apache-datasketches-theta-v1"

const (
	seed     = 9001
	seedHash = 0x93CC
	// nominal is how many hashes are kept, which gives a standard error of 1.6%.
	nominal  = 4096
	maxTheta = math.MaxInt64

	serialVersion = 3
	familyCompact = 3

	flagReadOnly   = 1 << 1
	flagEmpty      = 1 << 2
	flagCompact    = 1 << 3
	flagOrdered    = 1 << 4
	flagSingleItem = 1 << 5
)

// Sketch summarises a set of values. The zero Sketch is not ready: use New.
type Sketch struct {
	theta uint64
	// hashes are below theta. They are sorted and distinct only after compact.
	hashes []uint64
}

// New returns the sketch of no values.
func New() *Sketch { return &Sketch{theta: maxTheta} }

// Fork returns an empty sketch that ignores what s could not keep. It is only fit to be merged into s.
func (s *Sketch) Fork() *Sketch { return &Sketch{theta: s.theta} }

// AddBytes adds a value in Iceberg's single-value form. Like DataSketches, it ignores an empty one.
func (s *Sketch) AddBytes(value []byte) {
	if len(value) > 0 {
		hash, _ := murmur3.SeedSum128(seed, seed, value)
		s.add(hash >> 1)
	}
}

// AddWords is AddBytes for the lowest width bytes, 4 or 8, of each word in little-endian order.
func (s *Sketch) AddWords(words []int64, width int) {
	const c1, c2 = 0x87c37b91114253d5, 0x4cf5ad432745937f
	mask, h2 := uint64(math.MaxUint64)>>(64-8*width), uint64(seed^width)
	for _, word := range words {
		h1 := (bits.RotateLeft64(uint64(word)&mask*c1, 31)*c2 ^ h2) + h2
		if hash := (finalize(h1) + finalize(h1+h2)) >> 1; hash < s.theta {
			s.add(hash)
		}
	}
}

// finalize is MurmurHash3's last mixing step.
func finalize(h uint64) uint64 {
	h = (h ^ h>>33) * 0xff51afd7ed558ccd
	h = (h ^ h>>33) * 0xc4ceb9fe1a85ec53
	return h ^ h>>33
}

func (s *Sketch) add(hash uint64) {
	if hash >= s.theta || hash == 0 {
		return
	}
	if s.hashes = append(s.hashes, hash); len(s.hashes) >= 3*nominal {
		s.compact()
	}
}

func (s *Sketch) compact() {
	slices.Sort(s.hashes)
	s.hashes = slices.Compact(s.hashes)
	if len(s.hashes) > nominal {
		s.theta, s.hashes = s.hashes[nominal], s.hashes[:nominal]
	}
}

// Merge adds the values of another sketch.
func (s *Sketch) Merge(other *Sketch) {
	if other.theta < s.theta {
		s.theta = other.theta
		s.hashes = slices.DeleteFunc(s.hashes, func(hash uint64) bool { return hash >= s.theta })
	}
	for _, hash := range other.hashes {
		s.add(hash)
	}
}

// Estimate returns about how many distinct values were added. Up to 4096 it is exact.
func (s *Sketch) Estimate() int64 {
	s.compact()
	return int64(math.Round(min(float64(len(s.hashes))*(maxTheta/float64(s.theta)), 1<<62)))
}

// Encode returns the compact, ordered serial form.
func (s *Sketch) Encode() []byte {
	s.compact()
	preambleWords, flags := byte(2), byte(flagReadOnly|flagCompact|flagOrdered)
	switch {
	case s.theta < maxTheta:
		preambleWords = 3
	case len(s.hashes) == 0:
		preambleWords, flags = 1, flags|flagEmpty
	case len(s.hashes) == 1:
		preambleWords, flags = 1, flags|flagSingleItem
	}
	out := binary.LittleEndian.AppendUint16([]byte{preambleWords, serialVersion, familyCompact, 0, 0, flags}, seedHash)
	if preambleWords > 1 {
		out = binary.LittleEndian.AppendUint32(out, uint32(len(s.hashes)))
		out = binary.LittleEndian.AppendUint32(out, math.Float32bits(1))
	}
	if preambleWords > 2 {
		out = binary.LittleEndian.AppendUint64(out, s.theta)
	}
	for _, hash := range s.hashes {
		out = binary.LittleEndian.AppendUint64(out, hash)
	}
	return out
}

// Decode reads a compact sketch of serial version 3.
func Decode(data []byte) (*Sketch, error) {
	if len(data) < 8 || data[1] != serialVersion || data[2] != familyCompact {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "not a compact Theta sketch of serial version 3")
	}
	s := New()
	if data[5]&flagEmpty != 0 {
		return s, nil
	}
	preambleWords, count := int(data[0]&0x3F), uint64(1)
	if preambleWords < 1 || preambleWords > 3 || len(data) < 8*preambleWords || binary.LittleEndian.Uint16(data[6:]) != seedHash {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "a Theta sketch has a damaged preamble or another seed")
	}
	if preambleWords > 1 {
		count = uint64(binary.LittleEndian.Uint32(data[8:]))
	}
	if preambleWords > 2 {
		s.theta = binary.LittleEndian.Uint64(data[16:])
	}
	if data = data[8*preambleWords:]; uint64(len(data)) < 8*count || s.theta == 0 || s.theta > maxTheta {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "a Theta sketch is truncated or has an impossible threshold")
	}
	for i := range count {
		s.add(binary.LittleEndian.Uint64(data[8*i:]))
	}
	return s, nil
}
