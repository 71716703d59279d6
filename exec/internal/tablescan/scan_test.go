package tablescan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/exec/internal/pipeline"
	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/exec/internal/spill"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/predicate"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/vector"
)

var idColumn = expr.Column{ID: 1, Name: "id", Type: vector.BigIntType}

// null stands for a null id.
const null = -1

// fixture is a table of one column, without a catalog or manifests.
type fixture struct {
	*testing.T
	view     *scan.Table
	tasks    []scan.Task
	sequence int64
}

func newFixture(t *testing.T, groupRows int) *fixture {
	md, err := iceberg.NewMetadata(iceberg.TableDefinition{
		Location:   t.TempDir(),
		Schema:     iceberg.NewSchema(iceberg.Field{Name: "id", Type: iceberg.Type{Kind: iceberg.Long}}),
		Properties: map[string]string{"write.parquet.row-group-limit": fmt.Sprint(groupRows)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return &fixture{T: t, view: &scan.Table{Metadata: md, Store: blobio.New(blobio.Options{})}}
}

func batchOf(ids []int64) *vector.Batch {
	batch := vector.NewBatch([]*vector.Type{vector.BigIntType})
	for _, id := range ids {
		value := vector.BigIntValue(id)
		value.Null = id == null
		batch.AppendValues(value)
	}
	return batch
}

func (f *fixture) write(w *datafile.Writer, err error) func(ids []int64) *manifest.Entry {
	return func(ids []int64) *manifest.Entry {
		if err != nil {
			f.Fatal(err)
		}
		if err := w.Write(batchOf(ids)); err != nil {
			f.Fatal(err)
		}
		files, err := w.Close()
		if err != nil || len(files) != 1 {
			f.Fatal(len(files), err)
		}
		f.sequence++
		return &manifest.Entry{DataFile: files[0], SequenceNumber: f.sequence, FirstRowID: iceberg.None}
	}
}

func (f *fixture) insert(ids []int64) {
	entry := f.write(datafile.NewWriter(f.Context(), f.view.Metadata, f.view.Store, datafile.WriteOptions{}))(ids)
	f.tasks = append(f.tasks, scan.Task{Entry: entry})
}

// deleteKeys deletes from the files that there are now.
func (f *fixture) deleteKeys(ids []int64) {
	md := f.view.Metadata
	options := datafile.WriteOptions{Fields: md.Schema().Fields}
	entry := f.write(datafile.NewEqualityDeleteWriter(f.Context(), md, f.view.Store, md.Spec(), options))(ids)
	for i := range f.tasks {
		f.tasks[i].Deletes = append(f.tasks[i].Deletes, entry)
	}
}

func (f *fixture) scanOf(filter *expr.Expr) (*Table, *plan.Scan) {
	table := New("t", f.view, scan.Options{Schema: f.view.Metadata.Schema()}).WithTasks(f.tasks)
	return table, &plan.Scan{Table: table, Filter: filter, Reads: []plan.ScanColumn{{Column: idColumn, Path: []int{0}}}}
}

// run is how a scan is read, and then what it took.
type run struct {
	filter        *expr.Expr
	offset, limit int64 // the limit is of memory
	threads       int
	forced        bool

	peak    int64
	spilled atomic.Int64
}

// read also checks that closing the scan gives back all its memory.
func (f *fixture) read(r *run) (ids []int64) {
	budget := memory.NewBudget(r.limit)
	space := spill.NewSpace(budget, f.TempDir(), vector.DefaultBatchSize, r.forced).CountedIn(&r.spilled)
	defer space.Close()
	table, node := f.scanOf(r.filter)
	node.Offset = r.offset
	threads := max(r.threads, 1)
	opened, err := table.Open(f.Context(), source.Request{
		Scan: node, BatchSize: vector.DefaultBatchSize, Threads: threads, Counters: new(source.Counters), Space: space,
	})
	if err != nil {
		f.Fatal(err)
	}
	serial := pipeline.NewSerial(opened, threads, 1<<20, false)
	for {
		batch, err := serial.Next(f.Context())
		if err != nil {
			f.Fatal(err)
		}
		if batch == nil {
			break
		}
		for row := range batch.Len {
			if value := batch.Columns[0].Value(row); value.Null {
				ids = append(ids, null)
			} else {
				ids = append(ids, value.Int)
			}
		}
	}
	serial.Close()
	if budget.Used() != 0 {
		f.Errorf("a closed scan holds %d bytes", budget.Used())
	}
	r.peak = space.Peak()
	return ids
}

func count(from, to int64) (ids []int64) {
	for id := from; id < to; id++ {
		ids = append(ids, id)
	}
	return ids
}

func compare(op expr.Op, id int64) *expr.Expr {
	return expr.Predicate(op, expr.Ref(idColumn), expr.Literal(vector.BigIntValue(id)))
}

func TestMorselsCoverEachRowOnceAndInOrder(t *testing.T) {
	const rows = 5 * smallestMorsel
	for _, groupRows := range []int{9_999, 100_000, rows} {
		f := newFixture(t, groupRows)
		f.insert(count(0, 3))
		f.insert(count(3, rows))
		for _, offset := range []int64{0, 2, 3, 70_001, rows - 1, rows} {
			for _, threads := range []int{1, 4} {
				if got := f.read(&run{offset: offset, threads: threads}); !slices.Equal(got, count(offset, rows)) {
					t.Errorf("groups of %d, from %d on %d threads: %d rows", groupRows, offset, threads, len(got))
				}
			}
		}
	}
}

func TestPagesAreChargedAndATinyLimitStillReadsThem(t *testing.T) {
	f, random := newFixture(t, 1<<20), rand.New(rand.NewPCG(1, 0))
	ids := make([]int64, 20_000)
	for i := range ids {
		ids[i] = random.Int64()
	}
	f.insert(ids)
	r := &run{limit: 1 << 10}
	if got := f.read(r); !slices.Equal(got, ids) || r.peak < 8*8192 {
		t.Errorf("%d rows, with a peak of %d bytes", len(got), r.peak)
	}
}

func TestEqualityDeletesGiveTheSameRowsInMemoryAndSpilled(t *testing.T) {
	for seed := range uint64(8) {
		f, random := newFixture(t, 100), rand.New(rand.NewPCG(seed, 0))
		var live []int64
		for step := range 6 {
			ids, least := make([]int64, 1+random.IntN(400)), random.Int64N(300)
			for i := range ids {
				ids[i] = max(null, least+random.Int64N(300)-20)
			}
			if step%2 == 0 {
				f.insert(ids)
				live = append(live, ids...)
			} else {
				f.deleteKeys(ids)
				live = slices.DeleteFunc(live, func(id int64) bool { return slices.Contains(ids, id) })
			}
		}
		edge := random.Int64N(500)
		for filter, passes := range map[*expr.Expr]func(int64) bool{
			nil:                      func(int64) bool { return true },
			compare(expr.OpGe, edge): func(id int64) bool { return id >= edge },
			expr.Or(compare(expr.OpEq, edge), expr.Predicate(expr.OpIsNull, expr.Ref(idColumn))): func(id int64) bool {
				return id == edge || id == null
			},
		} {
			want := slices.DeleteFunc(slices.Clone(live), func(id int64) bool { return !passes(id) })
			for _, forced := range []bool{false, true} {
				if got := f.read(&run{filter: filter, forced: forced, threads: 2}); !slices.Equal(got, want) {
					t.Fatalf("seed %d, %v, spilled %t:\n got %v\nwant %v", seed, filter, forced, got, want)
				}
			}
		}
	}
}

func TestOnlyKeysThatCanMatterAreLoadedAndTheRestSpill(t *testing.T) {
	const keys, small = 500_000, 1 << 20
	scattered := make([]int64, keys)
	for i := range scattered {
		scattered[i] = int64(i) * 1_000_003 % keys * 2
	}
	f := newFixture(t, 1<<18)
	f.insert(count(0, 10))
	f.insert(count(2*keys-10, 2*keys))
	f.deleteKeys(scattered)

	all := &run{limit: small}
	if got := f.read(all); len(got) != 10 || all.spilled.Load() == 0 || all.peak > 24*small {
		t.Errorf("%v, with %d bytes spilled and a peak of %d", got, all.spilled.Load(), all.peak)
	}
	byKey := &run{limit: small, filter: expr.Or(compare(expr.OpEq, 4), compare(expr.OpEq, 2*keys-1))}
	if got := f.read(byKey); !slices.Equal(got, []int64{2*keys - 1}) || byKey.spilled.Load() > 0 || byKey.peak > small {
		t.Errorf("by key: %v, with a peak of %d", got, byKey.peak)
	}
	f.tasks = f.tasks[:1]
	byBounds := &run{limit: small}
	if got := f.read(byBounds); !slices.Equal(got, []int64{1, 3, 5, 7, 9}) || byBounds.spilled.Load() > 0 || byBounds.peak > small {
		t.Errorf("by bounds: %v, with a peak of %d", got, byBounds.peak)
	}
}

func TestATermThatCanFailSeesNoDeletedRow(t *testing.T) {
	divide, err := function.ResolveScalar("/", function.ArgsOf(vector.BigIntType, vector.BigIntType))
	if err != nil {
		t.Fatal(err)
	}
	ten := expr.Literal(vector.BigIntValue(10))
	divides := expr.Predicate(expr.OpLe, expr.Call(divide, ten, expr.Ref(idColumn)), ten)
	f := newFixture(t, 100)
	f.insert(count(0, 5))
	f.deleteKeys([]int64{0})
	for _, filter := range []*expr.Expr{
		divides, expr.And(divides, compare(expr.OpGt, 0)), expr.And(divides, expr.Or(compare(expr.OpGt, 0), expr.Not(divides))),
	} {
		if got := f.read(&run{filter: filter}); !slices.Equal(got, count(1, 5)) {
			t.Errorf("%s: %v", filter.Format(function.FormatLiteral), got)
		}
	}
}

func randomCondition(random *rand.Rand, depth int) *expr.Expr {
	literal := func() *expr.Expr {
		value := vector.BigIntValue(random.Int64N(4))
		value.Null = random.IntN(6) == 0
		return expr.Literal(value)
	}
	op := []expr.Op{expr.OpEq, expr.OpNe, expr.OpLt, expr.OpLe, expr.OpGt, expr.OpGe, expr.OpSame}[random.IntN(7)]
	switch random.IntN(4 + 3*min(depth, 1)) {
	case 0:
		return expr.Predicate(op, expr.Ref(idColumn), literal())
	case 1:
		return expr.Predicate(op, literal(), expr.Ref(idColumn))
	case 2:
		return expr.Predicate(expr.OpIn, expr.Ref(idColumn), literal(), literal())
	case 3:
		return expr.Predicate(expr.OpIsNull, expr.Ref(idColumn))
	case 4:
		return expr.Not(randomCondition(random, depth-1))
	case 5:
		return expr.And(randomCondition(random, depth-1), randomCondition(random, depth-1))
	}
	return expr.Or(randomCondition(random, depth-1), randomCondition(random, depth-1))
}

// Files are skipped, and dropped whole, by what the predicate says.
func TestAPredicateNeverContradictsItsCondition(t *testing.T) {
	table, node := newFixture(t, 100).scanOf(nil)
	random, ids := rand.New(rand.NewPCG(1, 0)), count(null, 5)
	rows, decided := batchOf(ids), 0
	for range 2000 {
		condition := randomCondition(random, 3)
		evaluator, err := expr.Compile(condition, []expr.Column{idColumn}, nil)
		if err != nil {
			t.Fatal(err)
		}
		passed, err := evaluator.Select(rows)
		if err != nil {
			t.Fatal(err)
		}
		converted := table.newConverter(node).convert(condition)
		for row, id := range ids {
			stats := predicate.Constant(datafile.IcebergValue(rows.Columns[0].Value(row)))
			outcome := converted.Evaluate(predicate.StatsFunc(func(int) predicate.ColumnStats { return stats }))
			if passes := slices.Contains(passed, int32(row)); passes && !outcome.MayMatch() || !passes && outcome.AllMatch() {
				t.Fatalf("%s is %t for %d, but its predicate says %v", condition.Format(function.FormatLiteral), passes, id, outcome)
			}
			if !outcome.MayMatch() || outcome.AllMatch() {
				decided++
			}
		}
	}
	if decided < 1000*len(ids) {
		t.Errorf("the predicates decided only %d rows", decided)
	}
}
