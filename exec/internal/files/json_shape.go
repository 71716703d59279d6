package files

import (
	"cmp"
	"strings"

	"github.com/icebergsql/icebergsql/internal/jsontext"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Objects with more keys than these are refused as records, and are maps within them.
const (
	mostColumns = 10_000
	mostFields  = 200
)

// shape is what the JSON values in one place have had in common. Its zero value has seen only nulls.
type shape struct {
	kind  jsontext.Kind
	mixed bool
	guess guess // of numbers and strings

	element    *shape
	keys       []string
	members    []*shape
	positions  map[string]int
	overflowed bool
}

func (s *shape) observe(v jsontext.Value, depth int) {
	const deepest = 32
	kind := v.Kind()
	if kind == jsontext.Null {
		return
	}
	if s.kind = cmp.Or(s.kind, kind); s.kind != kind || depth > deepest {
		s.mixed = true
	}
	switch {
	case s.mixed:
	case kind == jsontext.Array:
		if s.element == nil {
			s.element = new(shape)
		}
		for element := range v.Elements() {
			s.element.observe(element, depth+1)
		}
	case kind == jsontext.Object:
		for key, member := range v.Members() {
			if place := s.member(key, depth); place != nil {
				place.observe(member, depth+1)
			}
		}
	default:
		s.guess.observe(v.Text())
	}
}

// member returns nil once there are too many keys.
func (s *shape) member(key string, depth int) *shape {
	i, ok := s.positions[key]
	if ok {
		return s.members[i]
	}
	if s.overflowed = len(s.keys) >= mostColumns || depth > 0 && len(s.keys) >= mostFields; s.overflowed {
		return nil
	}
	if s.positions == nil {
		s.positions = map[string]int{}
	}
	key = strings.Clone(key)
	s.positions[key], s.keys, s.members = len(s.keys), append(s.keys, key), append(s.members, new(shape))
	return s.members[len(s.keys)-1]
}

// sqlType returns text for values that have nothing in common; they are then kept as their JSON.
func (s *shape) sqlType() *vector.Type {
	switch {
	case s.mixed:
	case s.kind == jsontext.Boolean:
		return vector.BooleanType
	case s.kind == jsontext.Number:
		if n := (s.guess.fitting() & (asInteger | asLongInteger | asPlainNumber)).first(); n != nil {
			return n.t
		}
	case s.kind == jsontext.Array:
		return vector.ListOf(s.element.sqlType())
	case s.overflowed:
		return vector.MapOf(vector.StringType, vector.StringType)
	case s.keys != nil:
		t := vector.StructOf()
		for i, key := range s.keys {
			t.Fields = append(t.Fields, vector.Field{Name: key, Type: s.members[i].sqlType()})
		}
		return t
	}
	return vector.StringType
}
