package predicate

import (
	"math"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/iceberg"
)

// Outcome is the set of results that a predicate may have over some rows.
type Outcome uint8

// The members of an Outcome.
const (
	MayBeTrue Outcome = 1 << iota
	MayBeFalse
	MayBeNull

	anything = MayBeTrue | MayBeFalse | MayBeNull
)

// MayMatch reports whether some row might match. If not, the rows can be skipped.
func (o Outcome) MayMatch() bool { return o&MayBeTrue != 0 }

// AllMatch reports whether every row is proven to match.
func (o Outcome) AllMatch() bool { return o == MayBeTrue }

func (o Outcome) not() Outcome { return o&MayBeNull | o&MayBeTrue<<1 | o&MayBeFalse>>1 }

func (o Outcome) and(p Outcome) Outcome {
	result := o&p&MayBeTrue | (o|p)&MayBeFalse
	if (o|p)&MayBeNull != 0 && o&^MayBeFalse != 0 && p&^MayBeFalse != 0 {
		result |= MayBeNull
	}
	return result
}

func possible(isTrue, isFalse bool) (o Outcome) {
	if isTrue {
		o = MayBeTrue
	}
	if isFalse {
		o |= MayBeFalse
	}
	return o
}

// ColumnStats is what is proven about one column over some rows. The zero value proves nothing.
type ColumnStats struct {
	// Lower and Upper bound the values that are neither null nor NaN, and need
	// not be attained. Null means unknown. If either is NaN, or they are the
	// wrong way round, both are ignored.
	Lower, Upper iceberg.Value
	NoNulls      bool
	// NoNaNs need only be set for floating-point columns.
	NoNaNs bool
	// NoValues says that every row is null or NaN.
	NoValues bool
	// MayContain, if set, reports false for values that are proven absent, as a
	// bloom filter does. It is asked only about literals within the bounds,
	// and never about NaN or a floating-point zero, which have several encodings.
	MayContain func(iceberg.Value) bool
}

// Constant returns the statistics of a column in which every row is v.
func Constant(v iceberg.Value) ColumnStats {
	if v.IsNull() || v.IsNaN() {
		return ColumnStats{NoValues: true, NoNulls: v.IsNaN(), NoNaNs: v.IsNull()}
	}
	return ColumnStats{Lower: v, Upper: v, NoNulls: true, NoNaNs: true}
}

// Stats describes some rows, column by column.
type Stats interface {
	Column(field int) ColumnStats
}

// StatsFunc adapts a function to Stats.
type StatsFunc func(field int) ColumnStats

// Column calls f.
func (f StatsFunc) Column(field int) ColumnStats { return f(field) }

// Evaluate returns the results that p may have over the rows that stats describes.
func (p *Predicate) Evaluate(stats Stats) Outcome { return p.evaluate(nil, stats) }

func (p *Predicate) evaluate(partition, columns Stats) Outcome {
	if p == nil {
		return MayBeTrue
	}
	switch p.op {
	case opConstant:
		return p.constant
	case opNot:
		return p.children[0].evaluate(partition, columns).not()
	case opAnd, opOr:
		// OR is the negation of the AND of its negated terms.
		negateForOr := func(o Outcome) Outcome {
			if p.op == opOr {
				return o.not()
			}
			return o
		}
		result := MayBeTrue
		for _, child := range p.children {
			if result = result.and(negateForOr(child.evaluate(partition, columns))); result == MayBeFalse {
				break
			}
		}
		return negateForOr(result)
	}
	result := anything
	for i := range p.sources {
		result &= p.testPartition(&p.sources[i], partition)
	}
	if settled := result&(result-1) == 0; columns != nil && !settled {
		// Statistics that contradict the partition are not proof of anything.
		if both := result & p.test(columns.Column(p.field)); both != 0 {
			result = both
		}
	}
	return result
}

var nan = iceberg.FloatValue(iceberg.Double, math.NaN())

// test evaluates a leaf.
func (p *Predicate) test(c ColumnStats) Outcome {
	if c.NoValues && c.NoNulls && c.NoNaNs {
		return anything
	}
	if p.op == opIsNull {
		return possible(!c.NoNulls, !c.NoValues || !c.NoNaNs)
	}
	var result Outcome
	if !c.NoValues {
		result = p.testValues(c)
	}
	if !c.NoNaNs && p.values[0].Kind().IsFloating() {
		result |= p.testRange(nan, nan, nil)
	}
	if p.listsNull && result&MayBeFalse != 0 {
		result = result&^MayBeFalse | MayBeNull
	}
	if !c.NoNulls {
		result |= MayBeNull
	}
	return result
}

func (p *Predicate) testValues(c ColumnStats) Outcome {
	literal, lower, upper := p.values[0], c.Lower, c.Upper
	usable := func(bound iceberg.Value) bool { return bound.IsNull() || sameOrder(bound, literal) && !bound.IsNaN() }
	if !usable(lower) || !usable(upper) || !upper.IsNull() && lower.Compare(upper) > 0 {
		return MayBeTrue | MayBeFalse
	}
	if upper.IsNull() && literal.Kind().IsFloating() {
		upper = iceberg.FloatValue(iceberg.Double, math.Inf(1))
	}
	return p.testRange(lower, upper, c.MayContain)
}

// testRange evaluates a leaf over the values between two bounds, either of which may be null.
func (p *Predicate) testRange(lower, upper iceberg.Value, mayContain func(iceberg.Value) bool) Outcome {
	if p.op == opIn {
		return p.testSet(lower, upper, mayContain)
	}
	literal := p.values[0]
	// Null sorts first, which is right for an unknown lower bound only.
	low, high := lower.Compare(literal), 1
	if !upper.IsNull() {
		high = upper.Compare(literal)
	}
	switch p.op {
	case Lt:
		return possible(low < 0, high >= 0)
	case LtEq:
		return possible(low <= 0, high > 0)
	case Gt:
		return possible(high > 0, low <= 0)
	case GtEq:
		return possible(high >= 0, low < 0)
	}
	lowerHas := strings.HasPrefix(lower.Text(), literal.Text())
	upperHas := strings.HasPrefix(upper.Text(), literal.Text())
	return possible((low <= 0 || lowerHas) && high >= 0, !lowerHas || !upperHas)
}

func (p *Predicate) testSet(lower, upper iceberg.Value, mayContain func(iceberg.Value) bool) Outcome {
	first, _ := slices.BinarySearchFunc(p.values, lower, iceberg.Value.Compare)
	for _, v := range p.values[first:] {
		if !upper.IsNull() && v.Compare(upper) > 0 {
			break
		}
		if mayContain == nil || v.Kind().IsFloating() && v.Float() == 0 || mayContain(v) {
			return possible(true, lower.IsNull() || lower.Compare(upper) != 0)
		}
	}
	return MayBeFalse
}

// sameOrder reports whether two values can be compared.
func sameOrder(a, b iceberg.Value) bool {
	return orderOf(a.Kind()) == orderOf(b.Kind()) && a.Scale() == b.Scale()
}

func orderOf(k iceberg.Kind) iceberg.Kind {
	switch k {
	case iceberg.Int:
		return iceberg.Long
	case iceberg.Float:
		return iceberg.Double
	case iceberg.String, iceberg.Fixed:
		return iceberg.Binary
	}
	return k
}
