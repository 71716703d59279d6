package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// Codec is the compression of a file's blocks.
type Codec string

// The codecs that can be written. Files in bzip2 can also be read.
const (
	Uncompressed Codec = "null"
	Deflate      Codec = "deflate"
	Snappy       Codec = "snappy"
	Zstandard    Codec = "zstandard"
)

const maxBlockSize = 512 << 20

var errTooLarge = fmt.Errorf("an Avro header or block is larger than %d MiB", maxBlockSize>>20)

var (
	inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}
	deflaters = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, 3) // The level is valid.
		return w
	}}
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlockSize)) })
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) { return zstd.NewWriter(nil) })
)

// decompress writes into the space of dst.
func (c Codec) decompress(dst, src []byte) ([]byte, error) {
	switch c {
	case Uncompressed, "":
		return append(dst[:0], src...), nil
	case Deflate:
		r := inflaters.Get().(io.Reader)
		defer inflaters.Put(r)
		if err := r.(flate.Resetter).Reset(bytes.NewReader(src), nil); err != nil {
			return nil, err
		}
		return readBounded(dst, r)
	case "bzip2":
		return readBounded(dst, bzip2.NewReader(bytes.NewReader(src)))
	case Zstandard:
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(src, dst[:0])
	case Snappy:
		body := src[:max(0, len(src)-4)]
		// Snappy expands at most 32 times.
		if size, err := snappy.DecodedLen(body); err != nil || size > min(maxBlockSize, 32*len(body)) {
			return nil, errors.New("a snappy block has an impossible length")
		}
		data, err := snappy.Decode(dst[:cap(dst)], body)
		if err == nil && crc32.ChecksumIEEE(data) != binary.BigEndian.Uint32(src[len(body):]) {
			err = errors.New("a snappy block has the wrong checksum")
		}
		return data, err
	}
	return nil, fmt.Errorf("the Avro codec %q is not supported", string(c))
}

func readBounded(dst []byte, r io.Reader) ([]byte, error) {
	buffer := bytes.NewBuffer(dst[:0])
	n, err := buffer.ReadFrom(io.LimitReader(r, maxBlockSize+1))
	if n > maxBlockSize {
		return nil, errTooLarge
	}
	return buffer.Bytes(), err
}

// compress writes into the space of dst.
func (c Codec) compress(dst, src []byte) ([]byte, error) {
	switch c {
	case Uncompressed:
		return append(dst[:0], src...), nil
	case Deflate:
		w := deflaters.Get().(*flate.Writer)
		defer deflaters.Put(w)
		buffer := bytes.NewBuffer(dst[:0])
		w.Reset(buffer)
		_, err := w.Write(src)
		err = errors.Join(err, w.Close())
		return buffer.Bytes(), err
	case Zstandard:
		encoder, err := zstdEncoder()
		if err != nil {
			return nil, err
		}
		return encoder.EncodeAll(src, dst[:0]), nil
	case Snappy:
		return binary.BigEndian.AppendUint32(snappy.Encode(dst[:cap(dst)], src), crc32.ChecksumIEEE(src)), nil
	}
	return nil, fmt.Errorf("the Avro codec %q cannot be written", string(c))
}
