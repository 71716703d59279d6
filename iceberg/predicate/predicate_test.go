package predicate

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/icebergsql/icebergsql/iceberg"
)

const (
	number = iota + 1
	ratio
	text
	instant
)

const hour = 3600e6

var schema = iceberg.NewSchema(
	iceberg.Field{Name: "number", Type: iceberg.Type{Kind: iceberg.Int}},
	iceberg.Field{Name: "ratio", Type: iceberg.Type{Kind: iceberg.Double}},
	iceberg.Field{Name: "text", Type: iceberg.Type{Kind: iceberg.String}},
	iceberg.Field{Name: "instant", Type: iceberg.Type{Kind: iceberg.Timestamp}},
)

func integer(n int64) iceberg.Value   { return iceberg.IntValue(iceberg.Int, n) }
func double(f float64) iceberg.Value  { return iceberg.FloatValue(iceberg.Double, f) }
func timestamp(n int64) iceberg.Value { return iceberg.IntValue(iceberg.Timestamp, n) }

var domains = map[int][]iceberg.Value{
	number:  {{}, integer(math.MinInt32), integer(-11), integer(-1), integer(0), integer(9), integer(10), integer(math.MaxInt32)},
	ratio:   {{}, double(math.Inf(-1)), double(math.Copysign(0, -1)), double(0), double(1), double(math.Inf(1)), double(math.NaN())},
	text:    {{}, iceberg.StringValue(""), iceberg.StringValue("a"), iceberg.StringValue("ab"), iceberg.StringValue("abc"), iceberg.StringValue("b"), iceberg.StringValue("é")},
	instant: {{}, timestamp(-25 * hour), timestamp(-1), timestamp(0), timestamp(24*hour - 1), timestamp(24 * hour), timestamp(31 * 24 * hour)},
}

type row map[int]iceberg.Value

// truth orders SQL's results so that AND is the minimum and OR the maximum.
type truth int

const (
	no truth = iota
	unknown
	yes
)

func truthOf(b bool, operands ...iceberg.Value) truth {
	if slices.ContainsFunc(operands, iceberg.Value.IsNull) {
		return unknown
	}
	return map[bool]truth{false: no, true: yes}[b]
}

// drawPredicate returns a predicate, and its meaning row by row.
func drawPredicate(t *rapid.T, depth int) (*Predicate, func(row) truth) {
	field := rapid.IntRange(number, instant).Draw(t, "field")
	literal := rapid.SampledFrom(domains[field])
	switch choice := rapid.IntRange(0, 3+3*min(depth, 1)).Draw(t, "choice"); choice {
	case 0:
		return IsNull(field), func(r row) truth { return truthOf(r[field].IsNull()) }
	case 1:
		op, v := Op(rapid.IntRange(int(Eq), int(GtEq)).Draw(t, "op")), literal.Draw(t, "literal")
		return Compare(field, op, v), func(r row) truth {
			c := r[field].Compare(v)
			return truthOf([]bool{c == 0, c != 0, c < 0, c <= 0, c > 0, c >= 0}[op], r[field], v)
		}
	case 2:
		set := rapid.SliceOfN(literal, 0, 4).Draw(t, "set")
		return In(field, set...), func(r row) (result truth) {
			for _, v := range set {
				result = max(result, truthOf(r[field].Compare(v) == 0, r[field], v))
			}
			return result
		}
	case 3:
		prefix := rapid.SampledFrom(domains[text]).Draw(t, "prefix").Text()
		return StartsWith(text, prefix), func(r row) truth { return truthOf(strings.HasPrefix(r[text].Text(), prefix), r[text]) }
	case 4:
		p, f := drawPredicate(t, depth-1)
		return Not(p), func(r row) truth { return yes - f(r) }
	default:
		p, f := drawPredicate(t, depth-1)
		q, g := drawPredicate(t, depth-1)
		if choice == 5 {
			return And(p, q), func(r row) truth { return min(f(r), g(r)) }
		}
		return Or(p, q), func(r row) truth { return max(f(r), g(r)) }
	}
}

// drawStats describes values truthfully, and forgets some of what it could say.
func drawStats(t *rapid.T, values []iceberg.Value) ColumnStats {
	keep := func() bool { return rapid.IntRange(0, 4).Draw(t, "forget") < 4 }
	plain := slices.DeleteFunc(slices.Clone(values), func(v iceberg.Value) bool { return v.IsNull() || v.IsNaN() })
	stats := ColumnStats{
		NoNulls:  !slices.ContainsFunc(values, iceberg.Value.IsNull) && keep(),
		NoNaNs:   !slices.ContainsFunc(values, iceberg.Value.IsNaN) && keep(),
		NoValues: len(plain) == 0 && keep(),
	}
	if len(plain) > 0 && keep() {
		stats.Lower = slices.MinFunc(plain, iceberg.Value.Compare)
	}
	if len(plain) > 0 && keep() {
		stats.Upper = slices.MaxFunc(plain, iceberg.Value.Compare)
	}
	if !keep() {
		stats.MayContain = func(v iceberg.Value) bool { return slices.Contains(values, v) }
	}
	return stats
}

func TestOutcomeHoldsEveryRowsResult(t *testing.T) {
	choices := []iceberg.PartitionField{{SourceID: number}, {SourceID: ratio}, {SourceID: text}}
	for field, names := range map[int]string{number: "bucket[3] truncate[10] void", text: "bucket[2] truncate[1] truncate[2]", instant: "year month day hour bucket[2] zorder"} {
		for name := range strings.FieldsSeq(names) {
			choices = append(choices, iceberg.PartitionField{SourceID: field, Transform: iceberg.ParseTransform(name)})
		}
	}
	slices.SortFunc(choices, func(a, b iceberg.PartitionField) int {
		return strings.Compare(strconv.Itoa(a.SourceID)+a.Transform.String(), strconv.Itoa(b.SourceID)+b.Transform.String())
	})
	rapid.Check(t, func(t *rapid.T) {
		spec := &iceberg.PartitionSpec{Fields: rapid.SliceOfN(rapid.SampledFrom(choices), 0, 4).Draw(t, "spec")}
		rows := make([]row, rapid.IntRange(1, 3).Draw(t, "rows"))
		columns, partition := map[int]ColumnStats{}, map[int]ColumnStats{}
		for i := range rows {
			rows[i] = row{}
		}
		describe := func(value func(row) iceberg.Value) ColumnStats {
			var values []iceberg.Value
			for _, r := range rows {
				values = append(values, value(r))
			}
			return drawStats(t, values)
		}
		for field := number; field <= instant; field++ {
			for _, r := range rows {
				r[field] = rapid.SampledFrom(domains[field]).Draw(t, "value")
			}
			columns[field] = describe(func(r row) iceberg.Value { return r[field] })
		}
		for i, f := range spec.Fields {
			partition[i] = describe(func(r row) iceberg.Value { return f.Transform.Apply(r[f.SourceID]) })
		}
		for range 100 {
			p, meaning := drawPredicate(t, 2)
			outcome := p.Project(spec, schema).Evaluate(lookUp(partition), lookUp(columns))
			for _, r := range rows {
				if result := []Outcome{MayBeFalse, MayBeNull, MayBeTrue}[meaning(r)]; outcome&result == 0 {
					t.Fatalf("%s is %03b for %v, but the outcome is %03b", p.Format(schema.Name), result, r, outcome)
				}
			}
		}
	})
}

func lookUp(stats map[int]ColumnStats) Stats {
	return StatsFunc(func(id int) ColumnStats { return stats[id] })
}

func TestProofs(t *testing.T) {
	columns := lookUp(map[int]ColumnStats{
		number: {Lower: integer(10), Upper: integer(20), NoNulls: true},
		ratio:  {Lower: double(1), Upper: double(2), NoNulls: true},
		text:   {Lower: iceberg.StringValue("abc"), Upper: iceberg.StringValue("abz")},
	})
	for _, c := range []struct {
		p    *Predicate
		want Outcome
	}{
		{Compare(number, Lt, integer(10)), MayBeFalse},
		{Compare(number, GtEq, iceberg.IntValue(iceberg.Long, 10)), MayBeTrue},
		{In(number, integer(9), integer(21)), MayBeFalse},
		{Not(In(number, integer(9), iceberg.Value{})), MayBeNull},
		{Compare(number, Eq, iceberg.StringValue("x")), MayBeTrue | MayBeFalse},
		{Compare(ratio, Gt, double(5)), MayBeTrue | MayBeFalse},
		{Compare(ratio, Gt, double(0)), MayBeTrue},
		{StartsWith(text, "ab"), MayBeTrue | MayBeNull},
		{StartsWith(text, "ac"), MayBeFalse | MayBeNull},
		{And(Opaque(), IsNull(number)), MayBeFalse},
		{Not(And(Opaque(), Not(IsNull(number)))), anything},
	} {
		if got := c.p.Evaluate(columns); got != c.want {
			t.Errorf("%s: got %03b, want %03b", c.p.Format(schema.Name), got, c.want)
		}
	}
}

func TestProjectionProofs(t *testing.T) {
	const february = 31 * 24 * hour
	for _, c := range []struct {
		transform string
		partition iceberg.Value
		p         *Predicate
		want      Outcome
	}{
		{"month", integer(1), Compare(instant, Lt, timestamp(february)), MayBeFalse},
		{"month", integer(1), And(Compare(instant, GtEq, timestamp(february)), Compare(instant, Lt, timestamp(february+28*24*hour))), MayBeTrue},
		{"hour", integer(0), Compare(instant, Eq, timestamp(-1)), MayBeTrue | MayBeFalse},
		{"day", iceberg.Value{}, IsNull(instant), MayBeTrue},
		{"truncate[10]", integer(10), Compare(number, Gt, integer(19)), MayBeFalse},
		{"truncate[2]", iceberg.StringValue("ab"), StartsWith(text, "b"), MayBeFalse},
		// 34 hashes to 2017239379, which is bucket 3 of 16.
		{"bucket[16]", integer(3), Compare(number, Eq, integer(34)), MayBeTrue | MayBeFalse},
		{"bucket[16]", integer(4), Compare(number, NotEq, integer(34)), MayBeTrue},
	} {
		spec := &iceberg.PartitionSpec{Fields: []iceberg.PartitionField{{SourceID: c.p.Fields()[0], Transform: iceberg.ParseTransform(c.transform)}}}
		if got := c.p.Project(spec, schema).Evaluate(lookUp(map[int]ColumnStats{0: Constant(c.partition)}), nil); got != c.want {
			t.Errorf("%s in %s partition %v: got %03b, want %03b", c.p.Format(schema.Name), c.transform, c.partition, got, c.want)
		}
	}
}
