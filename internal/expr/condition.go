package expr

import (
	"slices"

	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// matcher writes to out those of rows whose stored values pass a test. Operands are flat, except
// that the second may be constant. Rows with a null may pass or not.
type matcher interface {
	match(a, b *vector.Vector, rows, out []int32) []int32
}

// nullRule says what a test makes of a null operand.
type nullRule uint8

const (
	nullIsUnknown nullRule = iota
	nullIsValue            // the matcher sees to nulls, and the result is never null
	missIsUnknown          // an IN list holds a null
)

// testNode is a comparison, IN or IS NULL, both as a node and as a selector.
type testNode struct {
	matcher matcher
	meter   *function.Meter
	nulls   nullRule
	args    []node
	columns []int // per operand: the batch's column that holds it, or -1
	flat    [2]vector.Vector
	rows    []int32
	out     vector.Vector
}

func (s *scope) newTest(e *Expr, negated bool) *testNode {
	t := &testNode{meter: s.meter}
	operands := e.Args
	switch e.Op {
	case OpIsNull:
		t.matcher, t.nulls = nullMatcher{negated}, nullIsValue
	case OpSame:
		t.matcher, t.nulls = &sameMatcher{negated: negated}, nullIsValue
	case OpIn:
		operands = e.Args[:1]
		if slices.ContainsFunc(e.Args[1:], (*Expr).IsNullLiteral) {
			t.nulls = missIsUnknown
		}
		t.matcher = newSetMatcher(e.Args[0].Type, e.Args[1:], negated)
	default:
		t.matcher, operands = s.newComparison(e, negated)
	}
	t.args = s.nodes(operands)
	for _, operand := range operands {
		t.columns = append(t.columns, s.directColumn(operand))
	}
	return t
}

// operands returns vectors to test at rows. Where they can be the batch's own columns nothing is
// gathered, and rows are the frame's; otherwise they are positions in it.
func (t *testNode) operands(f *frame, mayBeDirect bool) (values [2]*vector.Vector, rows []int32, err error) {
	direct := mayBeDirect
	for i, column := range t.columns {
		_, literal := t.args[i].(*literalNode)
		direct = direct && (literal && i == 1 || column >= 0 && f.batch.Columns[column].Form == vector.Flat)
	}
	for i, arg := range t.args {
		if direct && t.columns[i] >= 0 {
			values[i] = f.batch.Columns[t.columns[i]]
		} else if values[i], err = arg.eval(f); err != nil {
			return values, nil, err
		}
		_, onlyNulls := t.matcher.(nullMatcher)
		if form := values[i].Form; form == vector.Dictionary && !onlyNulls || form == vector.Constant && i == 0 {
			values[i] = values[i].Flat(&t.flat[i])
		}
	}
	err = t.weigh(values[0], f, direct)
	if direct {
		return values, nil, err
	}
	return values, vector.Identity(len(f.rows)), err
}

// weigh divides rows that share so large a value that to compare them all would take long.
func (t *testNode) weigh(v *vector.Vector, f *frame, direct bool) error {
	_, onlyNulls := t.matcher.(nullMatcher)
	if layout := v.Type.Layout(); onlyNulls || layout <= vector.BytesLayout && len(v.Data) <= 2*vector.BatchBytes {
		return nil
	}
	from, to := 0, len(f.rows)
	if direct {
		from, to = int(f.rows[0]), int(f.rows[to-1])+1
	}
	return t.meter.Visit(v.Weight(from, to), len(f.rows))
}

func (t *testNode) choose(f *frame) ([]int32, error) {
	values, rows, err := t.operands(f, true)
	if err != nil {
		return nil, err
	}
	direct := rows == nil
	if direct {
		rows = f.rows
	}
	t.rows = vector.Sized(t.rows, len(rows))
	rows = t.matcher.match(values[0], values[1], rows, t.rows)
	if t.nulls != nullIsValue {
		for _, v := range values[:len(t.args)] {
			rows = dropNulls(v, rows, t.rows)
		}
	}
	if direct {
		return rows, nil
	}
	return f.rowsAt(rows, &t.rows), nil
}

func (t *testNode) eval(f *frame) (*vector.Vector, error) {
	values, positions, err := t.operands(f, false)
	if err != nil {
		return nil, err
	}
	t.rows = vector.Sized(t.rows, len(positions))
	t.out.Resize(vector.BooleanType, len(positions))
	clear(t.out.Bools)
	for _, position := range t.matcher.match(values[0], values[1], positions, t.rows) {
		t.out.Bools[position] = true
	}
	if t.nulls == missIsUnknown {
		for i := range t.out.EnsureNulls() {
			t.out.Nulls[i] = !t.out.Bools[i]
		}
	}
	for _, v := range values[:len(t.args)] {
		if t.nulls != nullIsValue && v.HasNulls() {
			for i, null := range t.out.EnsureNulls() {
				t.out.Nulls[i] = null || v.IsNull(i)
			}
		}
	}
	return &t.out, nil
}

type nullMatcher struct {
	negated bool
}

func (m nullMatcher) match(a, _ *vector.Vector, rows, out []int32) []int32 {
	switch {
	case a.HasNulls():
		return selectBools(a.Nulls, !m.negated, rows, out)
	case m.negated:
		return rows
	}
	return rows[:0]
}

type sameMatcher struct {
	negated bool
	plain   comparison
}

func (m *sameMatcher) match(a, b *vector.Vector, rows, out []int32) []int32 {
	m.plain.passes = equal
	if m.negated {
		m.plain.passes = less | greater
	}
	if a.HasNulls() || b.HasNulls() {
		return selectCompared(a, b, m.plain.passes, rows, out)
	}
	return m.plain.match(a, b, rows, out)
}
