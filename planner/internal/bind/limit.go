package bind

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// maxNestedParts bounds the fields, elements, keys and values below the top level of a computed type.
// Each is a vector in every batch, and a struct of two copies of a column doubles them.
const maxNestedParts = 10_000

// limitType refuses a call's result type that is too large, unless an argument already was.
func (b *binder) limitType(result *vector.Type, args []*expr.Expr, pos sqlerr.Pos) {
	if !result.Kind.IsNested() {
		return
	}
	parts := partsOf(result)
	b.spend(1+parts/64, pos) // to count a part costs far less than to bind a term
	isAsLarge := func(arg *expr.Expr) bool { return partsOf(arg.Type) >= parts }
	if parts-len(result.Fields) <= maxNestedParts || slices.ContainsFunc(args, isAsLarge) {
		return
	}
	fail(pos, sqlerr.TooComplex, "this value's type has more than %d nested fields; build a smaller one", maxNestedParts)
}

func partsOf(t *vector.Type) int {
	parts := len(t.Fields)
	for _, field := range t.Fields {
		parts += partsOf(field.Type)
	}
	return parts
}
