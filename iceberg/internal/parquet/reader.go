package parquet

import (
	"fmt"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// Reader reads one column for one goroutine. The zero Reader is ready for Reset, and keeps its
// buffers from one Reset to the next.
type Reader struct {
	projection *Projection
	flat       flatReader
	nested     *assembler // nil for a flat column
	leaves     []*leafReader
	whole      vector.Vector
	picked     vector.Vector
}

// Reset starts on a column that fetch was planned with.
func (r *Reader) Reset(fetch *Fetch, p *Projection) {
	r.releaseNested()
	r.projection = p
	if p.IsFlat() {
		r.flat.reset(fetch, p.read)
		r.leaves = append(r.leaves, &r.flat.leafReader)
	} else {
		r.nested = newAssembler(p, fetch, &r.leaves)
	}
}

// Read returns rows [from, from+n) of the row group or, unless rows is nil, only those at the
// ascending offsets rows, of which there is at least one. Each call must begin after the rows of
// the one before. The vector is borrowed until the next call. Dictionary-encoded values of any
// type come in dictionary form.
func (r *Reader) Read(from int64, n int, rows []int32) (v *vector.Vector, err error) {
	if r.nested == nil {
		v, err = r.flat.read(from, n, rows)
	} else {
		v, err = r.readNested(from, n, rows)
	}
	return v, r.explain(err)
}

func (r *Reader) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("column %s: %w", r.projection.node.path(), err)
}

func (r *Reader) readNested(from int64, n int, rows []int32) (*vector.Vector, error) {
	if rows != nil {
		from, n = from+int64(rows[0]), int(rows[len(rows)-1]-rows[0])+1
	}
	r.whole.Reset(r.projection.Type)
	if err := r.nested.read(&r.whole, from, n); err != nil {
		return nil, err
	}
	if r.whole.Len != n {
		return nil, errBadLevels
	}
	if rows == nil || len(rows) == n {
		return &r.whole, nil
	}
	shifted := vector.Sized(r.flat.partRows, len(rows))
	for i, row := range rows {
		shifted[i] = row - rows[0]
	}
	r.flat.partRows = shifted
	r.picked.Gather(&r.whole, shifted)
	return &r.picked, nil
}

// Dictionary returns every value of the column in the row group, and the id under which Read will
// refer to them, if the file promises that no page holds others. Call it before the first Read.
func (r *Reader) Dictionary() (*vector.Vector, uint64, error) {
	if r.nested != nil || !r.flat.stream.chunk.allDictionary {
		return nil, 0, nil
	}
	if found, err := r.flat.readDictionary(); !found {
		return nil, 0, r.explain(err)
	}
	return &r.flat.dict, r.flat.dictID, nil
}

// PageEnd returns the end of the page that was last read from. A batch that stops there is not copied.
func (r *Reader) PageEnd() int64 {
	if r.nested != nil {
		return 0
	}
	return r.flat.pageEnd
}

func (r *Reader) releaseNested() {
	if r.nested != nil {
		for _, leaf := range r.leaves {
			leaf.release()
		}
	}
	r.nested, r.leaves = nil, r.leaves[:0]
}

// Close returns the reader's buffers to their pool.
func (r *Reader) Close() {
	r.releaseNested()
	r.flat.release()
}
