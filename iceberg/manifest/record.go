package manifest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg/internal/avro"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// record is a file's record schema, compiled to one step for each field.
type record[T any] []step[T]

type step[T any] struct {
	schema *avro.Schema
	// read decodes a value that is not null. A field without it is skipped.
	read reader[T]
}

type reader[T any] func(d *avro.Decoder, into *T)

// compile asks choose for each field's reader, and checks that the required fields are there.
func compile[T any](s *avro.Schema, byName map[string]int, requiredIDs []int,
	choose func(id int, s *avro.Schema) (reader[T], error)) (record[T], error) {
	var steps record[T]
	var ids []int
	for _, f := range s.Fields {
		id := f.ID
		if known, ok := byName[f.Name]; ok && id == avro.NoID {
			id = known
		}
		next := step[T]{schema: f.Schema}
		if s := f.Schema.NonNull(); s.Type != avro.Null {
			var err error
			if next.read, err = choose(id, s); err != nil {
				return nil, fmt.Errorf("field %q: %w", f.Name, err)
			}
		}
		steps, ids = append(steps, next), append(ids, id)
	}
	for _, id := range requiredIDs {
		if !slices.Contains(ids, id) {
			return nil, fmt.Errorf("the required field %d is missing", id)
		}
	}
	return steps, nil
}

func (r record[T]) read(d *avro.Decoder, into *T) {
	for _, step := range r {
		if s := d.Branch(step.schema); step.read == nil {
			d.Skip(s)
		} else if s.Type != avro.Null {
			step.read(d, into)
		}
	}
}

func expect(s *avro.Schema, types ...avro.Type) error {
	if !slices.Contains(types, s.Type) {
		return fmt.Errorf("it has type %s, not %s", s.Type, types[0])
	}
	return nil
}

func readLong[T any](s *avro.Schema, set func(*T, int64)) (reader[T], error) {
	return func(d *avro.Decoder, into *T) { set(into, d.Long()) }, expect(s, avro.Long, avro.Int)
}

func readBytes[T any](s *avro.Schema, set func(*T, []byte)) (reader[T], error) {
	return func(d *avro.Decoder, into *T) { set(into, d.Bytes()) }, expect(s, avro.Bytes, avro.String)
}

// readArray calls the reader that item returns for each element that is not null.
func readArray[T any](s *avro.Schema, item func(*avro.Schema) (reader[T], error)) (reader[T], error) {
	if err := expect(s, avro.Array); err != nil {
		return nil, err
	}
	read, err := item(s.Items.NonNull())
	return func(d *avro.Decoder, into *T) {
		for n := d.Count(); n > 0; n = d.Count() {
			for ; n > 0 && d.Err() == nil; n-- {
				if d.Branch(s.Items).Type != avro.Null {
					read(d, into)
				}
			}
		}
	}, err
}

// container is an Avro file that is read whole.
type container struct {
	*avro.Reader
	fileSize int64
	// retained is the size of the decompressed blocks, which decoded records point into.
	retained int64
}

func open(ctx context.Context, store *blobio.Store, what, location string) (*container, error) {
	data, err := store.ReadAll(ctx, location)
	if err != nil {
		return nil, err
	}
	if err := avro.Verify(data); err != nil {
		return nil, corrupt(what, location, err)
	}
	r, err := avro.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, corrupt(what, location, err)
	}
	return &container{Reader: r, fileSize: int64(len(data))}, nil
}

func corrupt(what, location string, cause error) error {
	return sqlerr.New(sqlerr.DataCorrupted, "cannot read %s %s: %w", what, blobio.Redact(location), cause)
}

var blockBuffers = sync.Pool{New: func() any { return new([]byte) }}

// each calls read for every record.
func (c *container) each(ctx context.Context, read func(*avro.Decoder)) error {
	buffer := blockBuffers.Get().(*[]byte)
	defer blockBuffers.Put(buffer)
	for ctx.Err() == nil {
		count, data, err := c.Next(*buffer)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		*buffer = data
		if c.retained += int64(len(data)); c.retained > maxDecodedSize {
			return fmt.Errorf("it expands to more than %d MiB", maxDecodedSize>>20)
		}
		d := avro.NewDecoder(bytes.Clone(data))
		for ; count > 0 && d.Err() == nil; count-- {
			read(d)
		}
		if d.Err() != nil {
			return d.Err()
		}
		if len(d.Rest()) > 0 {
			return errors.New("a block is longer than its records")
		}
	}
	return ctx.Err()
}

// maxDecodedSize bounds a manifest or manifest list after decompression.
const maxDecodedSize = 2 << 30
