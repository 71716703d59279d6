package jsontext

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
)

// Member is a key of an object with its value.
type Member struct {
	Key   string
	Value Value
}

// Written returns an object's members as they were written.
func (v Value) Written() (members []Member) {
	for key, value := range v.Members() {
		members = append(members, Member{key, value})
	}
	return members
}

// Distinct returns an object's members as jsonb has them: the last of each key, shorter keys first.
func (v Value) Distinct() []Member { return Distinct(v.Written()) }

// Distinct is Value.Distinct for members from anywhere. It reuses the slice.
func Distinct(members []Member) []Member {
	slices.Reverse(members)
	slices.SortStableFunc(members, func(a, b Member) int {
		return cmp.Or(cmp.Compare(len(a.Key), len(b.Key)), strings.Compare(a.Key, b.Key))
	})
	return slices.CompactFunc(members, func(a, b Member) bool { return a.Key == b.Key })
}

// The first byte of a key, in PostgreSQL's order of jsonb values.
const (
	emptyDocumentTag byte = iota // an empty array comes before every scalar, but only at the top
	nullTag
	stringTag
	negativeTag
	zeroTag
	positiveTag
	falseTag
	trueTag
	arrayTag
	objectTag
	invalidTag
)

// AppendKey writes bytes that are equal, and ordered, as PostgreSQL's jsonb values are under the C
// collation. Text that is not JSON comes last, and equals only itself.
func AppendKey(dst []byte, text string) []byte {
	v, ok := Parse(text)
	switch {
	case !ok:
		return append(append(dst, invalidTag), text...)
	case v.Kind() == Array && strings.TrimSpace(string(v[1:])) == "]":
		return append(dst, emptyDocumentTag)
	}
	return v.appendKey(dst)
}

func (v Value) appendKey(dst []byte) []byte {
	switch v[0] {
	case 'n':
		return append(dst, nullTag)
	case 'f':
		return append(dst, falseTag)
	case 't':
		return append(dst, trueTag)
	case '"':
		return appendTextKey(append(dst, stringTag), v.Text())
	case '[':
		dst = binary.BigEndian.AppendUint32(append(dst, arrayTag), uint32(v.Len()))
		for element := range v.Elements() {
			dst = element.appendKey(dst)
		}
		return dst
	case '{':
		members := v.Distinct()
		dst = binary.BigEndian.AppendUint32(append(dst, objectTag), uint32(len(members)))
		for _, member := range members {
			dst = member.Value.appendKey(appendTextKey(dst, member.Key))
		}
		return dst
	}
	return appendNumberKey(dst, string(v))
}

// appendTextKey ends the text with two zeros, which come before whatever could continue it.
func appendTextKey(dst []byte, text string) []byte {
	return append(append(dst, strings.ReplaceAll(text, "\x00", "\x00\x01")...), 0, 0)
}

// appendNumberKey writes the sign, the place of the first significant digit, and the significant digits.
func appendNumberKey(dst []byte, number string) []byte {
	number, negative := strings.CutPrefix(number, "-")
	var exponent int64
	if at := strings.IndexAny(number, "eE"); at >= 0 {
		const exponentBits = 62                                         // leaves room to add the place of the point
		exponent, _ = strconv.ParseInt(number[at+1:], 10, exponentBits) // out of range, it is the nearest
		number = number[:at]
	}
	whole, fraction, _ := strings.Cut(number, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return append(dst, zeroTag)
	}
	exponent += int64(len(digits) - len(fraction))

	start := len(dst)
	dst = binary.BigEndian.AppendUint64(append(dst, positiveTag), uint64(exponent)^1<<63)
	dst = append(append(dst, strings.TrimRight(digits, "0")...), 0)
	if negative {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
		dst[start] = negativeTag
	}
	return dst
}

// SameNumber reports whether two JSON numbers are equal, however they are written.
func SameNumber(a, b Value) bool {
	var x, y [32]byte
	return a == b || slices.Equal(appendNumberKey(x[:0], string(a)), appendNumberKey(y[:0], string(b)))
}
