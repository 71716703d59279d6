package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// The format has checksums only for pages. Our own files also have a seal just before the footer, and
// a CRC-32 just after each page index. Other readers never look there.
const (
	sealTag  = "\x89ISQLftr"
	sealSize = len(sealTag) + 4 + crc32.Size
)

// Seal returns what precedes a footer: a tag, the footer's length and its checksum.
func Seal(footer []byte) []byte {
	seal := binary.LittleEndian.AppendUint32([]byte(sealTag), uint32(len(footer)))
	return binary.LittleEndian.AppendUint32(seal, crc32.ChecksumIEEE(footer))
}

// checkSeal reports whether the bytes before a footer end in its seal. They do not if a tool has put
// a footer of another length in its place.
func checkSeal(before, footer []byte) (sealed bool, err error) {
	if len(before) < sealSize || !bytes.HasPrefix(before[len(before)-sealSize:], []byte(sealTag)) {
		return false, nil
	}
	got, want := before[len(before)-sealSize:], Seal(footer)
	if !bytes.HasPrefix(got, want[:sealSize-crc32.Size]) {
		return false, nil
	}
	if !bytes.Equal(got, want) {
		return false, corrupt("its footer does not match its checksum")
	}
	return true, nil
}

// checkedIndex wraps a parser for the page index of a sealed file.
func checkedIndex(parse func([]byte) bool) func([]byte) bool {
	return func(data []byte) bool {
		index, sum := data[:len(data)-crc32.Size], data[len(data)-crc32.Size:]
		return crc32.ChecksumIEEE(index) == binary.LittleEndian.Uint32(sum) && parse(index)
	}
}
