package function

import (
	"strings"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// About what each element of a document takes while it is a vector.Value, and while it is only listed.
const (
	perParsedValue = 320
	perListedValue = 96
)

// admitElements is called before each element of a JSON text or an array literal gets so many bytes of its own.
func (r *row) admitElements(text string, perElement int64) error {
	if len(text) < 1<<10 {
		return nil
	}
	return r.meter.admit(int64(len(text))+perElement*int64(strings.Count(text, ",")), 1)
}

// reserveJSON is called before row i of v is written to the result as JSON.
func (r *row) reserveJSON(v *vector.Vector, i int) error {
	if v.Type.Layout() < vector.BytesLayout {
		return nil
	}
	weight := v.Weight(i, i+1)
	if weight > vector.BatchBytes {
		stored, at := v.Locate(i)
		weight += escapeBytes(stored, at, at+1)
	}
	return r.reserve(int(weight) + len(`""`))
}

// escapeBytes returns what escaping adds, at most, to the strings in rows [from, to) of a flat vector.
func escapeBytes(v *vector.Vector, from, to int) (added int64) {
	for i := from; i < to && v.Type.Layout() >= vector.BytesLayout; i++ {
		first, end := i, i+1
		switch v.Type.Layout() {
		case vector.ListLayout:
			first, end = int(v.Spans[i].Start), int(v.Spans[i].Start+v.Spans[i].Len)
		case vector.BytesLayout:
			for _, c := range v.Bytes(i) {
				added += oneIf(c == '"' || c == '\\') + 5*oneIf(c < ' ')
			}
		}
		for _, child := range v.Children {
			added += escapeBytes(child, first, end)
		}
	}
	return added
}
