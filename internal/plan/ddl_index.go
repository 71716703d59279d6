package plan

// Hint is a statement on which no answer depends, such as REINDEX. The objects that it names must exist.
type Hint struct {
	Change
	Kind     ObjectKind
	Names    [][]string
	IfExists bool
}

// CommentIndex comments on an index of whichever table has it.
type CommentIndex struct {
	Change
	Name    []string
	Comment string
}

// AdoptIndex makes a unique index a UNIQUE constraint or the primary key, and gives it a Name, unless that is empty.
type AdoptIndex struct {
	Name, Index string
	Primary     bool
}

// CommentConstraint comments on a constraint or an index.
type CommentConstraint struct{ Name, Comment string }

// TableHint is an action that changes nothing.
type TableHint struct{}

// Likeness says what a new table takes from its model, besides the columns' names, types and NOT NULL.
type Likeness struct {
	Comments, Checks, Defaults, Generated, Identities, Indexes bool
	// Whole also takes the foreign keys, the layout and the properties, and keeps the names of constraints.
	Whole bool
}

func (*AdoptIndex) alterAction()        {}
func (*CommentConstraint) alterAction() {}
func (*TableHint) alterAction()         {}
