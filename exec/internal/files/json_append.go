package files

import (
	"cmp"
	"errors"
	"strings"

	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/jsontext"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// jsonAppender adds JSON values to vectors. It goes into lists and structs itself, since a vector.Value
// for each element of a long list would take a hundred times the room of its text.
type jsonAppender struct {
	env  *function.Env
	room *valueRoom
	// exact refuses what a cast would change, for types that were inferred from other values.
	exact bool
}

var errInexact = errors.New("the type does not hold the value exactly")

// append leaves out unusable if it fails.
func (a jsonAppender) append(out *vector.Vector, v jsontext.Value) error {
	switch kind := out.Type.Kind; {
	case kind == vector.List && v.Kind() == jsontext.Array:
		return a.appendList(out, v)
	case kind == vector.Struct && v.Kind() == jsontext.Object:
		return a.appendStruct(out, v)
	case kind == vector.Map || kind == vector.Variant:
		if err := a.room.takeForParsing(string(v)); err != nil {
			return err
		}
	}
	value, err := function.FromJSON(v, out.Type, a.env)
	if err != nil {
		return err
	}
	if a.exact && !value.Null && !losesNothing(value, v.Text()) {
		return errInexact
	}
	out.AppendValue(value)
	return nil
}

// losesNothing reports whether a value is its text neither rounded, nor without leading zeros, nor a number made boolean.
func losesNothing(value vector.Value, text string) bool {
	switch kind := value.Type.Kind; {
	case kind == vector.Boolean:
		return asBoolean.first().fits(text)
	case kind.IsNumeric():
		digits, _ := wholePart(text)
		return digits >= 0 && holdsExactly(value, text)
	}
	return true
}

func (a jsonAppender) appendList(out *vector.Vector, array jsontext.Value) error {
	out.AppendValue(vector.Value{Type: out.Type})
	span, size := &out.Spans[out.Len-1], int64(countValues(out.Type.Element()))*valueBytes
	for element := range array.Elements() {
		if err := a.room.take(size); err != nil {
			return err
		}
		if err := a.append(out.Children[0], element); err != nil {
			return err
		}
		span.Len++
	}
	return nil
}

func (a jsonAppender) appendStruct(out *vector.Vector, object jsontext.Value) error {
	fields := out.Type.Fields
	members := make([]jsonMember, len(fields))
	for key, value := range object.Members() {
		i := indexOf(fields, key)
		if i < 0 {
			return sqlerr.New(sqlerr.InvalidText, "type %s has no field %.80q", out.Type, key)
		}
		if earlier := members[i]; earlier.value != "" && earlier.key != key {
			return sqlerr.New(sqlerr.InvalidText, "the keys %.80q and %.80q differ only in case, and type %s has one field for both",
				earlier.key, key, out.Type)
		}
		members[i] = jsonMember{key, value}
	}
	if out.HasNulls() {
		out.Nulls = append(out.Nulls, false)
	}
	out.Len++
	for i, member := range members {
		if err := a.append(out.Children[i], cmp.Or(member.value, "null")); err != nil {
			return err
		}
	}
	return nil
}

// appendText is append for a CSV cell of a nested type. A list may also be written as PostgreSQL writes arrays.
func (a jsonAppender) appendText(out *vector.Vector, text string) error {
	isArrayLiteral := out.Type.Kind == vector.List && strings.HasPrefix(text, "{")
	if document, ok := jsontext.Parse(text); ok && !isArrayLiteral {
		return a.append(out, document)
	}
	if err := a.room.takeForParsing(text); err != nil {
		return err
	}
	value, err := function.Parse(text, out.Type, a.env)
	if err == nil {
		out.AppendValue(value)
	}
	return err
}
