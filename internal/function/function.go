// Package function is the registry of SQL functions, operators, casts and aggregates.
package function

import (
	"time"

	"github.com/icebergsql/icebergsql/internal/vector"
)

// Env is what functions may know about the statement that calls them.
type Env struct {
	Location  *time.Location // the session's time zone
	Now       time.Time      // when the transaction began
	Catalog   string
	Namespace string
	MySQL     bool // dialect=mysql
}

// Kernel computes n rows into out, which it resizes. Arguments may have any form.
type Kernel func(args []*vector.Vector, n int, out *vector.Vector) error

// Scalar is a function or operator resolved for some argument types.
type Scalar struct {
	Name     string         // the canonical spelling
	Args     []*vector.Type // what the caller must cast the arguments to
	Result   *vector.Type
	Strict   bool // a null argument gives null
	Volatile bool // may differ between calls in one statement
	Total    bool // no argument makes it fail, so it may run on rows that a filter would have removed

	// Increasing promises that, while the other arguments stay the same, a greater last argument
	// never gives a smaller result.
	Increasing bool

	// NewKernel returns a kernel for one goroutine.
	NewKernel func(env *Env) Kernel
}

// Aggregate is an aggregate function resolved for some argument types.
type Aggregate struct {
	Name           string         // the canonical spelling; count(*) is "count" without arguments
	Args           []*vector.Type // what the caller must cast the arguments to
	Result         *vector.Type
	State          []*vector.Type // the columns of Accumulator.Export
	OrderSensitive bool           // ORDER BY inside the call can change its result

	// New returns an accumulator without groups, for one goroutine.
	New func(env *Env) Accumulator
}

// Accumulator holds one aggregate's state for groups numbered from 0. It copies what it keeps.
type Accumulator interface {
	// Grow adds empty groups until there are n.
	Grow(n int)
	// Update adds row i of args, of any form, to groups[i]. Nil groups send all n rows to group 0.
	Update(groups []int32, args []*vector.Vector, n int) error
	// Export writes the state of the given groups into one vector per State column.
	Export(groups []int32, state []*vector.Vector)
	// Merge adds exported row i to groups[i], as if its input came after what the group has seen.
	Merge(groups []int32, state []*vector.Vector) error
	// Finish writes the results of the given groups into out. It leaves their state as it is.
	Finish(groups []int32, out *vector.Vector) error
	// Reset drops every group.
	Reset()
	// MemorySize returns the bytes held, cheaply.
	MemorySize() int64
}
