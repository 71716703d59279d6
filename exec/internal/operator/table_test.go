package operator

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type row = []vector.Value

// testTable serves rows as awkwardly as a scan may: in every form of vector, in buffers that it
// reuses, and obeying run-time filters for only some of them.
type testTable struct {
	types []*vector.Type
	rows  []row
	open  atomic.Int64 // sources and readers
	read  atomic.Int64
	// beforeBatch, unless nil, may fail or panic.
	beforeBatch func() error
}

func (t *testTable) Name() string              { return "test" }
func (t *testTable) Fields() []plan.TableField { return nil }
func (t *testTable) Statistics(context.Context, *plan.Scan) (plan.Statistics, error) {
	return plan.Statistics{}, nil
}

func (t *testTable) Open(_ context.Context, request source.Request) (source.Source, error) {
	t.open.Add(1)
	perBatch := min(request.BatchSize, 1+len(t.rows)/20)
	rows := ranged(len(t.rows), perBatch, func() producer {
		out := vector.NewBatch(t.types)
		dictionaries := make([]dictionary, len(t.types))
		return func(_ context.Context, from, to int) (*vector.Batch, error) {
			if t.beforeBatch != nil {
				if err := t.beforeBatch(); err != nil {
					return nil, err
				}
			}
			random := rand.New(rand.NewPCG(uint64(from), 1))
			positions := slices.DeleteFunc(countUp(nil, from, to), func(i int32) bool {
				return random.IntN(4) > 0 && t.excludes(request, t.rows[i])
			})
			t.read.Add(int64(len(positions)))
			out.Len = len(positions)
			for c, column := range out.Columns {
				t.fill(column, c, positions, &dictionaries[c], random)
			}
			return out, nil
		}
	})
	rows = &wrapped{rows, func(input source.Reader) (source.Reader, error) {
		t.open.Add(1)
		return &countedReader{input, t}, nil
	}}
	return onClose(rows, func() { t.open.Add(-1) }), nil
}

type countedReader struct {
	source.Reader
	table *testTable
}

func (r *countedReader) Close() { r.table.open.Add(-1) }

func (t *testTable) fill(out *vector.Vector, column int, positions []int32, d *dictionary, random *rand.Rand) {
	out.Reset(t.types[column])
	present := slices.IndexFunc(t.rows, func(r row) bool { return !r[column].Null })
	switch {
	case len(positions) == 1 && random.IntN(2) == 0:
		out.SetConstant(t.rows[positions[0]][column], 1)
	case present >= 0 && random.IntN(2) == 0:
		if d.entries == nil {
			d.entries, d.id = vector.New(out.Type), vector.NewDictID()
			for _, r := range t.rows {
				if r[column].Null {
					r = t.rows[present]
				}
				d.entries.AppendValue(r[column])
			}
		}
		out.SetDictionary(d.entries, d.id*uint64(random.IntN(2)), len(positions))
		for i, position := range positions {
			if out.Codes[i] = position; t.rows[position][column].Null {
				out.SetNull(i)
			}
		}
	default:
		for _, position := range positions {
			out.AppendValue(t.rows[position][column])
		}
	}
}

func (t *testTable) excludes(request source.Request, r row) bool {
	return slices.ContainsFunc(request.Filters, func(filter *source.RuntimeFilter) bool {
		limits, value := filter.Restriction.Load(), r[positionOf(request.Scan.Columns(), expr.Column{ID: filter.Column})]
		switch {
		case limits == nil:
			return false
		case value.Null:
			return !limits.KeepNulls
		case limits.Min != nil && value.Compare(*limits.Min) < 0, limits.Max != nil && value.Compare(*limits.Max) > 0:
			return true
		case limits.Values != nil:
			return !slices.ContainsFunc(limits.Values, func(v vector.Value) bool { return v.Compare(value) == 0 })
		case limits.NewSieve != nil:
			var v vector.Vector
			v.SetConstant(value, 1)
			return len(limits.NewSieve()(&v, nil)) == 0
		}
		return false
	})
}

// builder makes plans over random tables.
type builder struct {
	*rand.Rand
	ids    expr.IDs
	tables []*testTable
}

func newBuilder(seed int) *builder { return &builder{Rand: rand.New(rand.NewPCG(uint64(seed), 0))} }

func oneOf[T any](b *builder, choices ...T) T { return choices[b.IntN(len(choices))] }

var (
	wideType = vector.DecimalOf(38, 0)
	listType = vector.ListOf(vector.BigIntType)
	keyTypes = []*vector.Type{
		vector.BigIntType, vector.BigIntType, vector.BigIntType, vector.StringType, vector.StringType, vector.BooleanType,
		vector.DoubleType, wideType, vector.IntervalType, listType,
		vector.StructOf(vector.Field{Name: "a", Type: vector.StringType}, vector.Field{Name: "b", Type: vector.DoubleType}),
	}
)

// domain says which values a column gets.
type domain struct {
	t        *vector.Type
	distinct int
	spread   int64
	nulls    int // in ten
}

func (b *builder) domainOf(t *vector.Type) domain {
	return domain{t, oneOf(b, 2, 5, 20, 200), oneOf[int64](b, 1, 1, 1000, 1<<40, 1<<57), oneOf(b, 0, 0, 1, 5)}
}

func (b *builder) value(d domain) vector.Value {
	if b.IntN(10) < d.nulls {
		return vector.NullOf(d.t)
	}
	n := int64(b.IntN(d.distinct) - d.distinct/2)
	value := vector.Value{Type: d.t}
	switch d.t.Kind {
	case vector.Boolean:
		value.Bool = n%2 == 0
	case vector.BigInt:
		return vector.BigIntValue(n * d.spread)
	case vector.Decimal:
		return vector.DecimalValue(d.t, vector.MulInt64(n*d.spread, d.spread))
	case vector.Double:
		value.Float = oneOf(b, float64(n)/4, float64(n)/4, float64(n)/4, math.Copysign(0, -1), math.NaN(), math.Inf(int(n)))
	case vector.Interval:
		value.Period = oneOf(b, vector.Period{Months: int32(n)}, vector.Period{Days: 30 * int32(n)})
	case vector.String:
		value.Text = strings.Repeat("shared\x00", int(d.spread%3)) + strings.Repeat("\x00", int(n&1)) + fmt.Sprint(n / 2)[1:]
	case vector.List:
		for range b.IntN(4) {
			value.Items = append(value.Items, b.value(domain{vector.BigIntType, 2, 1, d.nulls}))
		}
	case vector.Struct:
		for _, field := range d.t.Fields {
			value.Items = append(value.Items, b.value(domain{field.Type, 3, 1, d.nulls}))
		}
	}
	return value
}

// scan returns a table of n rows. Column 0 numbers them, column 1 holds small integers, and the
// others have the given domains.
func (b *builder) scan(n int, domains ...domain) *plan.Scan {
	table := &testTable{types: []*vector.Type{vector.BigIntType}}
	domains = append([]domain{{vector.BigIntType, 9, 1, 1}}, domains...)
	for _, d := range domains {
		table.types = append(table.types, d.t)
	}
	for i := range n {
		r := row{vector.BigIntValue(int64(i))}
		for _, d := range domains {
			r = append(r, b.value(d))
		}
		table.rows = append(table.rows, r)
	}
	b.tables = append(b.tables, table)
	return b.scanOf(table, table.types)
}

func (b *builder) scanOf(table plan.Table, types []*vector.Type) *plan.Scan {
	scan := &plan.Scan{Table: table}
	for _, t := range types {
		scan.Reads = append(scan.Reads, plan.ScanColumn{Column: b.column(t)})
	}
	return scan
}

func (b *builder) column(t *vector.Type) expr.Column { return b.ids.NewColumn("c", t) }

func (b *builder) domains(n int) []domain {
	domains := make([]domain, n)
	for i := range domains {
		domains[i] = b.domainOf(oneOf(b, keyTypes...))
	}
	return domains
}

func (b *builder) rowCount() int { return oneOf(b, 0, 1, 7, 40, 40, 150) }

func ref(node plan.Node, position int) *expr.Expr { return expr.Ref(node.Columns()[position]) }

func integer(n int64) *expr.Expr { return expr.Literal(vector.BigIntValue(n)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func argsOf(exprs []*expr.Expr) (args []function.Arg) {
	for _, e := range exprs {
		args = append(args, function.Arg{Type: e.Type, Value: e.Value})
	}
	return args
}

func apply(name string, args ...*expr.Expr) *expr.Expr {
	return expr.Call(must(function.ResolveScalar(name, argsOf(args))), args...)
}

func (b *builder) aggregateCall(name string, args ...*expr.Expr) plan.AggregateCall {
	fn := must(function.ResolveAggregate(name, argsOf(args)))
	return plan.AggregateCall{Output: b.column(fn.Result), Func: fn, Args: args}
}

func (b *builder) assign(exprs ...*expr.Expr) (items []plan.Assignment) {
	for _, e := range exprs {
		items = append(items, plan.Assignment{Column: b.column(e.Type), Expr: e})
	}
	return items
}

// text writes values so that those which SQL holds equal look alike.
func text(values ...vector.Value) string {
	parts := make([]string, len(values))
	for i, v := range values {
		switch {
		case v.Null:
			parts[i] = "null"
		case v.Type.Kind.IsNested():
			parts[i] = "[" + text(v.Items...) + "]"
		case v.Type.Kind == vector.Interval:
			parts[i] = fmt.Sprint(v.Period.Length())
		case v.Type.Kind.IsFloat():
			parts[i] = fmt.Sprint(v.Float + 0)
		default:
			parts[i] = fmt.Sprintf("%q", function.Format(v, nil))
		}
	}
	return strings.Join(parts, " ")
}

func texts(rows []row) []string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = text(r...)
	}
	return lines
}

// run returns the rows of a plan, and fails the test if the run leaves anything behind.
func (b *builder) run(t *testing.T, root plan.Node, options Options) ([]row, error) {
	t.Helper()
	var rows []row
	err := b.visit(t, root, options, func(batch *vector.Batch) {
		for i := range batch.Len {
			r := make(row, len(batch.Columns))
			for c, column := range batch.Columns {
				r[c] = column.Value(i)
			}
			rows = append(rows, r)
		}
	})
	return rows, err
}

func (b *builder) visit(t *testing.T, root plan.Node, options Options, visit func(*vector.Batch)) error {
	t.Helper()
	if options.Budget == nil {
		options.Budget = memory.NewBudget(1 << 30)
	}
	if options.ForceSpill && options.TempDir == "" {
		options.TempDir = t.TempDir()
	}
	width := len(root.Columns())
	err := each(t.Context(), Open(t.Context(), root, options), func(batch *vector.Batch) error {
		if batch.Len == 0 || len(batch.Columns) != width || slices.ContainsFunc(batch.Columns, func(v *vector.Vector) bool { return v.Len != batch.Len }) {
			t.Fatalf("a malformed batch of %d rows and %d columns", batch.Len, len(batch.Columns))
		}
		visit(batch)
		return nil
	})
	b.checkClean(t, options)
	return err
}

func (b *builder) checkClean(t *testing.T, options Options) {
	t.Helper()
	if used := options.Budget.Used(); used != 0 {
		t.Errorf("%d bytes are still reserved", used)
	}
	if files, _ := os.ReadDir(options.TempDir); len(files) > 0 {
		t.Errorf("%d temporary files are left", len(files))
	}
	for _, table := range b.tables {
		if open := table.open.Load(); open != 0 {
			t.Errorf("%d sources and readers are still open", open)
		}
	}
}

var modes = []Options{
	{Threads: 1},
	{Threads: 3, BatchSize: 3},
	{Threads: 2, BatchSize: 16, ForceSpill: true},
	{Threads: 4, BatchSize: 2, ForceSpill: true, Profile: new(Profile)},
}

// checkAgainstModel runs random plans in every mode. Ordered says that their row order is defined.
func checkAgainstModel(t *testing.T, seeds int, ordered bool, build func(*builder) plan.Node) {
	t.Helper()
	dir := t.TempDir()
	for seed := range seeds {
		b := newBuilder(seed)
		root := build(b)
		modelRows, wantErr := new(model).tryRows(root)
		want := texts(modelRows)
		for number, mode := range modes {
			mode.TempDir = dir
			rows, err := b.run(t, root, mode)
			got := texts(rows)
			if (err != nil || wantErr != nil) && fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Fatalf("seed %d, mode %d: got error %v, want %v", seed, number, err, wantErr)
			}
			if !ordered {
				slices.Sort(got)
				slices.Sort(want)
			}
			if err == nil && !slices.Equal(got, want) {
				i := 0
				for i < min(len(got), len(want)) && got[i] == want[i] {
					i++
				}
				t.Fatalf("seed %d, mode %d: got %d rows, want %d; from row %d\ngot  %s\nwant %s",
					seed, number, len(got), len(want), i, got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
			}
		}
	}
}
