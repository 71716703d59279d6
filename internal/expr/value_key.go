package expr

import "github.com/icebergsql/icebergsql/internal/function"

// ByValue returns what to compare, hash or sort in place of e so that jsonb goes by value and not by
// its text. For a type without jsonb that is e.
func ByValue(e *Expr) *Expr {
	if !e.Type.HoldsJSONB() {
		return e
	}
	return Call(function.ValueKey(e.Type), e)
}
