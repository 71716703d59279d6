package driver

import (
	"database/sql/driver"
	"time"
	"unsafe"

	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// boxer turns the cells of vectors into the Go values of database/sql.
//
// Converting a value to an interface allocates, and for wide results that would cost more than the
// query. So values are placed side by side in small slabs that are never written to again, and each
// interface points into its slab. A value that the caller keeps holds on to one slab at most.
type boxer struct {
	env     *function.Env
	ints    slab[int64]
	floats  slab[float64]
	times   slab[time.Time]
	strings slab[string]
	text    slab[byte]
	bytes   []byte // the row's []byte values, which database/sql copies or lends until the next row
	scratch []byte
}

func (b *boxer) boxRow(batch *vector.Batch, row int, dest []driver.Value) (err error) {
	defer sqlerr.Recover(&err)
	b.bytes = b.bytes[:0]
	for i, column := range batch.Columns {
		if column.IsNull(row) {
			dest[i] = nil
			continue
		}
		v, at := column.Locate(row)
		switch column.Type.Kind {
		case vector.Boolean:
			dest[i] = v.Bools[at]
		case vector.Integer, vector.BigInt:
			dest[i] = b.ints.box(v.Ints[at])
		case vector.Float, vector.Double:
			dest[i] = b.floats.box(v.Floats[at])
		case vector.String:
			dest[i] = b.boxText(v.Bytes(at))
		case vector.Date, vector.Timestamp, vector.TimestampTZ, vector.TimestampNS, vector.TimestampTZNS:
			dest[i] = b.times.box(b.toTime(column.Type.Kind, v.Ints[at]))
		case vector.Time:
			b.scratch = function.AppendTime(b.scratch[:0], v.Ints[at])
			dest[i] = b.boxText(b.scratch)
		case vector.Decimal, vector.UUID, vector.Interval:
			b.scratch = function.AppendText(b.scratch[:0], column, row, b.env)
			dest[i] = b.boxText(b.scratch)
		case vector.Variant, vector.Struct, vector.List, vector.Map:
			if b.scratch, err = function.AppendJSON(b.scratch[:0], column, row, b.env); err != nil {
				return err
			}
			dest[i] = b.lend(b.scratch)
		default:
			dest[i] = b.lend(v.Bytes(at))
		}
	}
	return nil
}

func (b *boxer) toTime(kind vector.Kind, n int64) time.Time {
	const secondsPerDay = 86_400
	switch kind {
	case vector.Date:
		return time.Unix(n*secondsPerDay, 0).UTC()
	case vector.Timestamp:
		return time.UnixMicro(n).UTC()
	case vector.TimestampTZ:
		return time.UnixMicro(n).In(b.env.Location)
	case vector.TimestampNS:
		return time.Unix(0, n).UTC()
	}
	return time.Unix(0, n).In(b.env.Location)
}

func (b *boxer) boxText(text []byte) any {
	if len(text) == 0 {
		return ""
	}
	kept := b.text.take(len(text), 2048)
	copy(kept, text)
	return b.strings.box(unsafe.String(&kept[0], len(kept)))
}

// lend copies value, so that a caller who writes to it cannot reach the engine's buffers.
func (b *boxer) lend(value []byte) []byte {
	if len(value) == 0 {
		return []byte{} // nil would read as NULL
	}
	start := len(b.bytes)
	b.bytes = append(b.bytes, value...)
	return b.bytes[start:len(b.bytes):len(b.bytes)]
}

type slab[T any] struct {
	free []T
	size int
	zero any // a boxed T, for its type word
}

// take returns n unused elements. Slabs start small, since most results are.
func (s *slab[T]) take(n, largest int) []T {
	if len(s.free) < n {
		s.size = min(max(2*s.size, largest/16), largest)
		s.free = make([]T, max(s.size, n))
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

// box is any(value) for a T that is not a pointer. The runtime's interface is a type and an address.
func (s *slab[T]) box(value T) any {
	place := &s.take(1, 128)[0]
	*place = value
	if s.zero == nil {
		s.zero = *new(T)
	}
	boxed := s.zero
	(*[2]unsafe.Pointer)(unsafe.Pointer(&boxed))[1] = unsafe.Pointer(place)
	return boxed
}
