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
	positions  map[string]int // by key
	folded     map[string]int // by keys in lower case
	overflowed bool

	objects int // how many it has seen
	// Of a member: the last object that had it, and under which key.
	lastObject int
	lastKey    string
}

// observer fills shapes. Like the names of SQL, keys that differ only in case are one, until an object has both.
type observer struct {
	mindsCase bool // keys that differ in case are distinct
	clash     bool // they have turned out to be, so the shapes are wrong
}

func (o *observer) observe(s *shape, v jsontext.Value, depth int) {
	const deepest = 32
	kind := v.Kind()
	if kind == jsontext.Null {
		return
	}
	s.kind = cmp.Or(s.kind, kind)
	if s.kind != kind || depth > deepest {
		s.mixed = true
	}
	switch {
	case s.mixed:
	case kind == jsontext.Array:
		if s.element == nil {
			s.element = new(shape)
		}
		for element := range v.Elements() {
			o.observe(s.element, element, depth+1)
		}
	case kind == jsontext.Object:
		s.objects++
		for key, member := range v.Members() {
			if place := o.member(s, key, depth); place != nil {
				o.noteKey(place, s.objects, key)
				o.observe(place, member, depth+1)
			}
		}
	default:
		s.guess.observe(v.Text())
		s.guess.hasFloat = kind == jsontext.Number // which is never a code
	}
}

func (o *observer) noteKey(member *shape, object int, key string) {
	if key != member.lastKey {
		o.clash = o.clash || member.lastObject == object
		member.lastKey = strings.Clone(key)
	}
	member.lastObject = object
}

// member returns nil once there are too many keys.
func (o *observer) member(s *shape, key string, depth int) *shape {
	if i, ok := s.positions[key]; ok {
		return s.members[i]
	}
	lower := strings.ToLower(key)
	if i, ok := s.folded[lower]; ok && !o.mindsCase {
		return s.members[i]
	}
	s.overflowed = len(s.keys) >= mostColumns || depth > 0 && len(s.keys) >= mostFields
	if s.overflowed {
		return nil
	}
	if s.positions == nil {
		s.positions, s.folded = map[string]int{}, map[string]int{}
	}
	key = strings.Clone(key)
	s.positions[key], s.folded[strings.Clone(lower)] = len(s.keys), len(s.keys)
	s.keys, s.members = append(s.keys, key), append(s.members, new(shape))
	return s.members[len(s.keys)-1]
}

// sqlType returns text for values that have nothing in common; they are then kept as their JSON.
func (s *shape) sqlType() *vector.Type {
	switch {
	case s.mixed:
	case s.kind == jsontext.Boolean:
		return vector.BooleanType
	case s.kind == jsontext.Number:
		if n := s.guess.lossless((s.guess.fitting() & (asInteger | asLongInteger | asPlainNumber)).first()); n != nil {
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
