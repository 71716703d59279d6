package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const (
	blockSize       = 1 << 18
	remoteReadAhead = 8 << 20
	longestRecord   = 64 << 20
	largestWindow   = 128 << 20 // of zstd
)

// stream is the text of a file, decompressed and in UTF-8, from which whole records are taken.
type stream struct {
	input
	file    *blobio.File
	text    io.Reader
	release func()
	carry   []byte // read, but not yet part of a whole record
	atEnd   bool
	line    int // where carry begins
}

func openStream(ctx context.Context, store *blobio.Store, in input, charset encoding.Encoding) (*stream, error) {
	file, err := store.Open(ctx, in.location, in.size)
	if err != nil {
		return nil, err
	}
	s := &stream{input: in, file: file, line: 1, release: func() {}}
	size := int64(blockSize)
	if file.Remote() {
		size = remoteReadAhead
	}
	if err := s.decode(bufio.NewReaderSize(file.Reader(ctx), int(min(file.Size(), size))), charset); err != nil {
		s.close()
		return nil, s.explain(err)
	}
	return s, nil
}

// decode goes by the first bytes, since names are often wrong about compression and never tell the encoding.
func (s *stream) decode(raw *bufio.Reader, charset encoding.Encoding) error {
	start, err := raw.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	s.text, err = raw, nil
	switch magic := string(start); {
	case magic == "PAR1" || magic == "PK\x03\x04":
		return errors.New("it is a Parquet, Excel or zip file, not text")
	case strings.HasPrefix(magic, "\x1f\x8b"):
		s.text, err = gzip.NewReader(raw)
	case magic == "\x28\xb5\x2f\xfd":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(raw, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow)); err == nil {
			s.text, s.release = decoder, decoder.Close
		}
	}
	if err != nil {
		return err
	}
	marked := bufio.NewReader(s.text)
	start, err = marked.Peek(4)
	if s.text = marked; err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if mark := "\xef\xbb\xbf"; bytes.HasPrefix(start, []byte(mark)) {
		_, err = marked.Discard(len(mark))
		return err
	}
	s.text = transform.NewReader(marked, decoderFor(string(start), charset))
	return nil
}

func (s *stream) close() {
	s.release()
	s.file.Close()
}

// explain makes an error name the file, unless it comes from storage, which has.
func (s *stream) explain(err error) error {
	if sqlerr.CodeOf(err) != "" || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return sqlerr.New(sqlerr.BadFileFormat, "%s cannot be read: %w", s.input, err)
}

// fill reads until carry has size bytes, or the file has ended.
func (s *stream) fill(size int) error {
	s.carry = slices.Grow(s.carry, max(size-len(s.carry), 0))
	for len(s.carry) < size && !s.atEnd {
		n, err := s.text.Read(s.carry[len(s.carry):size])
		if s.carry, s.atEnd = s.carry[:len(s.carry)+n], errors.Is(err, io.EOF); err != nil && !s.atEnd {
			return s.explain(err)
		}
	}
	return nil
}

// splitter finds the whole records at the start of c.data, and returns how many bytes they take.
type splitter func(c *chunk, atEnd bool) (int, error)

// next fills c with at least one record, and reports false at the end of the file.
func (s *stream) next(c *chunk, split splitter) (bool, error) {
	for size := blockSize; ; {
		if err := s.fill(size); err != nil {
			return false, err
		}
		spare := c.data[:0]
		*c = chunk{input: s.input, data: s.carry, firstLine: s.line, cells: c.cells[:0], records: c.records[:0]}
		used, err := split(c, s.atEnd)
		if c.data = c.data[:used]; err != nil {
			return false, cmp.Or(c.checkEncoding(), err)
		}
		s.line = c.lineAt(used)
		s.carry = append(spare, s.carry[used:]...)
		if len(c.records) > 0 || s.atEnd {
			return len(c.records) > 0, nil
		}
		if used == 0 {
			size *= 2
		}
		if size > longestRecord {
			return false, sqlerr.New(sqlerr.LimitExceeded, "%s, line %d: a record is longer than %d MiB; is a quote or bracket left open?", s.input, s.line, longestRecord>>20)
		}
	}
}

// chunk is some whole records of a file.
type chunk struct {
	input     input
	data      []byte
	firstLine int
	cells     []cell // of CSV: those of all records
	records   []record
}

// record is a range of cells in CSV, and a range of data in JSON.
type record struct {
	from, to uint32
}

func (c *chunk) lineAt(offset int) int {
	before := c.data[:offset]
	if feeds := bytes.Count(before, []byte{'\n'}); feeds > 0 {
		return c.firstLine + feeds
	}
	return c.firstLine + bytes.Count(before, []byte{'\r'})
}

func (c *chunk) errorAt(offset int, code sqlerr.Code, format string, args ...any) error {
	return sqlerr.New(code, "%s, line %d: "+format, append([]any{c.input, c.lineAt(offset)}, args...)...)
}

func (c *chunk) checkEncoding() error {
	if utf8.Valid(c.data) && bytes.IndexByte(c.data[:min(len(c.data), 4)], 0) < 0 {
		return nil
	}
	offset := bytes.IndexFunc(c.data, func(r rune) bool { return r == utf8.RuneError || r == 0 })
	return c.errorAt(offset, sqlerr.InvalidEncoding, "the text is not UTF-8; name its encoding, as in encoding => 'windows-1252', 'windows-1250' or 'utf-16'")
}
