package operator

import (
	"context"

	"github.com/icebergsql/icebergsql/exec/internal/hashtable"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// joiner is one worker's probe of a joinTable.
type joiner struct {
	*joinTable
	batchSize    int
	rightMatched rowFlags
	prober       *hashtable.Prober
	passes       *pairEvaluator // the condition
	tested       *pairEvaluator
	out          *assembler
	// pairwise says that pairs are output as they are found. Otherwise all are looked at first.
	pairwise bool

	left     *vector.Batch
	leftKeys []*vector.Vector
	finished bool
	matched  []bool  // by left row
	partners []int32 // by left row, where there is at most one
	unknown  []bool  // by left row: some match made Test null
	rows     []int32
	settled  []bool
	nulls    []bool
	seconds  map[*partialIndex]*hashtable.Prober
}

func (x executor) newJoiner(t *joinTable, rightMatched rowFlags) (*joiner, error) {
	j := &joiner{joinTable: t, batchSize: x.batchSize, rightMatched: rightMatched, prober: t.main.NewProber(), out: newAssembler(t, t.outputs)}
	switch t.kind {
	case plan.InnerJoin, plan.RightJoin:
		j.pairwise = true
	case plan.LeftJoin, plan.FullJoin:
		j.pairwise = !t.main.Unique()
	}
	var err error
	if j.passes, err = x.newPairEvaluator(t, t.condition); err == nil {
		j.tested, err = x.newPairEvaluator(t, t.test)
	}
	return j, err
}

func (j *joiner) start(ctx context.Context, left *vector.Batch) error {
	j.left, j.finished = left, false
	j.leftKeys = pick(j.leftKeys, left.Columns, j.keys[leftSide])
	j.prober.Start(j.leftKeys, left.Len)
	j.matched = cleared(j.matched, left.Len)
	switch {
	case j.pairwise:
		return nil
	case j.kind == plan.MarkJoin:
		return j.findMarks(ctx)
	case j.kind == plan.SemiJoin || j.kind == plan.AntiJoin:
		return j.search(ctx, j.prober, j.matched, j.noteMatched)
	case j.kind == plan.RightSemiJoin || j.kind == plan.RightAntiJoin:
		return j.search(ctx, j.prober, j.matched, j.noteRightOnly)
	}
	j.partners = cleared(j.partners, left.Len)
	return j.search(ctx, j.prober, nil, j.notePartners)
}

// search passes all pairs to note, but gives up left rows that are marked in settled, unless that is nil.
func (j *joiner) search(ctx context.Context, prober *hashtable.Prober, settled []bool, note func(left, right []int32) error) error {
	for prober.More() {
		if err := ctx.Err(); err != nil {
			return err
		}
		left, right, err := j.nextPairs(prober)
		if err == nil && len(left) > 0 {
			err = note(left, right)
		}
		if err != nil {
			return err
		}
		if settled != nil {
			prober.Drop(settled)
		}
	}
	return nil
}

// nextPairs returns some pairs that satisfy the condition.
func (j *joiner) nextPairs(prober *hashtable.Prober) (left, right []int32, err error) {
	left, right = prober.Next(j.batchSize)
	if j.passes == nil || len(left) == 0 {
		return left, right, nil
	}
	passing, err := j.passes.evaluator.Select(j.passes.pairs(j.left, left, right))
	if err != nil {
		return nil, nil, err
	}
	return pick(left, left, passing), pick(right, right, passing), nil
}

func (j *joiner) noteMatched(left, _ []int32) error {
	for _, row := range left {
		j.matched[row] = true
	}
	return nil
}

func (j *joiner) noteRight(right []int32) {
	if j.rightMatched != nil {
		for _, row := range right {
			j.rightMatched.add(row)
		}
	}
}

// noteRightOnly avoids going over many equal right rows once for each of many left ones: without a
// condition, whoever flagged a row goes on to flag those after it, so others may stop there.
func (j *joiner) noteRightOnly(left, right []int32) error {
	if j.passes != nil {
		j.noteRight(right)
		return nil
	}
	for i, row := range left {
		if !j.matched[row] && !j.rightMatched.add(right[i]) {
			j.matched[row] = true
		}
	}
	return nil
}

func (j *joiner) notePartners(left, right []int32) error {
	for i, row := range left {
		if j.matched[row] {
			return sqlerr.New(sqlerr.Cardinality, "more than one row returned by a subquery used as an expression")
		}
		j.matched[row], j.partners[row] = true, right[i]
	}
	j.noteRight(right)
	return nil
}

func (j *joiner) findMarks(ctx context.Context) error {
	j.unknown = cleared(j.unknown, j.left.Len)
	if j.test != nil && !j.hashesTest() {
		return j.search(ctx, j.prober, j.matched, j.noteTest)
	}
	if err := j.search(ctx, j.prober, j.matched, j.noteMatched); err != nil || j.test == nil {
		return err
	}
	// What is left is to tell false from null, which takes a null on one side or the other.
	if j.withNulls != nil {
		j.settled = append(j.settled[:0], j.matched...)
		if err := j.findUnknown(ctx, j.withNulls); err != nil {
			return err
		}
	}
	if j.settleAllButNulls(j.leftKeys[j.plainKeys:]) && len(j.bySolid.keys) < len(j.leftKeys) {
		if err := j.findUnknown(ctx, &j.bySolid); err != nil {
			return err
		}
	}
	if j.settleAllButNulls(pick(nil, j.leftKeys, j.bySolid.keys[j.plainKeys:])) {
		return j.findUnknown(ctx, &j.byPlain)
	}
	return nil
}

// settleAllButNulls leaves unsettled the undecided rows with a null in keys. It is false if keys have no null.
func (j *joiner) settleAllButNulls(keys []*vector.Vector) bool {
	nulls := anyNull(j.nulls, keys)
	if nulls == nil {
		return false
	}
	j.nulls, j.settled = nulls, vector.Sized(j.settled, len(nulls))
	for row, null := range nulls {
		j.settled[row] = !null || j.unknown[row]
	}
	return true
}

// findUnknown looks in an index for a row that makes Test null, for each left row that is not settled.
func (j *joiner) findUnknown(ctx context.Context, partial *partialIndex) error {
	if j.seconds[partial] == nil {
		index, err := partial.of(ctx, j.joinTable)
		if err != nil {
			return err
		}
		if j.seconds == nil {
			j.seconds = map[*partialIndex]*hashtable.Prober{}
		}
		j.seconds[partial] = index.NewProber()
	}
	prober := j.seconds[partial]
	prober.Start(pick(nil, j.leftKeys, partial.keys), j.left.Len)
	prober.Drop(j.settled)
	return j.search(ctx, prober, j.unknown, j.noteTest)
}

func (j *joiner) noteTest(left, right []int32) error {
	if len(left) == 0 {
		return nil
	}
	results, err := j.tested.evaluator.Eval(j.tested.pairs(j.left, left, right))
	if err != nil {
		return err
	}
	results = results.Flat(&j.tested.flat)
	for i, row := range left {
		if results.IsNull(i) {
			j.unknown[row] = true
		} else if results.Bools[i] {
			j.matched[row] = true
		}
	}
	return nil
}

func (j *joiner) next() (*vector.Batch, error) {
	if j.pairwise && j.prober.More() {
		left, right, err := j.nextPairs(j.prober)
		if err != nil {
			return nil, err
		}
		if j.keepsUnmatched(leftSide) {
			err = j.noteMatched(left, right)
		}
		j.noteRight(right)
		return j.out.pairs(j.left, left, right), err
	}
	if j.finished {
		return nil, nil
	}
	j.finished = true
	switch {
	case j.kind == plan.MarkJoin:
		return j.out.marked(j.left, j.matched, j.unknown), nil
	case j.kind == plan.SemiJoin || j.kind == plan.AntiJoin || j.pairwise && j.keepsUnmatched(leftSide):
		j.rows = rowsWhere(j.rows, j.matched, j.kind == plan.SemiJoin)
		return j.out.leftOnly(j.left, j.rows), nil
	case j.keepsUnmatched(leftSide):
		j.rows = rowsWhere(j.rows, j.matched, false)
		return j.out.partnered(j.left, j.partners, j.rows), nil
	}
	return nil, nil
}

func (j *joiner) close() {
	for _, p := range [...]*pairEvaluator{j.passes, j.tested} {
		if p != nil {
			p.evaluator.Release()
		}
	}
}

type pairEvaluator struct {
	*assembler
	evaluator *expr.Evaluator
	flat      vector.Vector
}

func (x executor) newPairEvaluator(t *joinTable, p *pairExpr) (*pairEvaluator, error) {
	if p == nil {
		return nil, nil
	}
	evaluator, err := expr.Compile(p.expr, p.columns, x.env)
	return &pairEvaluator{assembler: newAssembler(t, p.origins), evaluator: evaluator}, err
}
