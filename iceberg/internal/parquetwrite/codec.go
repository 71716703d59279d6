package parquetwrite

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Codec compresses pages. It is safe for concurrent use.
type Codec struct {
	id int // as in parquet.thrift
	// compress returns the compressed page, for which it may use scratch.
	compress func(scratch, page []byte) ([]byte, error)
}

// NewCodec returns a codec by its name in write.parquet.compression-codec. Level zero is its default.
func NewCodec(name string, level int) (Codec, error) {
	switch strings.ToLower(name) {
	case "uncompressed", "none":
		return Codec{0, func(scratch, page []byte) ([]byte, error) { return append(scratch[:0], page...), nil }}, nil
	case "snappy":
		return Codec{1, func(scratch, page []byte) ([]byte, error) { return s2.EncodeSnappy(scratch[:cap(scratch)], page), nil }}, nil
	case "gzip":
		if level < 1 || level > gzip.BestCompression {
			level = gzip.DefaultCompression
		}
		return streamCodec(2, func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriterLevel(w, level) }), nil
	case "brotli":
		level = min(max(level, 1), brotli.BestCompression)
		return streamCodec(4, func(w io.Writer) (io.WriteCloser, error) { return brotli.NewWriterLevel(w, level), nil }), nil
	case "zstd":
		encoder, err := zstdEncoders[zstd.EncoderLevelFromZstd(level)]()
		return Codec{6, func(scratch, page []byte) ([]byte, error) { return encoder.EncodeAll(page, scratch[:0]), nil }}, err
	case "lz4", "lz4_raw", "lz4raw": // plain LZ4 is deprecated, because writers disagree on its framing
		return Codec{7, func(scratch, page []byte) ([]byte, error) {
			scratch = vector.Sized(scratch, lz4.CompressBlockBound(len(page)))
			size, err := lz4.CompressBlock(page, scratch, nil)
			return scratch[:size], err
		}}, nil
	}
	return Codec{}, sqlerr.New(sqlerr.InvalidParameterValue,
		"unknown Parquet compression codec %q; use zstd, snappy, gzip, brotli, lz4 or uncompressed", name)
}

func streamCodec(id int, open func(io.Writer) (io.WriteCloser, error)) Codec {
	return Codec{id, func(scratch, page []byte) ([]byte, error) {
		out := bytes.NewBuffer(scratch[:0])
		writer, err := open(out)
		if err != nil {
			return nil, err
		}
		if _, err := writer.Write(page); err != nil {
			return nil, err
		}
		err = writer.Close()
		return out.Bytes(), err
	}}
}

// zstdEncoders are shared, because making one costs more than a small write.
var zstdEncoders = func() (encoders [zstd.SpeedBestCompression + 1]func() (*zstd.Encoder, error)) {
	for level := zstd.SpeedFastest; level <= zstd.SpeedBestCompression; level++ {
		encoders[level] = sync.OnceValues(func() (*zstd.Encoder, error) {
			return zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true),
				zstd.WithAllLitEntropyCompression(true), zstd.WithEncoderCRC(false)) // pages have their own checksums
		})
	}
	return encoders
}()
