package tablescan

import (
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// foundFilter applies a scan's filter to the rows that a lookup found.
type foundFilter struct {
	request    source.Request
	tests      []func(*vector.Batch) ([]int32, error) // nil until there are rows
	evaluators []*expr.Evaluator
}

// compile puts the terms that may fail last, as a scan does, so that they never see a row with another key.
func (f *foundFilter) compile() error {
	s := f.request.Scan
	layout := make([]expr.Column, len(s.Reads))
	for i, read := range s.Reads {
		layout[i] = read.Column
	}
	var free, guarded []*expr.Expr
	for _, term := range expr.Conjuncts(s.Filter) {
		column, values := equality(term)
		switch {
		case len(values) == 1 && HashesAlike(column.Type, values[0].Type):
			at := slices.IndexFunc(layout, func(c expr.Column) bool { return c.ID == column.Column.ID })
			f.tests = append(f.tests, equalTo(at, values[0]))
		case isGuarded(term):
			guarded = append(guarded, term)
		default:
			free = append(free, term)
		}
	}
	for _, term := range append(free, guarded...) {
		evaluator, err := expr.Compile(term, layout, f.request.Env)
		if err != nil {
			return err
		}
		f.tests, f.evaluators = append(f.tests, evaluator.Select), append(f.evaluators, evaluator)
	}
	return nil
}

// equalTo tests a flat column of integers or bytes. On a row or two, an evaluator costs more to compile than to run.
func equalTo(column int, value *vector.Value) func(*vector.Batch) ([]int32, error) {
	return func(rows *vector.Batch) (keep []int32, _ error) {
		values := rows.Columns[column]
		isInteger := values.Type.Layout() == vector.IntLayout
		for row := range rows.Len {
			if value.Null || values.IsNull(row) {
				continue
			}
			if isInteger && values.Int128(row) == value.Int128() || !isInteger && values.Text(row) == value.Text {
				keep = append(keep, int32(row))
			}
		}
		return keep, nil
	}
}

// apply returns the scan's outputs for the rows that pass, or nil if none does.
func (f *foundFilter) apply(rows *vector.Batch) (*vector.Batch, error) {
	if f.tests == nil {
		if err := f.compile(); err != nil {
			return nil, err
		}
	}
	for _, test := range f.tests {
		keep, err := test(rows)
		if len(keep) == 0 || err != nil {
			return nil, err
		}
		if len(keep) < rows.Len {
			passed := new(vector.Batch)
			passed.Gather(rows, keep)
			rows = passed
		}
	}
	rows.Columns = rows.Columns[:len(rows.Columns)-f.request.Scan.FilterOnly]
	return rows, nil
}

func (f *foundFilter) close() {
	for _, evaluator := range f.evaluators {
		evaluator.Release()
	}
}
