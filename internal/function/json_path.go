package function

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/icebergsql/icebergsql/internal/function/internal/variant"
	"github.com/icebergsql/icebergsql/internal/jsontext"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// step goes into an object by key or into an array by index; some steps can do either.
type step struct {
	key            string
	index          int64
	isKey, isIndex bool
}

// looseStep is an element of a PostgreSQL path, which indexes an array if it is a number.
func looseStep(text string) step {
	s := step{key: text, isKey: true}
	if text != "" && text[0] <= '9' {
		index, err := strconv.ParseInt(text, 10, 64)
		s.index, s.isIndex = index, err == nil
	}
	return s
}

func isPath(text string) bool {
	return text == "$" || strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "$[")
}

var pathStep = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\.([^.\["*][^.\[]*)|\."([^"]*)"|\["([^"]*)"\]|\['([^']*)'\]|\[#?(-?\d{1,9})\])`)
})

// parsePath reads $.a."b c"[0]['d']. Text that does not start like that is one key.
func parsePath(text string) (path []step, err error) {
	if !isPath(text) {
		return []step{{key: text, isKey: true}}, nil
	}
	for rest := text[1:]; rest != ""; {
		parts := pathStep().FindStringSubmatch(rest)
		if parts == nil {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue,
				"cannot read the JSON path %s at %s; a path holds only keys and indexes, as in $.a[0]", excerpt(text), excerpt(rest))
		}
		index, err := strconv.ParseInt(parts[5], 10, 64)
		path, rest = append(path, step{key: cmp.Or(parts[1:5]...), index: index, isKey: err != nil, isIndex: err == nil}), rest[len(parts[0]):]
	}
	return path, nil
}

// navigable is JSON text or a variant.
type navigable[V any] interface {
	Member(key string) (V, bool)
	Element(index int64) (V, bool)
}

func follow[V navigable[V]](v V, path []step) (V, bool) {
	for _, s := range path {
		var next V
		found := false
		if s.isKey {
			next, found = v.Member(s.key)
		}
		if !found && s.isIndex {
			next, found = v.Element(s.index)
		}
		if v = next; !found {
			return v, false
		}
	}
	return v, true
}

// jsonState is what JSON functions keep between rows.
type jsonState struct {
	path      compiled[[]step]
	steps     []step
	documents [2][]byte
	builder   variant.Builder
}

// pathFunc finds the path that a row's arguments spell.
type pathFunc func(r *row) ([]step, error)

// pathOfText reads the second argument, if there is one, as an index, a key or a path.
func pathOfText(r *row) (path []step, err error) {
	kept := state[jsonState](r)
	switch {
	case !r.has(1):
	case r.kind(1) == vector.BigInt:
		kept.steps = append(kept.steps[:0], step{index: r.int(1), isIndex: true})
		path = kept.steps
	default:
		path, err = kept.path.get(r.text(1), parsePath)
	}
	return path, err
}

// pathOfSteps reads the other arguments, or the elements of a list, as one step each.
func pathOfSteps(r *row) ([]step, error) {
	kept := state[jsonState](r)
	kept.steps = kept.steps[:0]
	if r.kind(1) == vector.List {
		texts, from, to := r.list(1)
		for i := from; i < to; i++ {
			if kept.steps = append(kept.steps, looseStep(texts.Text(i))); texts.IsNull(i) {
				kept.steps[i-from] = step{} // leads nowhere
			}
		}
		return kept.steps, nil
	}
	for k := 1; r.has(k); k++ {
		kept.steps = append(kept.steps, looseStep(r.text(k)))
	}
	return kept.steps, nil
}

// document returns argument k, the first or the second, as JSON text.
func (r *row) document(k int) (jsontext.Value, error) {
	if r.kind(k) == vector.String {
		document, ok := jsontext.Parse(r.text(k))
		if !ok {
			return "", invalidJSON(r.text(k))
		}
		return document, nil
	}
	buffer := &state[jsonState](r).documents[k]
	v, at := r.at(k)
	text, err := jsonWriter{zone: &r.zone}.append((*buffer)[:0], v, at)
	*buffer = text
	return jsontext.Value(borrowText(text)), err
}

// atPath computes something of the part of a document that a path leads to, and is null if it leads nowhere.
func atPath(pathOf pathFunc, compute func(r *row, part jsontext.Value) error) rowFunc {
	return func(r *row) error {
		path, pathErr := pathOf(r)
		document, err := r.document(0)
		if err != nil || pathErr != nil {
			return cmp.Or(pathErr, err)
		}
		part, ok := follow(document, path)
		if !ok {
			return r.setNull()
		}
		return compute(r, part)
	}
}

// extraction takes a part of JSON or of a variant, in the same form or as plain text.
func extraction(pathOf pathFunc, asText bool) implementation {
	return func(f *Scalar, args []Arg) error {
		if f.Args[0].Kind != vector.Variant {
			return perRow(atPath(pathOf, func(r *row, part jsontext.Value) error {
				if asText {
					return r.setTextOrNull(part.Text(), part.Kind() != jsontext.Null)
				}
				return r.setText(string(part))
			}))(f, args)
		}
		if !asText {
			f.Result = vector.VariantType
		}
		return perRow(func(r *row) error {
			path, pathErr := pathOf(r)
			whole, err := variant.Open(r.bytes(0))
			if err != nil || pathErr != nil {
				return cmp.Or(pathErr, err)
			}
			if part, ok := follow(whole, path); ok {
				return r.setFromVariant(part)
			}
			return r.setNull()
		})(f, args)
	}
}

func stepForms(asText bool) []form {
	result := "json"
	if asText {
		result = "text"
	}
	return []form{
		{"json, text -> " + result, fallible, extraction(pathOfText, asText)},
		{"json, bigint -> " + result, fallible, extraction(pathOfText, asText)},
	}
}
