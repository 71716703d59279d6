package vector

import "context"

// Extend is Append for a vector that will grow large: it copies flat numbers in bulk, and doubles
// its buffers where append would add a quarter.
func (v *Vector) Extend(src *Vector) {
	v.Reserve(src.Len)
	layout := v.Type.Layout()
	if src.Form != Flat || layout > FloatLayout || src.IsWide() || v.IsWide() {
		v.Append(src)
		return
	}
	v.extendNulls(src)
	v.Len += src.Len
	switch layout {
	case BoolLayout:
		v.Bools = append(v.Bools, src.Bools...)
	case IntLayout:
		v.Ints = append(v.Ints, src.Ints...)
	default:
		v.Floats = append(v.Floats, src.Floats...)
	}
}

func (v *Vector) extendNulls(src *Vector) {
	if src.HasNulls() {
		v.Nulls = append(v.EnsureNulls(), src.Nulls...)
	} else if v.HasNulls() {
		v.Nulls = appendRepeated(v.Nulls, false, src.Len)
	}
}

// Reserve makes room in the flat vector v for n more rows like those that it has.
func (v *Vector) Reserve(n int) {
	switch v.Type.Layout() {
	case BoolLayout:
		v.Bools = doubled(v.Bools, n)
	case IntLayout:
		v.Ints = doubled(v.Ints, n)
	case FloatLayout:
		v.Floats = doubled(v.Floats, n)
	case BytesLayout:
		v.Spans = doubled(v.Spans, n)
		v.Data = doubled(v.Data, min(len(v.Data)/max(v.Len, 1)*n, len(v.Data)))
	}
}

// Expand makes room in the flat vector v for factor times the rows and the contents that it has.
func (v *Vector) Expand(factor float64) {
	v.Nulls, v.Bools = expanded(v.Nulls, factor), expanded(v.Bools, factor)
	v.Ints, v.High = expanded(v.Ints, factor), expanded(v.High, factor)
	v.Floats, v.Periods = expanded(v.Floats, factor), expanded(v.Periods, factor)
	v.Spans, v.Data = expanded(v.Spans, factor), expanded(v.Data, factor)
	for _, child := range v.Children {
		child.Expand(factor)
	}
}

func expanded[T any](s []T, factor float64) []T {
	if wanted := int(factor * float64(len(s))); wanted > cap(s) {
		return append(make([]T, 0, wanted), s...)
	}
	return s
}

func doubled[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(make([]T, 0, max(len(s)+n, 2*cap(s))), s...)
}

// Extend is Append for a batch that will grow large.
func (b *Batch) Extend(src *Batch) {
	b.Len += src.Len
	for i, column := range b.Columns {
		column.Extend(src.Columns[i])
	}
}

// Concat returns the rows of flat vectors that own their bytes as one vector without spare room.
func Concat(ctx context.Context, t *Type, parts []*Vector) (*Vector, error) {
	v := New(t)
	rows, bytes := 0, 0
	for _, part := range parts {
		rows += part.Len
		bytes += len(part.Data)
	}
	checkSpanLimit(bytes)
	v.Reserve(rows)
	v.Data = make([]byte, 0, bytes)
	for _, part := range parts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if t.Layout() == BytesLayout {
			v.extendBytes(part)
		} else {
			v.Extend(part)
		}
	}
	return v, nil
}

// Compact is Clone without spare room. It is quick for a vector that was filled by appending.
func (v *Vector) Compact() *Vector {
	compact := New(v.Type)
	if v.Form == Flat && v.Type.Layout() == BytesLayout && !v.borrowsData {
		compact.Reserve(v.Len)
		compact.extendBytes(v)
	} else {
		compact.Extend(v)
	}
	return compact
}

// Compact is Clone without spare room.
func (b *Batch) Compact() *Batch {
	compact := &Batch{Len: b.Len, Columns: make([]*Vector, len(b.Columns))}
	for i, column := range b.Columns {
		compact.Columns[i] = column.Compact()
	}
	return compact
}

// extendBytes copies all of src's Data, whether or not its rows refer to it.
func (v *Vector) extendBytes(src *Vector) {
	v.extendNulls(src)
	base := uint32(len(v.Data))
	for _, span := range src.Spans {
		v.Spans = append(v.Spans, Span{base + span.Start, span.Len})
	}
	v.Data = append(v.Data, src.Data...)
	v.Len += src.Len
}

// ContentSize returns the bytes that the rows of a flat vector occupy, without spare room.
func (v *Vector) ContentSize() int64 {
	size := int64(len(v.Nulls) + len(v.Bools) + len(v.Data) + 16*len(v.Periods) +
		8*(len(v.Ints)+len(v.High)+len(v.Floats)+len(v.Spans)))
	for _, child := range v.Children {
		size += child.ContentSize()
	}
	return size
}

// ContentSize returns the bytes that the rows of a flat batch occupy, without spare room.
func (b *Batch) ContentSize() int64 {
	var size int64
	for _, column := range b.Columns {
		size += column.ContentSize()
	}
	return size
}
