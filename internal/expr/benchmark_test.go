package expr

import (
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// BenchmarkEvaluator reports nanoseconds per row for the shapes that dominate TPC-H.
func BenchmarkEvaluator(b *testing.B) {
	g, money := newGenerator(1), vector.DecimalOf(15, 2)
	layout := []Column{{ID: 1, Type: money}, {ID: 2, Type: money}, {ID: 3, Type: vector.DateType}, {ID: 4, Type: vector.StringType}}
	batch := vector.NewBatch([]*vector.Type{money, money, vector.DateType, vector.StringType})
	words := strings.Fields("carefully final deposits sleep slyly special packages express requests ironic accounts boost pending foxes")
	for range vector.DefaultBatchSize {
		var comment string
		for range 6 {
			comment += words[g.IntN(len(words))] + " "
		}
		batch.AppendValues(vector.IntValue(money, g.Int64N(1e7)), vector.IntValue(money, g.Int64N(11)),
			vector.IntValue(vector.DateType, 8000+g.Int64N(2500)), vector.StringValue(comment))
	}
	price, discount, day, comment := Ref(layout[0]), Ref(layout[1]), Ref(layout[2]), Ref(layout[3])
	date := func(days int64) *Expr { return Literal(vector.IntValue(vector.DateType, days)) }
	net := g.call("*", price, g.call("-", Literal(vector.IntValue(money, 100)), discount))
	year, _ := function.ResolveScalar("year", function.ArgsOf(day.Type))
	for name, e := range map[string]*Expr{
		"arithmetic": net,
		"range":      And(Predicate(OpGe, day, date(9000)), Predicate(OpLt, day, date(9365))),
		"columns":    Predicate(OpLt, price, discount),
		"case":       {Op: OpCase, Type: net.Type, Args: []*Expr{Predicate(OpLt, day, date(9000)), net, Literal(vector.IntValue(net.Type, 0))}},
		"like":       g.call("like", comment, Literal(vector.StringValue("%special%requests%"))),
		"like rare":  g.call("like", comment, Literal(vector.StringValue("%spiral%"))),
		"prefix":     g.call("like", comment, Literal(vector.StringValue("final%"))),
		"substring":  g.call("left", comment, Literal(vector.BigIntValue(2))),
		"year":       Call(year, day),
	} {
		b.Run(name, func(b *testing.B) {
			ev, err := Compile(e, layout, nil)
			for err == nil && b.Loop() {
				if e.Type.Kind == vector.Boolean {
					_, err = ev.Select(batch)
				} else {
					_, err = ev.Eval(batch)
				}
			}
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.Len), "ns/row")
		})
	}
}
