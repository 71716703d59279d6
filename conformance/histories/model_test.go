package histories

import (
	"fmt"

	"github.com/anishathalye/porcupine"
)

const keys = 5

// state has the value of each key, or absent.
type state [keys]int64

const absent = 0

type kind string

const (
	readAll  kind = "read all"
	read     kind = "read"
	insert   kind = "insert"
	upsert   kind = "upsert"
	remove   kind = "delete"
	addToTwo kind = "add to two"  // a transaction of two UPDATEs, either of which may match nothing
	addToOdd kind = "add to odd"  // an UPDATE whose condition is on the value
	copyRow  kind = "copy"        // a SERIALIZABLE transaction that reads one row and writes another
	lockCopy kind = "locked copy" // the same with FOR UPDATE
)

var kinds = []kind{readAll, read, insert, upsert, remove, addToTwo, addToOdd, copyRow, lockCopy}

type input struct {
	Kind       kind
	Key, Other int
	Value      int64
}

// output is what an operation saw. One that conflicted is not in the history, since it must have done nothing.
type output struct {
	Seen      state
	Affected  int64
	Duplicate bool
}

// apply returns what an operation must see and leave, when nothing else runs.
func apply(s state, in input) (output, state) {
	var out output
	switch in.Kind {
	case readAll:
		out.Seen = s
	case read:
		out.Seen[in.Key] = s[in.Key]
	case insert:
		out.Duplicate = s[in.Key] != absent
		if !out.Duplicate {
			s[in.Key], out.Affected = in.Value, 1
		}
	case upsert:
		s[in.Key], out.Affected = s[in.Key]+in.Value, 1
	case remove:
		if s[in.Key] != absent {
			s[in.Key], out.Affected = absent, 1
		}
	case addToTwo:
		for _, key := range []int{in.Key, in.Other} {
			if s[key] != absent {
				s[key] += in.Value
				out.Seen[key] = s[key]
			}
		}
	case addToOdd:
		for key, value := range s {
			if value != absent && value%2 == 1 {
				s[key] += in.Value
				out.Affected++
			}
		}
	case copyRow, lockCopy:
		out.Seen[in.Key] = s[in.Key]
		if s[in.Key] != absent {
			s[in.Other], out.Affected = s[in.Key]+in.Value, 1
		}
	}
	return out, s
}

var model = porcupine.Model{
	Init: func() any { return state{} },
	Step: func(before, in, out any) (bool, any) {
		want, after := apply(before.(state), in.(input))
		return want == out.(output), after
	},
	DescribeOperation: func(in, out any) string { return fmt.Sprintf("%+v → %+v", in, out) },
}
