package parquet

import "github.com/icebergsql/icebergsql/internal/vector"

const (
	// longEntry is the mean length from which the rows of a dictionary's entry share one copy of it.
	longEntry = 256
	// perEntry is the bytes of a value's slot and levels.
	perEntry = 12
)

// joiner appends the values of several pages to one flat vector, and charges what that grows to.
type joiner struct {
	copies map[int32]vector.Span // by code: where the vector has a long entry
	blank  vector.Vector
	size   int64 // of the vector
}

// start is called when the vector is empty.
func (j *joiner) start() {
	clear(j.copies)
	j.size = 0
}

func (j *joiner) append(s *stream, out, part *vector.Vector) error {
	j.size += perEntry * int64(part.Len)
	weight := part.Weight(0, part.Len)
	if part.Form != vector.Dictionary || weight <= longEntry*int64(part.Len) {
		if err := j.grow(s, weight); err != nil {
			return err
		}
		out.Append(part)
		return nil
	}
	first := out.Len
	j.blank.Resize(part.Type, part.Len)
	j.blank.Nulls = append(j.blank.Nulls, part.Nulls...)
	out.Append(&j.blank)
	if j.copies == nil {
		j.copies = map[int32]vector.Span{}
	}
	for i, code := range part.Codes {
		if part.IsNull(i) {
			continue
		}
		if _, copied := j.copies[code]; !copied {
			entry := part.Dict.Bytes(int(code))
			if err := j.grow(s, int64(len(entry))); err != nil {
				return err
			}
			out.SetBytes(first+i, entry)
			j.copies[code] = out.Spans[first+i]
		}
		out.Spans[first+i] = j.copies[code]
	}
	return nil
}

func (j *joiner) grow(s *stream, bytes int64) error {
	const whileGrowing = 2
	j.size += bytes
	return s.decoded.raise(s.fetch, whileGrowing*j.size)
}
