package avro

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"maps"
	"slices"
)

// marker is a file's sync marker. In files that this package writes it is a kind, six random bytes
// and a CRC-32.
//
// Other readers only compare its copies, and other writers draw their own. A key in the header would
// be copied by a tool that rewrites the records, and one flipped bit in its name would turn the
// check off. A marker is repeated after every block, so damage to any copy shows.
type marker [16]byte

// The kinds of marker.
const (
	// wholeFile has the checksum of everything between the file's markers.
	wholeFile = "\x89ISQLw"
	// streamedFile has the checksum of the header, which is written before the blocks are known.
	streamedFile = "\x89ISQLs"
)

const checksumAt = len(marker{}) - crc32.Size

var errChecksum = errors.New("it does not match its checksum")

func newMarker(kind string) (m marker) {
	copy(m[:], kind)
	rand.Read(m[len(kind):])
	return m
}

func (m marker) is(kind string) bool { return string(m[:len(kind)]) == kind }

// sealed returns the marker with the checksum of some bytes and of its own beginning.
func (m marker) sealed(parts iter.Seq[[]byte]) marker {
	sum := crc32.ChecksumIEEE(m[:checksumAt])
	for part := range parts {
		sum = crc32.Update(sum, crc32.IEEETable, part)
	}
	binary.BigEndian.PutUint32(m[checksumAt:], sum)
	return m
}

func headerParts(metadata map[string][]byte) iter.Seq[[]byte] {
	var parts [][]byte
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		parts = append(parts, []byte(key), metadata[key])
	}
	return slices.Values(parts)
}

// Verify checks a file that a Buffer made. Files of other writers have no checksum, and pass.
func Verify(file []byte) error {
	if len(file) < len(marker{}) {
		return nil
	}
	last := marker(file[len(file)-len(marker{}):])
	if last.is(wholeFile) && last != last.sealed(bytes.SplitSeq(file, last[:])) {
		return errChecksum
	}
	return nil
}

// hasTrailers reports whether each block ends in a CRC-32. Snappy and zstd have their own. Deflate
// has none, but marks its own end, and readers ignore what follows since Avro's Python writer leaves
// bytes there too.
func hasTrailers(m marker, codec Codec) bool { return codec == Deflate && m.is(streamedFile) }

func appendTrailer(block []byte) []byte {
	return binary.BigEndian.AppendUint32(block, crc32.ChecksumIEEE(block))
}

func trailerMatches(block []byte) bool {
	end := len(block) - crc32.Size
	return end >= 0 && crc32.ChecksumIEEE(block[:end]) == binary.BigEndian.Uint32(block[end:])
}
