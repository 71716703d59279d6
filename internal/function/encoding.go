package function

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func encodingFunctions() []scalarEntry {
	return []scalarEntry{
		define("md5", "The MD5 digest in hexadecimal.", digest(md5.New)...),
		define("sha1 sha", "The SHA-1 digest in hexadecimal.", digest(sha1.New)...),
		define("sha256", "The SHA-256 digest in hexadecimal.", digest(sha256.New)...),
		define("sha512", "The SHA-512 digest in hexadecimal.", digest(sha512.New)...),
		define("crc32", "The CRC-32 checksum.", bytesForms("bigint", func(r *row) error { return r.setInt(int64(crc32.ChecksumIEEE(r.bytes(0)))) })...),
		define("hash", "A hash of any values, which may change between releases.", form{"any... -> bigint", total | takesNulls, perRow(hashArguments)}),
		define("hex", "In upper-case hexadecimal.", append(bytesForms("text", upperHex), form{"bigint -> text", total, perRow(upperHex)})...),
		define("to_hex", "In lower-case hexadecimal.",
			form{"integer -> text", total, perRow(lowerHex)}, form{"bigint -> text", total, perRow(lowerHex)}, form{"binary -> text", total, perRow(lowerHex)}),
		define("bin to_bin", "In base two.", form{"bigint -> text", total, perRow(func(r *row) error {
			return r.setData(strconv.AppendUint(r.out.Data, uint64(r.int(0)), 2))
		})}),
		define("unhex from_hex", "The bytes that hexadecimal text stands for.",
			form{"text -> binary", fallible, perRow(func(r *row) error { return decodeAs(r, "hex") })}),
		define("to_base64 base64", "In base64.", bytesForms("text", func(r *row) error {
			if err := r.reserve(base64.StdEncoding.EncodedLen(len(r.text(0)))); err != nil {
				return err
			}
			return r.setData(base64.StdEncoding.AppendEncode(r.out.Data, r.bytes(0)))
		})...),
		define("from_base64 unbase64", "The bytes that base64 text stands for.",
			form{"text -> binary", fallible, perRow(func(r *row) error { return decodeAs(r, "base64") })}),
		define("encode", "Bytes as text in the format `hex`, `base64` (in lines of 76 characters) or `escape`; without a format, the bytes of text.",
			form{"binary, text -> text", fallible, perRow(func(r *row) error { return encodeAs(r, r.text(1)) })},
			form{"text -> binary", total, perRow(firstArgument)}),
		define("decode", "Undoes `encode`.",
			form{"text, text -> binary", fallible, perRow(func(r *row) error { return decodeAs(r, r.text(1)) })},
			form{"binary -> text", fallible, perRow(convertUTF8)}),
		define("convert_to to_utf8", "The bytes of text; the only encoding is UTF8.", form{"text, text? -> binary", fallible, perRow(convertUTF8)}),
		define("convert_from from_utf8", "The text that bytes of UTF8 stand for.", form{"binary, text? -> text", fallible, perRow(convertUTF8)}),
		define("get_byte", "The byte at an offset, counted from 0.", form{"binary, bigint -> integer", fallible, perRow(getByte)}),
		define("url_encode", "Escaped for a URL.", mapPieces(func(dst []byte, s string) []byte {
			return append(dst, strings.ReplaceAll(url.QueryEscape(s), "+", "%20")...)
		})),
		define("url_decode", "Undoes `url_encode`.", form{"text -> text", fallible, perRow(urlDecode)}),
		define("uuid gen_random_uuid uuidv4 uuid_generate_v4", "A random UUID.", newUUID(uuid.NewRandom)),
		define("uuidv7", "A UUID that sorts by the time of its making.", newUUID(uuid.NewV7)),
	}
}

func digest(newHash func() hash.Hash) []form {
	return bytesForms("text", func(r *row) error {
		h := state[hash.Hash](r)
		if *h == nil {
			*h = newHash()
		}
		(*h).Reset()
		(*h).Write(r.bytes(0))
		r.buffer = (*h).Sum(r.buffer[:0])
		return r.setData(hex.AppendEncode(r.out.Data, r.buffer))
	})
}

// mix scrambles n so that each of its bits affects every bit of the result. It is one-to-one.
func mix(n uint64) uint64 {
	n = (n ^ n>>30) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>27) * 0x94d049bb133111eb
	return n ^ n>>31
}

func mixWide(x vector.Int128) uint64 { return mix(x.Lo + 1 + mix(uint64(x.Hi-int64(x.Lo)>>63))) }

// hashRow gives values that SQL holds equal the same hash.
func hashRow(v *vector.Vector, i int) uint64 {
	if v.IsNull(i) {
		return 0
	}
	v, i = v.Locate(i)
	switch v.Type.Layout() {
	case vector.BoolLayout:
		return mix(uint64(oneIf(v.Bools[i]) + 1))
	case vector.IntLayout:
		return mixWide(v.Int128(i))
	case vector.FloatLayout:
		if math.IsNaN(v.Floats[i]) {
			return mix(math.MaxUint64)
		}
		return mix(math.Float64bits(v.Floats[i]+0) + 1) // adding zero turns -0 into +0
	case vector.PeriodLayout:
		return mixWide(v.Periods[i].Length())
	case vector.BytesLayout:
		return xxh3.Hash(v.Bytes(i))
	}
	span, sum := vector.Span{Start: uint32(i), Len: 1}, uint64(1)
	if v.Type.Layout() == vector.ListLayout {
		span = v.Spans[i]
	}
	for e := range span.Len {
		for _, child := range v.Children {
			sum = mix(sum) + hashRow(child, int(span.Start+e))
		}
	}
	return mix(sum)
}

func hashArguments(r *row) error {
	var sum uint64
	for k := range r.args {
		sum = mix(sum) + hashRow(r.at(k))
	}
	return r.setInt(int64(sum))
}

func lowerHex(r *row) error {
	switch r.kind(0) {
	case vector.Integer:
		return r.setData(strconv.AppendUint(r.out.Data, uint64(uint32(r.int(0))), 16))
	case vector.BigInt:
		return r.setData(strconv.AppendUint(r.out.Data, uint64(r.int(0)), 16))
	}
	return encodeAs(r, "hex")
}

func upperHex(r *row) error {
	start := len(r.out.Data)
	err := lowerHex(r)
	for i, c := range r.out.Data[start:] {
		r.out.Data[start+i] = c - byte(oneIf(c >= 'a'))*('a'-'A')
	}
	return err
}

func (r *row) unknownFormat(format string) error {
	return r.invalid("the format must be hex, base64 or escape, not %s", excerpt(format))
}

func encodeAs(r *row, format string) error {
	most := 2 * len(r.text(0))
	if strings.EqualFold(format, "escape") {
		most *= 2
	}
	if err := r.reserve(most); err != nil {
		return err
	}
	switch strings.ToLower(format) {
	case "hex":
		return r.setData(hex.AppendEncode(r.out.Data, r.bytes(0)))
	case "base64":
		const bytesPerLine = 57
		for line := range slices.Chunk(r.bytes(0), bytesPerLine) {
			r.out.Data = base64.StdEncoding.AppendEncode(r.out.Data, line)
			if len(line) == bytesPerLine {
				r.out.Data = append(r.out.Data, '\n')
			}
		}
		return nil
	case "escape":
		for _, c := range r.bytes(0) {
			switch {
			case c == '\\':
				r.out.Data = append(r.out.Data, `\\`...)
			case c == 0 || c >= utf8.RuneSelf:
				r.out.Data = append(r.out.Data, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
			default:
				r.out.Data = append(r.out.Data, c)
			}
		}
		return nil
	}
	return r.unknownFormat(format)
}

func decodeAs(r *row, format string) (err error) {
	if err := r.reserve(len(r.text(0))); err != nil {
		return err
	}
	switch strings.ToLower(format) {
	case "hex":
		r.out.Data, err = appendFromHex(r.out.Data, r.text(0))
	case "base64":
		r.out.Data, err = base64.StdEncoding.AppendDecode(r.out.Data, r.bytes(0))
	case "escape":
		r.out.Data, err = appendUnescaped(r.out.Data, r.text(0))
	default:
		return r.unknownFormat(format)
	}
	if err != nil {
		return r.invalid("%s is not valid %s", excerpt(r.text(0)), format)
	}
	return nil
}

// appendFromHex allows white space between pairs of digits.
func appendFromHex(dst []byte, text string) (_ []byte, err error) {
	for pairs := range strings.FieldsSeq(text) {
		dst, err = hex.AppendDecode(dst, []byte(pairs))
		if err != nil {
			break
		}
	}
	return dst, err
}

func appendUnescaped(dst []byte, s string) ([]byte, error) {
	for {
		before, after, found := strings.Cut(s, `\`)
		if dst = append(dst, before...); !found {
			return dst, nil
		}
		if strings.HasPrefix(after, `\`) {
			dst, s = append(dst, '\\'), after[1:]
			continue
		}
		c, err := strconv.ParseUint(after[:min(len(after), 3)], 8, 8)
		if err != nil || len(after) < 3 {
			return dst, errMalformed
		}
		dst, s = append(dst, byte(c)), after[3:]
	}
}

func convertUTF8(r *row) error {
	if name := r.textOr(1, "utf8"); !strings.EqualFold(name, "utf8") && !strings.EqualFold(name, "utf-8") {
		return sqlerr.New(sqlerr.FeatureNotSupported, "the encoding %s is not supported; the only one is UTF8", excerpt(name))
	}
	return r.setUTF8(r.text(0))
}

func getByte(r *row) error {
	if data := r.text(0); r.int(1) >= 0 && r.int(1) < int64(len(data)) {
		return r.setInt(int64(data[r.int(1)]))
	}
	return r.invalid("offset %d is outside a value of %d bytes", r.int(1), len(r.text(0)))
}

func urlDecode(r *row) error {
	decoded, err := url.PathUnescape(r.text(0))
	if err != nil {
		return r.invalid("%s has a malformed escape", excerpt(r.text(0)))
	}
	return r.setUTF8(decoded)
}

func newUUID(generate func() (uuid.UUID, error)) form {
	return form{"-> uuid", total | volatile, perRow(func(r *row) error {
		id, err := generate()
		return cmp.Or(err, r.setData(append(r.out.Data, id[:]...)))
	})}
}
