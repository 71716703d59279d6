package random

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// kind is the type of a generated expression.
type kind int

const (
	clause kind = iota // not an expression
	integer
	extreme // a BIGINT that may be at its limits, so it takes no arithmetic
	decimal
	double // of few binary digits, so that sums are exact
	text
	boolean
	date
	timestamp
	instant
	span // an interval; equal ones may be spelled differently, so none is ever picked among others
	document
	integers
	texts
	pair // a struct of the integer n and the text s
	kindCount
)

var typeNames = [kindCount]string{
	integer: "integer", extreme: "bigint", decimal: "decimal(9,2)", double: "double precision",
	text: "varchar", boolean: "boolean", date: "date", timestamp: "timestamp", instant: "timestamptz", span: "interval",
	document: "jsonb", integers: "integer[]", texts: "text[]", pair: "pair",
}

// node is a piece of SQL: a format with a %s for each part.
type node struct {
	kind     kind
	format   string
	parts    []*node
	optional bool // the query keeps one right answer without it
}

func piece(format string, parts ...*node) *node { return &node{format: format, parts: parts} }

func word(sql string) *node { return piece(strings.ReplaceAll(sql, "%", "%%")) }

func (n *node) as(k kind) *node {
	n.kind = k
	return n
}

// nested returns the rows of a query in parentheses as a query without an order of its own.
func (n *node) nested() *node { return piece("SELECT * FROM %s picked", n) }

func optional(format string, parts ...*node) *node {
	return &node{format: format, parts: parts, optional: true}
}

func list(separator string, parts []*node) *node {
	return piece(strings.Join(slices.Repeat([]string{"%s"}, len(parts)), separator), parts...)
}

func (n *node) String() string {
	parts := make([]any, len(n.parts))
	for i, part := range n.parts {
		parts[i] = part
	}
	return fmt.Sprintf(n.format, parts...)
}

// all yields n and the nodes below it, parents first. The caller may change the node that it is given.
func (n *node) all() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.walk(yield) }
}

func (n *node) walk(yield func(*node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.parts, func(part *node) bool { return !part.walk(yield) })
}

// simpler returns what might stand in n's place.
func (n *node) simpler() []*node {
	if n.optional {
		return []*node{word("")}
	}
	if n.kind == clause || n.parts == nil {
		return nil
	}
	candidates := []*node{word(literals[n.kind][0]).as(n.kind)}
	for _, part := range n.parts {
		if part.kind == n.kind {
			candidates = append(candidates, part)
		}
	}
	return candidates
}

// shrink simplifies n in place for as long as fails holds.
func (n *node) shrink(fails func() bool) {
	for progress := true; progress; {
		progress = false
		for part := range n.all() {
			for _, candidate := range part.simpler() {
				before := *part
				if *part = *candidate; fails() {
					progress = true
					break
				}
				*part = before
			}
		}
	}
}
