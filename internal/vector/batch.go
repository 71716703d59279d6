package vector

// DefaultBatchSize is how many rows an operator aims to pass at a time.
const DefaultBatchSize = 2048

// Batch is some rows, as one vector of Len rows per column. It may have rows but no columns.
type Batch struct {
	Len     int
	Columns []*Vector
}

// NewBatch returns an empty batch of flat vectors.
func NewBatch(types []*Type) *Batch {
	b := &Batch{Columns: make([]*Vector, len(types))}
	for i, t := range types {
		b.Columns[i] = New(t)
	}
	return b
}

// Reset empties a batch that owns its vectors.
func (b *Batch) Reset() {
	b.Len = 0
	for _, column := range b.Columns {
		column.Reset(column.Type)
	}
}

// Gather makes b, which owns its vectors or is the zero Batch, the given rows of src.
func (b *Batch) Gather(src *Batch, rows []int32) {
	for len(b.Columns) < len(src.Columns) {
		b.Columns = append(b.Columns, new(Vector))
	}
	b.Len, b.Columns = len(rows), b.Columns[:len(src.Columns)]
	for i, column := range b.Columns {
		column.Gather(src.Columns[i], rows)
	}
}

// Append copies every row of src to the end of b.
func (b *Batch) Append(src *Batch) { b.AppendRows(src, Identity(src.Len)) }

// AppendRows copies the given rows of src to the end of b.
func (b *Batch) AppendRows(src *Batch, rows []int32) {
	b.Len += len(rows)
	for i, column := range b.Columns {
		column.AppendRows(src.Columns[i], rows)
	}
}

// AppendValues adds one row, a value per column.
func (b *Batch) AppendValues(row ...Value) {
	b.Len++
	for i, column := range b.Columns {
		column.AppendValue(row[i])
	}
}

// Slice returns a read-only view of rows [from, to).
func (b *Batch) Slice(from, to int) *Batch {
	view := &Batch{Len: to - from, Columns: make([]*Vector, len(b.Columns))}
	for i, column := range b.Columns {
		view.Columns[i] = column.Slice(from, to)
	}
	return view
}

// Clone returns a flat copy of b that borrows nothing.
func (b *Batch) Clone() *Batch {
	clone := &Batch{Len: b.Len, Columns: make([]*Vector, len(b.Columns))}
	for i, column := range b.Columns {
		clone.Columns[i] = column.Clone()
	}
	return clone
}

// MemorySize returns the bytes that b's own buffers occupy.
func (b *Batch) MemorySize() int64 {
	var size int64
	for _, column := range b.Columns {
		size += column.MemorySize()
	}
	return size
}
