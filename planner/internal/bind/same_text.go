package bind

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

// bindKeysOnce makes every place in a block that repeats the text of one of keys yield the same
// expression, until restore is called. That is how keys with subqueries are recognised: two plans of
// one text have different column ids, and are never Equal.
func (b *binder) bindKeysOnce(keys []syntax.Expr, own *scope) (restore func()) {
	outer := b.intercept
	keys = slices.DeleteFunc(keys, func(key syntax.Expr) bool { return !holdsQuery(key) })
	if len(keys) == 0 {
		return func() {}
	}
	bound, started := make([]*expr.Expr, len(keys)), make([]bool, len(keys))
	b.intercept = func(e syntax.Expr, s *scope) *expr.Expr {
		if s != nil && s.columnList == own.columnList && (s.clause.aggregates || s.clause.sets) {
			i := slices.IndexFunc(keys, func(key syntax.Expr) bool { return sameText(reflect.ValueOf(key), reflect.ValueOf(e)) })
			if i >= 0 && !started[i] {
				started[i] = true
				bound[i] = b.expr(e, s)
			}
			if i >= 0 && bound[i] != nil {
				return bound[i]
			}
		}
		if outer == nil {
			return nil
		}
		return outer(e, s)
	}
	return func() { b.intercept = outer }
}

// keyTexts returns what the rest of a SELECT must be matched with: its GROUP BY or, for DISTINCT, its ORDER BY.
func keyTexts(source *syntax.Select, order []syntax.OrderItem, s *scope) []syntax.Expr {
	var texts []syntax.Expr
	var add func([]syntax.Grouping)
	add = func(elements []syntax.Grouping) {
		for _, element := range elements {
			for _, e := range element.Exprs {
				texts = append(texts, outputText(e, source.Items, s))
			}
			add(element.Items)
		}
	}
	add(source.GroupBy)
	if source.Distinct && source.GroupBy == nil && !source.GroupByAll {
		for _, item := range order {
			texts = append(texts, item.Expr)
		}
	}
	return texts
}

// outputText returns the item of the select list that a key of GROUP BY names or numbers, or else the key.
func outputText(key syntax.Expr, items []syntax.SelectItem, s *scope) syntax.Expr {
	isStar := func(item syntax.SelectItem) bool {
		_, ok := item.Expr.(*syntax.Star)
		return ok
	}
	switch key := key.(type) {
	case *syntax.Literal:
		n, err := strconv.Atoi(key.Value)
		if key.Kind == syntax.IntegerLiteral && err == nil && n >= 1 && n <= len(items) && !slices.ContainsFunc(items[:n], isStar) {
			return items[n-1].Expr
		}
	case *syntax.ColumnRef:
		if len(key.Name) > 1 || len(s.matches(key.Name[0].Name)) > 0 {
			break
		}
		for _, item := range items {
			if strings.EqualFold(item.Alias.Name, key.Name[0].Name) {
				return item.Expr
			}
		}
	}
	return key
}

func holdsQuery(e syntax.Expr) bool {
	found := false
	syntax.Walk(e, func(node syntax.Node) bool {
		_, isQuery := node.(*syntax.Query)
		found = found || isQuery
		return !found
	})
	return found
}

// sameText reports whether two parts of syntax trees differ in nothing but their positions.
func sameText(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() {
		return a.IsValid() == b.IsValid()
	}
	if a.Type() != b.Type() {
		return false
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		return sameText(a.Elem(), b.Elem())
	case reflect.Struct:
		return a.Type() == reflect.TypeFor[syntax.At]() || sameParts(a.NumField(), a.Field, b.Field)
	case reflect.Slice:
		return a.Len() == b.Len() && sameParts(a.Len(), a.Index, b.Index)
	}
	return a.Equal(b)
}

func sameParts(n int, a, b func(int) reflect.Value) bool {
	for i := range n {
		if !sameText(a(i), b(i)) {
			return false
		}
	}
	return true
}
