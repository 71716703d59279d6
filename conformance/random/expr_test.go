package random

import (
	"regexp"
	"slices"
	"strings"
)

// A form is SQL with holes. {i} is an expression of the kind with that letter and {i!} a literal of
// it; {T} is of the result's kind, {X} of some kind that is the same throughout the form, {=}
// repeats the expression before it, and {a|b} is one of its words.
var (
	hole    = regexp.MustCompile(`\{[^}]*\}`)
	letters = map[byte]kind{
		'i': integer, 'e': extreme, 'd': decimal, 'f': double, 's': text, 'b': boolean, 'D': date, 't': timestamp,
		'z': instant, 'v': span, 'j': document, 'I': integers, 'S': texts, 'p': pair,
	}
)

// vocabulary is what the queries of one comparison are made of.
type vocabulary struct {
	kinds         []kind   // to pick from, the common ones several times
	columns       []column // of every table, after a unique id
	partitionings []string
	forms         [kindCount][]string
	aggregates    [kindCount][]string // that also serve as window functions
	ordered       [kindCount][]string // aggregates with an ORDER BY
	postgres      bool                // PostgreSQL is to run the queries
}

// scalars make the queries that DuckDB answers.
var scalars = &vocabulary{
	kinds: []kind{integer, integer, integer, integer, extreme, decimal, decimal, double, text, text, boolean, date, timestamp},
	columns: []column{
		{"i", integer}, {"j", integer}, {"e", extreme}, {"d", decimal}, {"f", double},
		{"s", text}, {"t", text}, {"b", boolean}, {"dt", date}, {"ts", timestamp},
	},
	partitionings: []string{"i", "bucket(3, j)", "truncate(1, s)", "year(dt)", "day(ts), b", "truncate(100, d)", "month(ts)", "f"},
	forms:         forms,
	aggregates:    aggregateForms,
}

// hasExtremes reports whether PostgreSQL has min and max of a kind.
func hasExtremes(k kind) bool { return k != document && k != pair }

const comparison = "{=|<>|<|<=|>|>=}"

var anyKindForms = []string{
	"coalesce({T}, {T})", "nullif({T}, {T})", "CASE WHEN {b} THEN {T} ELSE {T} END", "CASE WHEN {b} THEN {T} WHEN {b} THEN {T} END",
	"CASE {X} WHEN {X} THEN {T} WHEN {X!} THEN {T} ELSE {T} END", "{greatest|least}({T}, {T})",
}

var forms = [kindCount][]string{
	integer: {
		"({i} {+|-} {i})", "({i} {+|-} {i!})", "({i} * {2|3|(-1)|0})", "({i} {/|%} nullif({i}, 0))", "(- {i})", "abs({i})", "length({s})",
		"strpos({s}, {s})", "CAST({b} AS integer)", "CAST({d} AS integer)", "CAST({i} AS bigint)", "({e} % 7)",
		"CAST(extract({year|month|day|dow|doy|quarter|week} FROM {D}) AS integer)", "CAST(extract({year|day|hour|minute} FROM {t}) AS integer)",
		"({D} - {D})", "({i} {&|+} 3)",
	},
	extreme: {"({e} / {2|1|1000})", "(- {e})", "CAST({i} AS bigint)"},
	decimal: {
		"({d} {+|-} {d})", "({d} {+|-} {i})", "({d} * {d!})", "({d} * {2|(-1)|0})", "(- {d})", "abs({d})", "{floor|ceil|round}({d})",
		"round({d}, 1)", "CAST({i} AS decimal(12,2))", "CAST({d} AS decimal(14,1))", "coalesce({d}, {i})",
	},
	double: {"({f} {+|-} {f})", "({f} * {2|0.5|(-1)})", "(- {f})", "abs({f})", "{floor|ceil}({f})", "CAST({i} AS double precision)", "({f} + {i})"},
	text: {
		"({s} || {s})", "{upper|lower|trim|ltrim|reverse}({s})", "substring({s}, {1|2|3}, {0|1|2})", "{left|right}({s}, {0|1|2|-1})",
		"replace({s}, {'a'|'b'|' '}, {s!})", "CAST({i} AS varchar)", "CAST({D} AS varchar)", "concat({s}, {i})", "concat_ws('-', {s}, {s})",
		"{lpad|rpad}({s}, 3, '*')", "repeat({s}, 2)", "split_part({s}, {'a'|' '}, {1|2})", "regexp_replace({s}, '[a-b]+', 'x')",
	},
	boolean: {
		"({X} " + comparison + " {X})", "({X} " + comparison + " {X})", "({X} " + comparison + " {X!})", "({X} " + comparison + " {X!})",
		"({X} = {X})", "({X} = {X!})", "({i} " + comparison + " {d})", "({i} " + comparison + " {f})", "({i} " + comparison + " {e})",
		"({D} " + comparison + " {t})", "({b} AND {b})", "({b} OR {b})", "({b} AND {b})", "({b} OR {b})", "(NOT {b})",
		"({X} IS {NULL|NOT NULL})", "({X} IS {NULL|NOT NULL})", "({b} IS {TRUE|FALSE|NOT TRUE|NOT FALSE})",
		"({X} IS {DISTINCT|NOT DISTINCT} FROM {X})", "({X} {BETWEEN|NOT BETWEEN} {X} AND {X})", "({X} BETWEEN {X!} AND {X!})",
		"({X} {IN|NOT IN} ({X!}, {X!}, {X!}))", "({X} {IN|NOT IN} ({X}, {X!}))", "({X} {IN|NOT IN} ({X!}, NULL))",
		"({s} {LIKE|NOT LIKE|ILIKE} {'a%'|'%b%'|'_'|'%'|'a_c'|'%c'|'ab'|'a%s'})", "({s} LIKE {s})", "starts_with({s}, {s!})",
		"({X} " + comparison + " {ANY|ALL} (ARRAY[{X}, {X!}]))", "({X} = {X} AND {i} = {i!} OR {X} = {X} AND {b})",
	},
	date: {"({D} {+|-} {1|30|366})", "CAST({t} AS date)", "CAST(date_trunc({'year'|'month'|'week'}, {D}) AS date)"},
	timestamp: {
		"({t} {+|-} INTERVAL {'1 month'|'1 day'|'90 minutes'|'1 year'})", "({D} + INTERVAL {'1 month'|'12 hours'})", "CAST({D} AS timestamp)",
		"date_trunc({'year'|'quarter'|'month'|'day'|'hour'}, {t})",
	},
}

var aggregateForms = [kindCount][]string{
	integer: {"count(*)", "count(*)", "count({X})", "count(DISTINCT {X})", "sum({i})", "sum({i})", "sum(DISTINCT {i})"},
	decimal: {"sum({d})", "sum(DISTINCT {d})"},
	double:  {"sum({f})"},
	boolean: {"{bool_and|bool_or}({b})"},
}

// inexactForms and inexactAggregates differ between engines in their last digits.
var (
	inexactForms      = []string{"({d} / nullif({d}, 0))", "({f} / nullif({f}, 0))", "sqrt(abs({i}))", "ln(1 + abs({i}))"}
	inexactAggregates = []string{"avg({i})", "avg({d})", "avg({f})", "{stddev_samp|var_pop}({i})", "avg(DISTINCT {i})"}
)

// column is something that an expression may read.
type column struct {
	sql  string
	kind kind
}

// scope is what an expression may read, and which calls it may make.
type scope struct {
	columns []column
	outer   []column
	unique  []string // columns that together tell the rows apart; nil if none are known

	grouped *scope // the rows that aggregates read; nil where there are none
	windows bool
	flat    bool // no subqueries
}

func (g *generator) anyKind() kind { return pick(g.rand, g.words.kinds) }

// fill makes a node of a form, with operand making the expressions of its holes.
func (g *generator) fill(form string, k kind, operand func(kind) *node) *node {
	shared := g.anyKind()
	n := &node{kind: k}
	n.format = hole.ReplaceAllStringFunc(strings.ReplaceAll(form, "%", "%%"), func(h string) string {
		h = h[1 : len(h)-1]
		if h == "=" {
			n.parts = append(n.parts, n.parts[len(n.parts)-1])
			return "%s"
		}
		if strings.Contains(h, "|") {
			return pick(g.rand, strings.Split(h, "|"))
		}
		wanted := map[byte]kind{'T': k, 'X': shared}[h[0]] + letters[h[0]]
		if strings.HasSuffix(h, "!") {
			n.parts = append(n.parts, g.literal(wanted))
		} else {
			n.parts = append(n.parts, operand(wanted))
		}
		return "%s"
	})
	return n
}

func (g *generator) literal(k kind) *node {
	if g.oneIn(12) {
		return word("CAST(NULL AS " + typeNames[k] + ")").as(k)
	}
	return word(pick(g.rand, literals[k])).as(k)
}

// column returns one of columns of kind k, or nil.
func (g *generator) column(columns []column, k kind) *node {
	columns = slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.kind != k })
	if len(columns) == 0 {
		return nil
	}
	return word(pick(g.rand, columns).sql).as(k)
}

func (g *generator) leaf(k kind, s scope) *node {
	if outer := g.column(s.outer, k); outer != nil && g.oneIn(5) {
		return outer
	}
	if own := g.column(s.columns, k); own != nil && !g.oneIn(8) {
		return own
	}
	return g.literal(k)
}

func (g *generator) expr(k kind, s scope, depth int) *node {
	operand := func(k kind) *node { return g.expr(k, s, depth-1-g.rand.IntN(2)) }
	switch {
	case k == span && depth <= 0:
		return g.literal(k)
	case k == span:
	case s.windows && g.oneIn(3) && (hasExtremes(k) || s.unique != nil):
		return g.window(k, s)
	case s.grouped != nil && g.oneIn(2):
		return g.aggregate(k, *s.grouped)
	case depth <= 0:
		return g.leaf(k, s)
	case !s.flat && g.queries > 0 && (g.oneIn(12) || k == boolean && g.oneIn(5)):
		return g.subquery(k, s)
	case g.oneIn(4) && k != boolean || g.oneIn(10):
		return g.fill(pick(g.rand, anyKindForms), k, operand)
	}
	return g.fill(pick(g.rand, g.words.forms[k]), k, operand)
}

// aggregate returns a call over the rows of s. It reads no outer column, which could make it the outer query's.
func (g *generator) aggregate(k kind, s scope) *node {
	s = scope{columns: s.columns, flat: true}
	form := "{min|max}({T})"
	if g.words.aggregates[k] != nil && (k == boolean || !g.oneIn(4)) {
		form = pick(g.rand, g.words.aggregates[k])
	}
	if g.words.ordered[k] != nil && (!hasExtremes(k) || g.oneIn(2)) {
		return g.fill(pick(g.rand, g.words.ordered[k]), k, func(k kind) *node { return g.expr(k, s, g.rand.IntN(2)) })
	}
	call := g.fill(form, k, func(k kind) *node { return g.expr(k, s, g.rand.IntN(2)) })
	if k == text && g.oneIn(3) {
		if value := g.column(s.columns, text); value != nil {
			call = piece("string_agg(%s, ',' ORDER BY %s"+pick(g.rand, []string{"", " DESC"})+")", word(value.String()), word(value.String()))
		}
	}
	call.kind = clause
	if g.oneIn(6) {
		call = piece("%s%s", call, optional(" FILTER (WHERE %s)", g.expr(boolean, s, 1)))
	}
	return g.withRoom(call, k)
}

// withRoom keeps DuckDB's sums of decimals under 38 digits, at which it drops fraction digits from what they meet.
// It also keeps PostgreSQL's sums of integers from becoming decimals.
func (g *generator) withRoom(call *node, k kind) *node {
	if k == integer && g.words.postgres {
		return piece("CAST(%s AS bigint)", call).as(k)
	}
	if k == decimal {
		return piece("CAST(%s AS decimal(22,10))", call).as(k)
	}
	return piece("%s", call).as(k)
}

func (g *generator) direction() string {
	return pick(g.rand, []string{"", "", " DESC NULLS LAST", " NULLS FIRST", " DESC NULLS FIRST"})
}

func (g *generator) window(k kind, s scope) *node {
	s = scope{columns: s.columns, unique: s.unique, grouped: s.grouped, flat: true}
	operand := func(k kind) *node { return g.expr(k, s, g.rand.IntN(2)) }
	partition := word("")
	if g.oneIn(2) {
		partition = optional("PARTITION BY %s ", operand(g.anyKind()))
	}
	value := "{min|max}({T})"
	if g.words.aggregates[k] != nil {
		value = pick(g.rand, g.words.aggregates[k])
	}
	if g.words.postgres {
		value = strings.Replace(value, "DISTINCT ", "", 1)
	}
	keyKind, frames := g.anyKind(), []string{"", "", " RANGE %s", " GROUPS %s"}
	order, calls := piece("ORDER BY %s"+g.direction(), operand(keyKind)), []string{value, value}
	if k == integer {
		calls = append(calls, "{rank|dense_rank}()")
	}
	if !hasExtremes(k) {
		calls = nil
	}
	switch {
	case s.unique != nil && (calls == nil || g.oneIn(2)):
		order, frames = piece("%s, "+strings.Join(s.unique, ", "), order), []string{"", " ROWS %s", " ROWS %s"}
		calls = append(calls, "{lag|lead}({T})", "{lag|lead}({T}, {0|1|2})", "{first_value|last_value}({T})", "nth_value({T}, 2)")
		if k == integer {
			calls = append(calls, "row_number()", "ntile({2|3})", "lag(CAST({i} AS bigint), 1, {i!})")
		}
	case g.oneIn(4):
		order, frames = word(""), []string{""}
	}
	call, frame := pick(g.rand, calls), pick(g.rand, frames)
	if framed := call == value || strings.Contains(call, "_value"); !framed {
		frame = ""
	}
	if frame != "" {
		frame = strings.Replace(frame, "%s", g.frame(!strings.Contains(frame, "RANGE") || keyKind == integer || keyKind == decimal), 1)
	}
	return g.withRoom(piece("%s OVER (%s%s%s)", g.fill(call, k, operand).as(clause), partition, order, optional(frame)), k)
}

func (g *generator) frame(offsets bool) string {
	bounds := []string{"UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"}
	if offsets {
		bounds = []string{"UNBOUNDED PRECEDING", "2 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "3 FOLLOWING", "UNBOUNDED FOLLOWING"}
	}
	start := g.rand.IntN(len(bounds) - 1)
	end := max(1, start+g.rand.IntN(len(bounds)-start))
	return "BETWEEN " + bounds[start] + " AND " + bounds[end] + pick(g.rand, []string{"", "", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"})
}

func (g *generator) subquery(k kind, s scope) *node {
	outer := slices.Concat(s.columns, s.outer)
	if g.oneIn(4) {
		outer = nil
	}
	s.windows, s.grouped = false, nil
	other := g.anyKind()
	switch {
	case k != boolean || g.oneIn(8):
		return piece("(%s)", g.oneRow(k, outer)).as(k)
	case g.oneIn(3):
		return piece(pick(g.rand, []string{"EXISTS (%s)", "(NOT EXISTS (%s))"}), g.query([]kind{other}, outer)).as(k)
	case g.oneIn(3):
		op := g.fill(comparison+" {ANY|ALL}", clause, nil).String()
		return piece("(%s "+op+" (%s))", g.expr(other, s, 0), g.query([]kind{other}, outer)).as(k)
	}
	return piece("(%s "+pick(g.rand, []string{"IN", "NOT IN"})+" (%s))", g.expr(other, s, g.rand.IntN(2)), g.query([]kind{other}, outer)).as(k)
}
