package random

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
)

// rich makes queries with JSON, lists, structs, zones, intervals and templates. Its forms stay clear of the
// differences from PostgreSQL that docs/sql.md lists, so that no answer has to be excused.
var rich = &vocabulary{
	kinds: []kind{integer, integer, integer, decimal, text, text, text, boolean, date, timestamp, instant, document, document,
		document, integers, texts, pair},
	columns: []column{
		{"i", integer}, {"j", integer}, {"d", decimal}, {"s", text}, {"b", boolean}, {"dt", date}, {"ts", timestamp}, {"tz", instant},
		{"doc", document}, {"info", document}, {"nums", integers}, {"tags", texts}, {"p", pair},
	},
	partitionings: []string{"i", "truncate(1, s)", "year(dt)", "day(tz)", "hour(tz)", "month(ts)", "bucket(3, tz)"},
	forms:         withScalarForms(richForms),
	aggregates:    aggregateForms,
	ordered: [kindCount][]string{
		integer: {"any_value({i} ORDER BY {=} DESC NULLS LAST)"},
		text:    {"string_agg(" + aText + ", '/' ORDER BY CAST({=} AS text))", "CAST(sum({v}) AS text)"},
		document: {"jsonb_agg({j} ORDER BY {=})", "jsonb_agg(DISTINCT {j} ORDER BY {=})", "jsonb_agg({p} ORDER BY {=})",
			"any_value({j} ORDER BY {=})", "jsonb_object_agg('k', {j} ORDER BY {=})", "jsonb_object_agg(coalesce(" + aText + ", 'k'), 1)"},
		integers: {"array_agg(" + anInteger + " ORDER BY {=})"},
		texts:    {"array_agg(DISTINCT " + aText + " ORDER BY CAST({=} AS text))"},
		pair:     {"(array_agg({p} ORDER BY {=}))[{1|2}]"},
	},
	postgres: true,
}

// PostgreSQL picks its functions by exact types.
const (
	anInteger = "CAST({i} AS integer)"
	aText     = "CAST({s} AS text)"
)

const (
	key      = "{'a'|'a'|'b'|'ab'|'c'}"
	index    = "{0|1|2|(-1)}"
	path     = "{ARRAY['a']|ARRAY['a','a']|ARRAY['b','1']|ARRAY['0']|ARRAY['0','a']|ARRAY['1']}"
	unit     = "{'year'|'quarter'|'month'|'week'|'day'|'hour'|'minute'|'second'}"
	zone     = "{'UTC'|'America/New_York'|'Asia/Kolkata'|'PST'|'MSK'|'Australia/Lord_Howe'}"
	clockTag = "{HH24|HH12|MI|SS|SSSS|MS|US|FF2|AM|p.m.}"
	dateTag  = "{YYYY|YY|Y,YYY|IYYY|IY|IW|ID|IDDD|MM|DD|DDD|D|J|WW|W|Q|CC|Month|MON|Day|dy|RM|BC}"
	dateText = "'{|FM}" + dateTag + "{|||th}{ |-|/|\"x\"}" + dateTag + " {|FM}" + clockTag + "'"
	digits   = "'{|FM}{9990|0000|9G999|999999|S999999|9}{|.9|.00|D999|.90}{|| %}'"
)

// ifJSON guards a form that fails on other kinds of JSON. The form reads the document as {=}.
func ifJSON(kinds, form string) string {
	return "CASE WHEN jsonb_typeof({j}) IN (" + kinds + ") THEN " + form + " END"
}

// scalarAt takes a part as text, unless that is an array or an object, which PostgreSQL spells anew.
func scalarAt(operator, place string) string {
	return "CASE WHEN jsonb_typeof({j} " + operator + " " + place + ") NOT IN ('array', 'object') THEN {=} " + operator + "> " + place + " END"
}

// roundTrip writes a value with a template, and reads it back with the same.
func roundTrip(read, value string, templates ...string) (forms []string) {
	for _, template := range templates {
		forms = append(forms, read+"(to_char("+value+", '"+template+"'), '"+template+"')")
	}
	return forms
}

var richForms = [kindCount][]string{
	integer: {
		"({I})[{0|1|2|3}]", "({I})[" + anInteger + "]", "cardinality({I})", "array_length({S}, 1)",
		"array_position({I}, " + anInteger + ")",
		"array_position({S}, " + aText + ")", "({p}).n", "({p}).n", ifJSON("'array'", "jsonb_array_length({=})"),
		"CAST(extract({year|month|day|hour|minute|isodow|doy|week|isoyear|timezone} FROM {z}) AS integer)",
		"CAST(extract({year|month|day|hour|minute} FROM {v}) AS integer)", "(CAST(floor(extract(epoch FROM {v})) AS bigint) / 100000)",
	},
	decimal: roundTrip("to_number", "{d}", "S9999999999.99", "FM9G999G999G990D00", "9999999999.9MI", "9999999999PR"),
	text: {
		scalarAt("->", "'a'"), scalarAt("->", "'b'"), scalarAt("#>", "ARRAY['a','a']"), scalarAt("#>", "ARRAY['b','1']"),
		scalarAt("#>", "ARRAY['-1']"), "(to_jsonb({S}) ->> " + index + ")", "jsonb_typeof({j})", "({S})[{1|2|3}]", "({p}).s",
		"array_to_string({I}, ',')", "array_to_string({S}, '/', '?')", "CAST({v} AS text)", "CAST({v} AS text)", "CAST({z} AS text)",
		"CAST({t} AS text)", "to_char({t}, " + dateText + ")", "to_char({D}, " + dateText + ")", "to_char({z}, " + dateText + ")",
		"to_char({z}, '{TZ|OF|TZH:TZM}')", "to_char({v}, '{YYYY|MM|DD|DDD} " + clockTag + "')", "to_char({d}, " + digits + ")",
		"to_char({i}, " + digits + ")", "to_char({i}, '{999th|FMRN|9.99EEEE|99V9|999PR|SG999}')", "concat({b}, {D})",
		"quote_nullable(" + aText + ")",
		"substring({s} FROM {'a?(?:ab)?'|'b.?'|'[a-c]+'})",
	},
	boolean: {
		"({j} {@>|<@} {j})", "({j} ? " + key + ")", "({j} ?& {S})", "({j} ?| {S})",
		"({j} = CAST({'1.0'|'[1.0, 2e0]'|'10.00'} AS jsonb))",
		"({I} {@>|<@|&&} {I})", "({S} {@>|<@|&&} {S})", "({i} " + comparison + " {ANY|ALL} (CAST({I} AS integer[])))",
		"({s} = ANY (CAST({S} AS text[])))",
		"({j} IS {NULL|NOT NULL})", "({I} IS NULL)", "({s} IS {NULL|NOT NULL})", "({v} " + comparison + " {v})",
		"({z} " + comparison + " {t})", "({z} " + comparison + " {D})",
	},
	date: append(roundTrip("to_date", "{D}", "YYYY-MM-DD", "IYYY IW ID", "IYYY IDDD", "YYYY DDD", "J", "YYYY WW", "YYYY MM W",
		"FMDay, FMMonth DDth YYYY", "CC YY RM"),
		"CAST({z} AS date)"),
	timestamp: {"({t} {+|-} {v})", "({D} {+|-} {v})", "({z} AT TIME ZONE " + zone + ")", "CAST({z} AS timestamp)",
		"date_trunc(" + unit + ", {t})",
		"date_bin(INTERVAL {'15 minutes'|'1 day'|'7 days'}, {t}, {t})"},
	instant: append(roundTrip("to_timestamp", "{z}", "YYYY-MM-DD HH24:MI:SS.US TZH:TZM", "YYYYMMDD HH12 MI AM", "J SSSS",
		"DD Mon YYYY HH24:MI:SS.MS OF"),
		"({z} {+|-} {v})", "({z} {+|-} {v})", "({t} AT TIME ZONE "+zone+")", "CAST({t} AS timestamptz)", "CAST({D} AS timestamptz)",
		"date_trunc("+unit+", {z})", "date_trunc("+unit+", {z}, 'Asia/Kolkata')"),
	span: {
		"({v} {+|-} {v})", "(- {v})", "({v} * {2|(-1)|0.5|1.5})", "({v} / {2|4|(-3)})", "({t} - {t})", "({z} - {z})", "age({t}, {t})",
		"{justify_days|justify_hours|justify_interval}({v})", "CAST({v} AS interval {YEAR|MONTH|DAY|DAY TO HOUR|MINUTE|SECOND(1)})",
		"INTERVAL {'2.718'|'3 4:05'|'-1 day 02:03:04.5'} {DAY|HOUR TO MINUTE|MINUTE TO SECOND|SECOND(2)}",
		"CASE WHEN {b} THEN {v} ELSE {v} END",
		"make_interval(0, {1|14}, 0, " + anInteger + " % 100)", "date_trunc({'year'|'month'|'day'|'hour'}, {v})",
	},
	document: {
		"({j} -> " + key + ")", ifJSON("'array', 'object'", "{=} -> "+index), "({j} #> " + path + ")", "({j} || {j})",
		"jsonb_strip_nulls({j})",
		ifJSON("'object', 'array'", "{=} - "+key), ifJSON("'array'", "{=} - "+index),
		ifJSON("'object'", "{=} #- {ARRAY['a']|ARRAY['a','0']|ARRAY['b','1']}"),
		ifJSON("'object'", "jsonb_set({=}, ARRAY["+key+"], {j})"), "jsonb_build_object('b', {j}, 'a', {i})",
		"jsonb_build_array({j}, " + aText + ", {b})",
		"jsonb_build_object('a', {p}, 'a', {I})", "to_jsonb({I})", "to_jsonb({S})", "to_jsonb({p})", "to_jsonb({i})",
		"to_jsonb(" + aText + ")",
		"CAST(row_to_json({p}) AS jsonb)", "CAST(CAST({j} AS json) -> " + key + " AS jsonb)", "to_jsonb({D})", "to_jsonb({t})",
		"to_jsonb(ARRAY[{j}, {j}])", "(ARRAY[{j}, {j}])[{1|2}]", "CAST(CAST({j} AS text) AS jsonb)",
		"CAST(jsonb_build_array(jsonb_build_array({j})) ->> 0 AS jsonb)",
	},
	integers: {
		"ARRAY[" + anInteger + ", " + anInteger + "]", "({I} || {I})", "({I} || " + anInteger + ")",
		"array_prepend(" + anInteger + ", {I})",
		"array_cat({I}, {I})", "array_remove({I}, " + anInteger + ")", "array_replace({I}, " + anInteger + ", " + anInteger + ")",
		"({I})[{1|2}:{1|2|5}]",
	},
	texts: {
		"ARRAY[" + aText + "]", "({S} || {S})", "array_append({S}, " + aText + ")", "array_remove({S}, " + aText + ")",
		"({S})[{1|2}:{1|3}]",
		"string_to_array({s}, {'a'|' '|''})", "regexp_split_to_array({s}, {'a'|' +'|'b*'})", "regexp_match({s}, {'(a)(b)?'|'.$'})",
		"CAST({I} AS text[])",
	},
	pair: {pairOf(anInteger + ", " + aText), pairOf("({p}).n, ({p}).s"), "(ARRAY[{p}, {p}])[{1|2|3}]"},
}

// notForPostgres marks forms that depend on its locale, could make a list of lists, or could ask whether a struct is null.
var notForPostgres = []string{"upper", "ILIKE", "ARRAY[{X}", "{X} IS {NULL"}

func withScalarForms(own [kindCount][]string) [kindCount][]string {
	for k := range own {
		own[k] = slices.Concat(own[k], own[k], slices.DeleteFunc(slices.Clone(forms[k]), func(form string) bool {
			return slices.ContainsFunc(notForPostgres, func(part string) bool { return strings.Contains(form, part) })
		}))
	}
	return own
}

// elements returns a table of the parts of a list or a document, which may come from the tables before it.
func (g *generator) elements(before []column) (*node, scope) {
	source := pick(g.rand, []struct {
		form  string
		kinds []kind
	}{
		{"unnest({I})", []kind{integer}},
		{"unnest({S}) WITH ORDINALITY", []kind{text, integer}},
		{"unnest({I}, {S})", []kind{integer, text}},
		{"jsonb_array_elements(" + ifJSON("'array'", "{=}") + ") WITH ORDINALITY", []kind{document, integer}},
		{"jsonb_array_elements_text(to_jsonb({S}))", []kind{text}},
		{"jsonb_each(" + ifJSON("'object'", "{=}") + ")", []kind{text, document}},
		{"jsonb_each_text(to_jsonb({p}))", []kind{text, text}},
	})
	alias, s := g.alias(), scope{columns: before, flat: true}
	names := []string{"c0", "c1"}[:len(source.kinds)]
	call := g.fill(source.form, clause, func(k kind) *node { return g.expr(k, s, g.rand.IntN(2)) })
	return piece("%s "+alias+" ("+strings.Join(names, ", ")+")", call), scopeOf(alias, source.kinds)
}

// projection returns deep expressions of one table, which try many more values than a query that filters and groups.
func (g *generator) projection(kinds []kind) *node {
	g.queries = 0
	from, s := g.table(nil)
	items := make([]*node, len(kinds))
	for i, k := range kinds {
		items[i] = piece("%s AS c"+strconv.Itoa(i), g.expr(k, s, 1+g.rand.IntN(4)))
	}
	return piece("SELECT %s FROM %s", list(", ", items), from)
}

// sessionZones take turns by dataset.
var sessionZones = []string{"UTC", "America/New_York", "Asia/Kolkata"}

// setup returns the statements that prepare a session for the queries of a seed's dataset.
func (words *vocabulary) setup(seed uint64) []statement {
	dataset := seed / queriesPerDataset
	set := "SET TIME ZONE '" + sessionZones[dataset%uint64(len(sessionZones))] + "'"
	return append([]statement{{set, set}}, words.tables(dataset)...)
}

func isNested(k kind) bool { return k >= document }

// respell writes the nested columns as JSON of one spelling, with keys in order and no spaces.
func respell(table answer.Table, kinds []kind) error {
	for _, row := range table.Rows {
		for i, k := range kinds {
			if !isNested(k) || row[i] == answer.Null {
				continue
			}
			var value any
			if err := json.Unmarshal([]byte(row[i]), &value); err != nil {
				return err
			}
			text, err := json.Marshal(value)
			if err != nil {
				return err
			}
			row[i] = string(text)
		}
	}
	return nil
}
