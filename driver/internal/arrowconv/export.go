package arrowconv

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Export copies a batch into a record whose schema Field made. Its memory is the garbage collector's.
func Export(batch *vector.Batch, schema *arrow.Schema, env *function.Env) (arrow.RecordBatch, error) {
	columns := make([]arrow.Array, len(batch.Columns))
	for i, column := range batch.Columns {
		data, err := export(column.Flat(new(vector.Vector)), schema.Field(i).Type, env)
		if err != nil {
			return nil, err
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(schema, columns, int64(batch.Len)), nil
}

func export(v *vector.Vector, t arrow.DataType, env *function.Env) (arrow.ArrayData, error) {
	buffers := []*memory.Buffer{nil}
	nulls := 0
	if v.HasNulls() {
		buffers[0] = bitmap(v.Nulls, false)
		nulls = v.Len - bitutil.CountSetBits(buffers[0].Bytes(), 0, v.Len)
	}
	var children []arrow.ArrayData
	var err error
	switch v.Type.Layout() {
	case vector.BytesLayout:
		var more []*memory.Buffer
		more, err = exportBytes(v, env)
		buffers = append(buffers, more...)
	case vector.StructLayout:
		children, err = exportAll(v.Children, t.(arrow.NestedType).Fields(), env)
	case vector.ListLayout:
		// A clone's elements lie in row order, without gaps.
		v = v.Clone()
		offsets := make([]int32, v.Len+1)
		for i, span := range v.Spans {
			offsets[i+1] = offsets[i] + int32(span.Len)
		}
		buffers = append(buffers, bufferOf(offsets))
		elements := v.Children
		if v.Type.Kind == vector.Map {
			elements = []*vector.Vector{{Type: vector.StructOf(v.Type.Fields...), Len: v.Children[0].Len, Children: v.Children}}
		}
		children, err = exportAll(elements, t.(arrow.NestedType).Fields(), env)
	default:
		if v.Type.Kind != vector.Null {
			buffers = append(buffers, exportFixedWidth(v))
		}
	}
	if err != nil {
		return nil, err
	}
	return array.NewData(t, v.Len, buffers, children, nulls, 0), nil
}

func exportAll(vectors []*vector.Vector, fields []arrow.Field, env *function.Env) ([]arrow.ArrayData, error) {
	all := make([]arrow.ArrayData, len(vectors))
	for i, v := range vectors {
		var err error
		if all[i], err = export(v, fields[i].Type, env); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func exportFixedWidth(v *vector.Vector) *memory.Buffer {
	switch v.Type.Kind {
	case vector.Boolean:
		return bitmap(v.Bools, true)
	case vector.Integer, vector.Date:
		return bufferOf(converted[int32](nil, v.Ints))
	case vector.Float:
		return bufferOf(converted[float32](nil, v.Floats))
	case vector.Double:
		return bufferOf(converted[float64](nil, v.Floats))
	case vector.Decimal:
		values := make([]decimal128.Num, v.Len)
		for i := range values {
			values[i] = decimal128.New(v.Int128(i).Hi, v.Int128(i).Lo)
		}
		return bufferOf(values)
	case vector.Interval:
		values := make([]arrow.MonthDayNanoInterval, v.Len)
		for i, period := range v.Periods {
			values[i] = arrow.MonthDayNanoInterval{Months: period.Months, Days: period.Days, Nanoseconds: period.Micros * 1000}
		}
		return bufferOf(values)
	}
	return bufferOf(converted[int64](nil, v.Ints))
}

func exportBytes(v *vector.Vector, env *function.Env) ([]*memory.Buffer, error) {
	if v.Type.Kind == vector.UUID || v.Type.Kind == vector.Fixed {
		width := v.Type.Length
		if v.Type.Kind == vector.UUID {
			width = uuidBytes
		}
		data := make([]byte, v.Len*width)
		for i := range v.Len {
			copy(data[i*width:(i+1)*width], v.Bytes(i))
		}
		return []*memory.Buffer{memory.NewBufferBytes(data)}, nil
	}
	size := 0
	for _, span := range v.Spans {
		size += int(span.Len)
	}
	offsets, data := make([]int32, v.Len+1), make([]byte, 0, size)
	for i := range v.Len {
		var err error
		switch {
		case v.IsNull(i):
		case v.Type.Kind == vector.Variant:
			data, err = function.AppendJSON(data, v, i, env)
		default:
			data = append(data, v.Bytes(i)...)
		}
		if len(data) > math.MaxInt32 {
			err = sqlerr.New(sqlerr.LimitExceeded, "a batch of strings exceeds Arrow's 2 GiB; read these rows through database/sql")
		}
		if err != nil {
			return nil, err
		}
		offsets[i+1] = int32(len(data))
	}
	return []*memory.Buffer{bufferOf(offsets), memory.NewBufferBytes(data)}, nil
}

// bitmap sets the bits of the values that equal set.
func bitmap(values []bool, set bool) *memory.Buffer {
	bits := make([]byte, bitutil.BytesForBits(int64(len(values))))
	for i, value := range values {
		if value == set {
			bitutil.SetBit(bits, i)
		}
	}
	return memory.NewBufferBytes(bits)
}

func bufferOf[T arrow.FixedWidthType](values []T) *memory.Buffer {
	return memory.NewBufferBytes(arrow.GetBytes(values))
}

type number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~float32 | ~float64
}

func converted[To, From number](dst []To, src []From) []To {
	dst = vector.Sized(dst, len(src))
	for i, value := range src {
		dst[i] = To(value)
	}
	return dst
}
