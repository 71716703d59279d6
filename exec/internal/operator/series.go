package operator

import (
	"context"

	"github.com/icebergsql/icebergsql/internal/expr"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func (x executor) openSeries(ctx context.Context, n *plan.Series, hints []hint) (stream, error) {
	columns := n.Input.Columns()
	input := layoutOf(columns)
	operands := input.addAll([]*expr.Expr{n.Start, n.Stop, n.Step})
	rows, err := x.openComputed(ctx, n.Input, hintsOn(hints, columns), input.exprs)
	if err != nil {
		return nil, err
	}
	return expandBatches(rows, func() (expander, error) {
		s := &seriesMaker{repeater: repeater{width: len(columns)}, batchSize: x.batchSize, operands: operands, values: vector.New(n.Output.Type)}
		if n.Step.Type.Kind != vector.Interval {
			return s, nil
		}
		plus, err := function.ResolveScalar("+", function.ArgsOf(n.Output.Type, vector.IntervalType))
		if err != nil {
			return nil, err
		}
		s.plus, s.plusArgs = plus.NewKernel(x.env), newVectors(2)
		return s, nil
	}), nil
}

type seriesMaker struct {
	repeater
	batchSize int
	operands  []int // start, stop, step
	values    *vector.Vector

	// The row's series, while running.
	running     bool
	value, stop int64
	step        vector.Value
	descending  bool

	plus     function.Kernel // for steps of days or months
	plusArgs []*vector.Vector
	sum      vector.Vector
}

func (s *seriesMaker) start(_ context.Context, batch *vector.Batch) error {
	s.input, s.row, s.running = batch, -1, false
	return nil
}

func (s *seriesMaker) next() (*vector.Batch, error) {
	s.rows = s.rows[:0]
	s.values.Reset(s.values.Type)
	for len(s.rows) < s.batchSize && (s.running || s.row+1 < s.input.Len) {
		var err error
		if s.running {
			err = s.run()
		} else {
			err = s.startRow()
		}
		if err != nil {
			return nil, err
		}
	}
	if s.values.Len = len(s.rows); s.values.Len == 0 {
		return nil, nil
	}
	return s.output(s.values), nil
}

func (s *seriesMaker) startRow() error {
	s.row++
	operand := func(i int) vector.Value { return s.input.Columns[s.operands[i]].Value(s.row) }
	start, stop, step := operand(0), operand(1), operand(2)
	if start.Null || stop.Null || step.Null {
		return nil
	}
	direction := step.Compare(vector.Value{Type: step.Type})
	if direction == 0 {
		return sqlerr.New(sqlerr.InvalidParameterValue, "the step of generate_series cannot be zero")
	}
	if step.Type.Kind == vector.Interval && step.Period.Months == 0 && step.Period.Days == 0 {
		step = vector.BigIntValue(step.Period.Micros)
	}
	s.running, s.value, s.stop, s.step, s.descending = true, start.Int, stop.Int, step, direction < 0
	return nil
}

// run adds values until the batch is full or the series ends.
func (s *seriesMaker) run() error {
	for s.running && len(s.rows) < s.batchSize {
		if s.value != s.stop && s.value < s.stop == s.descending {
			s.running = false
			break
		}
		s.rows, s.values.Ints = append(s.rows, int32(s.row)), append(s.values.Ints, s.value)
		following := s.value + s.step.Int
		if s.step.Type.Kind == vector.Interval {
			s.plusArgs[0].SetConstant(vector.IntValue(s.values.Type, s.value), 1)
			s.plusArgs[1].SetConstant(s.step, 1)
			if err := s.plus(s.plusArgs, 1, &s.sum); err != nil {
				return err
			}
			following = s.sum.Value(0).Int
		}
		// A value that does not advance has overflowed, or met an interval of mixed signs.
		s.running, s.value = following != s.value && following < s.value == s.descending, following
	}
	return nil
}
