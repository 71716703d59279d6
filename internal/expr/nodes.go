package expr

import (
	"unsafe"

	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/vector"
)

type literalNode struct {
	value vector.Vector
}

func newLiteral(value vector.Value, t *vector.Type) *literalNode {
	n := new(literalNode)
	if value.Null {
		value.Type = t
	}
	text := value.Text
	value.Text = ""
	n.value.SetConstant(value, 1)
	if text != "" && value.Type.Layout() == vector.BytesLayout { // every worker has a node, and the text may be long
		n.value.BorrowData(unsafe.Slice(unsafe.StringData(text), len(text)))
		n.value.Spans[0].Len = uint32(len(text))
	}
	return n
}

func (n *literalNode) eval(f *frame) (*vector.Vector, error) {
	n.value.Len = len(f.rows)
	return &n.value, nil
}

type columnNode struct {
	position int
	gathered vector.Vector
}

func (n *columnNode) eval(f *frame) (*vector.Vector, error) {
	column := f.batch.Columns[n.position]
	if f.whole() {
		return column, nil
	}
	n.gathered.Gather(column, f.rows)
	return &n.gathered, nil
}

type callNode struct {
	kernel function.Kernel
	args   []node
	values []*vector.Vector
	out    vector.Vector
}

func (s *scope) newCall(f *function.Scalar, e *Expr) *callNode {
	return &callNode{kernel: f.NewKernel(s.env), args: s.nodes(e.Args), values: make([]*vector.Vector, len(e.Args))}
}

func (n *callNode) eval(f *frame) (_ *vector.Vector, err error) {
	for i, arg := range n.args {
		if n.values[i], err = arg.eval(f); err != nil {
			return nil, err
		}
	}
	return &n.out, n.kernel(n.values, len(f.rows), &n.out)
}

// relabelNode is a cast that changes no stored value.
type relabelNode struct {
	arg              node
	t                *vector.Type
	view, dictionary vector.Vector
}

func (n *relabelNode) eval(f *frame) (*vector.Vector, error) {
	v, err := n.arg.eval(f)
	if err != nil {
		return nil, err
	}
	n.view = *v
	n.view.Type = n.t
	if v.Form == vector.Dictionary {
		n.dictionary = *v.Dict
		n.dictionary.Type, n.view.Dict = n.t, &n.dictionary
	}
	return &n.view, nil
}

type fieldNode struct {
	arg        node
	field      int
	flat, view vector.Vector
	nulls      []bool
}

func (n *fieldNode) eval(f *frame) (*vector.Vector, error) {
	v, err := n.arg.eval(f)
	if err != nil {
		return nil, err
	}
	v = v.Flat(&n.flat)
	field := v.Children[n.field]
	if !v.HasNulls() {
		return field, nil
	}
	n.nulls = append(n.nulls[:0], v.Nulls...)
	for i, null := range field.Nulls {
		n.nulls[i] = n.nulls[i] || null
	}
	n.view = *field
	n.view.Nulls = n.nulls
	return &n.view, nil
}

type notNode struct {
	arg       node
	flat, out vector.Vector
}

func (n *notNode) eval(f *frame) (*vector.Vector, error) {
	v, err := n.arg.eval(f)
	if err != nil {
		return nil, err
	}
	v = v.Flat(&n.flat)
	n.out.Resize(vector.BooleanType, v.Len)
	n.out.Nulls = append(n.out.Nulls, v.Nulls...)
	for i, b := range v.Bools {
		n.out.Bools[i] = !b
	}
	return &n.out, nil
}

type unlessFailsNode struct {
	arg     node
	allTrue vector.Vector
}

func (n *unlessFailsNode) eval(f *frame) (*vector.Vector, error) {
	if v, err := n.arg.eval(f); err == nil || function.IsInterruption(err) {
		return v, err
	}
	n.allTrue.SetConstant(vector.BoolValue(true), len(f.rows))
	return &n.allTrue, nil
}

// branch is an operand that runs only on some rows.
type branch struct {
	node  node
	frame frame
	flat  vector.Vector
}

func (s *scope) branches(exprs []*Expr) []branch {
	branches := make([]branch, len(exprs))
	for i, e := range exprs {
		branches[i].node = s.child().node(e)
	}
	return branches
}

// evalOn returns a flat vector with an entry for each of rows.
func (b *branch) evalOn(batch *vector.Batch, rows []int32) (*vector.Vector, error) {
	b.frame.narrow(batch, rows)
	v, err := b.node.eval(&b.frame)
	if err != nil {
		return nil, err
	}
	return v.Flat(&b.flat), nil
}

// logicNode is AND or OR in three-valued logic.
type logicNode struct {
	decisive   bool // the value that settles the result
	branches   []branch
	out        vector.Vector
	open, rows []int32
}

func (n *logicNode) eval(f *frame) (*vector.Vector, error) {
	n.out.Resize(vector.BooleanType, len(f.rows))
	n.open = append(n.open[:0], vector.Identity(len(f.rows))...)
	for i := 0; i < len(n.branches) && len(n.open) > 0; i++ {
		v, err := n.branches[i].evalOn(f.batch, f.rowsAt(n.open, &n.rows))
		if err != nil {
			return nil, err
		}
		n.settle(v)
	}
	return &n.out, nil
}

// settle combines v, which has an entry per open position, and closes the positions that it decides.
func (n *logicNode) settle(v *vector.Vector) {
	kept := 0
	if !v.HasNulls() && !n.out.HasNulls() {
		for i, position := range n.open {
			n.out.Bools[position], n.open[kept] = v.Bools[i], position
			kept += oneIf(v.Bools[i] != n.decisive)
		}
	} else {
		nulls := n.out.EnsureNulls()
		for i, position := range n.open {
			decided := !v.IsNull(i) && v.Bools[i] == n.decisive
			n.out.Bools[position], n.open[kept] = decided == n.decisive, position
			nulls[position] = !decided && (nulls[position] || v.IsNull(i))
			kept += oneIf(!decided)
		}
	}
	n.open = n.open[:kept]
}

// scatter copies the values of a branch to some rows of out.
func scatter(meter *function.Meter, out, values *vector.Vector, rows []int32) error {
	if out.Type.Layout() >= vector.BytesLayout {
		if err := meter.Add(values.Weight(0, len(rows)), out.Len); err != nil {
			return err
		}
	}
	out.Scatter(values, rows)
	return nil
}

type coalesceNode struct {
	t          *vector.Type
	meter      *function.Meter
	branches   []branch
	out        vector.Vector
	open, rows []int32
}

func (n *coalesceNode) eval(f *frame) (*vector.Vector, error) {
	n.out.Resize(n.t, len(f.rows))
	n.open = append(n.open[:0], vector.Identity(len(f.rows))...)
	for i := 0; i < len(n.branches) && len(n.open) > 0; i++ {
		v, err := n.branches[i].evalOn(f.batch, f.rowsAt(n.open, &n.rows))
		if err != nil || i == 0 && !v.HasNulls() {
			return v, err
		}
		if err := scatter(n.meter, &n.out, v, n.open); err != nil {
			return nil, err
		}
		kept := 0
		for at, null := range v.Nulls {
			n.open[kept] = n.open[at]
			kept += oneIf(null)
		}
		n.open = n.open[:kept]
	}
	return &n.out, nil
}

type caseNode struct {
	t               *vector.Type
	meter           *function.Meter
	conditions      []step
	results         []branch // one more than conditions
	prefills        bool     // the ELSE is a number or a null: every row gets it, which spares finding the rows left over
	out             vector.Vector
	rest, positions []int32
}

func (s *scope) newCase(e *Expr) *caseNode {
	n := &caseNode{t: e.Type, meter: s.meter}
	var results []*Expr
	for i, arg := range e.Args {
		if i%2 == 0 && i < len(e.Args)-1 {
			n.conditions = append(n.conditions, step{selector: s.child().selector(arg, false)})
		} else {
			results = append(results, arg)
		}
	}
	n.results = s.branches(results)
	n.prefills = len(results) > 1 && results[len(results)-1].Op == OpLiteral && e.Type.Layout() <= vector.FloatLayout
	return n
}

func (n *caseNode) eval(f *frame) (_ *vector.Vector, err error) {
	last := len(n.results) - 1
	if n.prefills {
		v, _ := n.results[last].node.eval(f)
		v.Flat(&n.out)
		last--
	} else {
		n.out.Resize(n.t, len(f.rows))
	}
	for i, rest := 0, f.rows; i <= last && len(rest) > 0; i++ {
		taken := rest
		if i < len(n.conditions) {
			if taken, err = n.conditions[i].chooseAmong(f.batch, rest); err != nil {
				return nil, err
			}
		}
		if len(taken) == 0 {
			continue
		}
		v, err := n.results[i].evalOn(f.batch, taken)
		if err != nil || len(taken) == len(f.rows) {
			return v, err
		}
		if err := scatter(n.meter, &n.out, v, f.positionsOf(taken, &n.positions)); err != nil {
			return nil, err
		}
		if i == last || len(taken) == len(rest) {
			break
		}
		rest = without(rest, taken, &n.rest)
	}
	return &n.out, nil
}
