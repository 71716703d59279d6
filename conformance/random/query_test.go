package random

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

type generator struct {
	rand    *rand.Rand
	words   *vocabulary
	queries int // how many more nested queries may be made
	names   int
	ctes    []relation
}

// relation is a query that has a name.
type relation struct {
	name  string
	kinds []kind
}

// generate returns the query of a seed, and the kinds of its exact columns.
func (words *vocabulary) generate(seed uint64) (*node, []kind) {
	g := &generator{words: words, rand: rand.New(rand.NewPCG(seed, 2))}
	if words.postgres && g.oneIn(2) {
		kinds := g.kinds(6)
		return g.projection(kinds), kinds
	}
	g.queries = 1 + g.rand.IntN(5)
	with := word("")
	if g.oneIn(6) {
		cte := relation{"w", g.kinds(2 + g.rand.IntN(3))}
		with = optional("WITH w AS (%s) ", g.query(cte.kinds, nil))
		g.ctes = append(g.ctes, cte)
	} else if g.oneIn(25) {
		cte := relation{"w", append([]kind{integer}, g.kinds(1)...)}
		with = optional("WITH RECURSIVE w (c0, c1) AS (%s) ", g.recursive(cte))
		g.ctes = append(g.ctes, cte)
	}
	kinds := g.kinds(1 + g.rand.IntN(4))
	if !words.postgres && g.oneIn(6) {
		return piece("%s%s", with, g.block(kinds, nil, true)), kinds
	}
	return piece("%s%s", with, g.query(kinds, nil)), kinds
}

// recursive returns a query that reads itself as w, for at most three rounds.
func (g *generator) recursive(w relation) *node {
	value := "CAST(%s AS " + typeNames[w.kinds[1]] + ")"
	first, anchor := g.table(nil)
	next, step := g.table(nil)
	previous := scopeOf("w", w.kinds)
	return piece("SELECT 0, "+value+" FROM %s UNION "+pick(g.rand, []string{"", "ALL "})+"SELECT w.c0 + 1, "+value+" FROM w JOIN %s ON %s WHERE w.c0 < 2",
		g.leaf(w.kinds[1], anchor), first, g.leaf(w.kinds[1], step), next, g.link(previous.columns[:1], step.columns[:1]))
}

func (g *generator) oneIn(n int) bool { return g.rand.IntN(n) == 0 }

func (g *generator) kinds(n int) []kind {
	kinds := make([]kind, n)
	for i := range kinds {
		kinds[i] = g.anyKind()
	}
	return kinds
}

// query returns a query whose columns, c0 and so on, have these kinds.
func (g *generator) query(kinds []kind, outer []column) *node {
	var q *node
	if g.queries > 1 && g.oneIn(7) {
		op := pick(g.rand, []string{"UNION", "UNION ALL", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"})
		g.queries--
		q = piece("(%s)%s", g.query(kinds, outer), optional(" "+op+" (%s)", g.query(kinds, outer)))
		if strings.Contains(q.parts[0].String(), "ORDER BY") {
			return q // shrinking could leave two orders on one query
		}
	} else {
		q = g.block(kinds, outer, false)
	}
	if !g.oneIn(6) {
		return q
	}
	limit := fmt.Sprintf("%s LIMIT %d%s", g.totalOrder(len(kinds)), pick(g.rand, []int{0, 1, 1, 2, 2, 3, 3, 5, 5, 9}), pick(g.rand, []string{"", "", " OFFSET 1", " OFFSET 3"}))
	return piece("%s%s", q, optional(limit))
}

func (g *generator) totalOrder(columns int) string {
	var keys []string
	for _, i := range g.rand.Perm(columns) {
		keys = append(keys, fmt.Sprint(i+1, g.direction()))
	}
	return " ORDER BY " + strings.Join(keys, ", ")
}

// oneRow returns a query of one column and at most one row.
func (g *generator) oneRow(k kind, outer []column) *node {
	if g.oneIn(3) {
		return piece("%s"+g.totalOrder(1)+" LIMIT 1", g.block([]kind{k}, outer, false))
	}
	g.queries--
	from, s := g.from(outer)
	value := g.aggregate(k, s)
	if g.oneIn(4) {
		value = g.expr(k, scope{outer: outer, grouped: &s, flat: true}, 1)
		value = piece("coalesce(%s, %s)", value, piece("%s", g.aggregate(k, s).as(clause)))
	}
	return piece("SELECT %s FROM %s%s", value.as(clause), from, g.where(s))
}

// block returns one SELECT. With inexact, it has one more column, which only the outermost query may have.
func (g *generator) block(kinds []kind, outer []column, inexact bool) *node {
	g.queries--
	from, s := g.from(outer)
	where, grouping := g.where(s), word("")
	if g.oneIn(3) {
		grouping, s = g.groupBy(s)
	}
	s.windows = g.oneIn(5)
	var items []*node
	for i, k := range kinds {
		items = append(items, piece("%s AS c"+fmt.Sprint(i), g.expr(k, s, pick(g.rand, []int{0, 0, 1, 1, 2, 3}))))
	}
	distinct := word("")
	switch {
	case inexact && s.grouped != nil:
		rows := scope{columns: s.grouped.columns, flat: true}
		items = append(items, g.fill(pick(g.rand, inexactAggregates), clause, func(k kind) *node { return g.expr(k, rows, 1) }))
	case inexact:
		items = append(items, g.fill(pick(g.rand, inexactForms), clause, func(k kind) *node { return g.expr(k, s, 1) }))
	case g.oneIn(7):
		distinct = optional("DISTINCT ")
	case s.unique != nil && !s.windows && g.oneIn(8):
		// The rows are picked by keys that are not in the select list.
		key, order := pick(g.rand, s.columns).sql, strings.Join(s.unique, ", ")
		if g.oneIn(2) {
			return piece("(SELECT DISTINCT ON ("+key+") %s FROM %s%s%s ORDER BY "+key+", "+order+")", list(", ", items), from, where, grouping).nested()
		}
		return piece("(SELECT %s FROM %s%s%s ORDER BY "+key+g.direction()+", "+order+" LIMIT 4)", list(", ", items), from, where, grouping).nested()
	case !g.words.postgres && g.oneIn(20):
		s.windows = false
		grouping = piece("%s%s", grouping, optional(" QUALIFY %s <= %s", g.window(integer, s), g.literal(integer)))
	}
	return piece("SELECT %s%s FROM %s%s%s", distinct, list(", ", items), from, where, grouping)
}

func (g *generator) where(s scope) *node {
	var terms []*node
	if len(s.outer) > 0 && !g.oneIn(4) {
		terms = append(terms, g.link(s.columns, s.outer))
	}
	for range pick(g.rand, []int{0, 0, 0, 1, 1, 1, 2}) {
		terms = append(terms, g.expr(boolean, s, 1+g.rand.IntN(3)))
	}
	if terms == nil {
		return word("")
	}
	return optional(" WHERE %s", list(" AND ", terms))
}

// link returns a comparison, most often an equality, between a column of each side.
func (g *generator) link(left, right []column) *node {
	for range 10 {
		k := g.anyKind()
		if l, r := g.column(left, k), g.column(right, k); l != nil && r != nil {
			op := pick(g.rand, []string{"=", "=", "=", "=", "=", "=", "<", ">=", "<>", "IS NOT DISTINCT FROM"})
			return piece("(%s "+op+" %s)", l, r).as(boolean)
		}
	}
	return word("true")
}

// groupBy returns GROUP BY with its HAVING, and what can be read above them.
func (g *generator) groupBy(rows scope) (*node, scope) {
	s := scope{outer: rows.outer, grouped: &rows, flat: rows.flat}
	var keys []string
	for range g.rand.IntN(4) {
		key := pick(g.rand, rows.columns)
		if g.oneIn(6) {
			// Subqueries cannot read a key that is an expression.
			key.sql, s.flat = "coalesce("+key.sql+", "+literals[key.kind][0]+")", true
		}
		if !slices.Contains(keys, key.sql) {
			keys, s.columns = append(keys, key.sql), append(s.columns, key)
		}
	}
	by := strings.Join(keys, ", ")
	switch {
	case keys == nil:
		by = "()"
	case rows.outer == nil && g.oneIn(5): // DuckDB loses the grand total of a correlated query
		by = pick(g.rand, []string{"ROLLUP (" + by + ")", "CUBE (" + by + ")", "GROUPING SETS ((" + by + "), (" + keys[0] + "), ())"})
		s.flat = true
		s.columns = append(s.columns, column{"grouping(" + strings.Join(keys, ", ") + ")", integer})
	default:
		s.unique = keys
	}
	having := word("")
	if g.oneIn(3) {
		having = optional(" HAVING %s", g.expr(boolean, s, 1+g.rand.IntN(2)))
	}
	return piece(" GROUP BY "+by+"%s", having), s
}

func (g *generator) from(outer []column) (*node, scope) {
	from, s := g.table(outer)
	for range pick(g.rand, []int{0, 0, 0, 1, 1, 2}) {
		join := pick(g.rand, []string{"JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "CROSS JOIN"})
		// DuckDB cannot run most outer or lateral joins that have subqueries in their conditions.
		inner := join == "JOIN" || join == "CROSS JOIN"
		var right *node
		var other scope
		lateral := g.queries > 0 && (inner || join == "LEFT JOIN") && g.oneIn(8)
		switch {
		case lateral:
			right, other = g.derived("LATERAL ", s.columns)
		case g.words.postgres && (inner || join == "LEFT JOIN") && g.oneIn(5):
			right, other = g.elements(s.columns)
			lateral = true
		default:
			right, other = g.table(nil)
		}
		both := scope{columns: slices.Concat(s.columns, other.columns), flat: (!inner || lateral) && !g.oneIn(4)}
		if s.unique != nil && other.unique != nil {
			both.unique = slices.Concat(s.unique, other.unique)
		}
		on := piece(" ON %s", g.link(s.columns, other.columns))
		switch {
		case join == "CROSS JOIN":
			on = word("")
		case join == "FULL JOIN" && g.words.postgres: // it wants an equality
			key := func(side scope) *node { return cmp.Or(g.column(side.columns, integer), word("1")) }
			on = piece(" ON %s = %s", key(s), key(other))
		case lateral && !inner:
			on = word(" ON true")
		case g.oneIn(3):
			on = piece("%s%s", on, optional(pick(g.rand, []string{" AND %s", " AND %s", " OR %s"}), g.expr(boolean, both, 1+g.rand.IntN(2))))
		}
		from, s = piece("%s%s", from, optional(" "+join+" %s%s", right, on)), both
	}
	s.outer, s.flat = outer, false
	return from, s
}

func (g *generator) alias() string {
	g.names++
	return fmt.Sprint("x", g.names)
}

func (g *generator) table(outer []column) (*node, scope) {
	if g.queries > 0 && g.oneIn(4) {
		return g.derived("", outer)
	}
	alias := g.alias()
	if g.oneIn(25) {
		return g.madeUp(alias, outer)
	}
	if len(g.ctes) > 0 && g.oneIn(2) {
		cte := pick(g.rand, g.ctes)
		return word(cte.name + " " + alias), scopeOf(alias, cte.kinds)
	}
	s := scope{columns: []column{{alias + ".id", integer}}, unique: []string{alias + ".id"}}
	for _, c := range g.words.columns {
		s.columns = append(s.columns, column{alias + "." + c.sql, c.kind})
	}
	return word(pick(g.rand, tableNames) + " " + alias), s
}

// madeUp returns a table that comes from values.
func (g *generator) madeUp(alias string, outer []column) (*node, scope) {
	k, s := g.anyKind(), scope{outer: outer, flat: true}
	value := func(k kind) *node { return g.expr(k, s, g.rand.IntN(2)) }
	switch g.rand.IntN(3) {
	case 0:
		return piece("generate_series(-1, %s %% 4) "+alias+" (c0)", value(integer)), scopeOf(alias, []kind{integer})
	case 1:
		return piece("unnest(ARRAY[%s, %s, %s]) "+alias+" (c0)", value(integer), value(integer), value(integer)), scopeOf(alias, []kind{integer})
	}
	rows := piece("(VALUES (%s, %s), (%s, %s)) "+alias+" (c0, c1)", value(integer), value(k), value(integer), value(k))
	return rows, scopeOf(alias, []kind{integer, k})
}

func (g *generator) derived(prefix string, outer []column) (*node, scope) {
	alias, kinds := g.alias(), append([]kind{integer}, g.kinds(1+g.rand.IntN(3))...)
	if g.oneIn(10) {
		const using = "(SELECT * FROM (%s) l %s JOIN (%s) r USING (c0)) "
		join := word(pick(g.rand, []string{"INNER", "LEFT", "RIGHT", "FULL"}))
		return piece(prefix+using+alias, g.query(kinds, outer), join, g.query(kinds[:1], nil)), scopeOf(alias, kinds)
	}
	return piece(prefix+"(%s) "+alias, g.query(kinds, outer)), scopeOf(alias, kinds)
}

func scopeOf(alias string, kinds []kind) scope {
	var s scope
	for i, k := range kinds {
		s.columns = append(s.columns, column{fmt.Sprintf("%s.c%d", alias, i), k})
	}
	return s
}
