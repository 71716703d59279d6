package syntax

import (
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// IndexPart is a column of an index or, if Expr is set, an expression.
type IndexPart struct {
	Column           Ident
	Expr             *Stored
	Collation, Class string
	// Order has no Expr.
	Order OrderItem
}

// AdoptIndex is ADD [CONSTRAINT Name] UNIQUE or PRIMARY KEY USING INDEX.
type AdoptIndex struct {
	At
	Name, Index Ident
	Primary     bool
}

// CommentConstraint is COMMENT ON CONSTRAINT.
type CommentConstraint struct {
	At
	Name    Ident
	Comment string
}

// CommentIndex is COMMENT ON INDEX.
type CommentIndex struct {
	At
	Name    Name
	Comment string
}

func (*AdoptIndex) alterAction()        {}
func (*CommentConstraint) alterAction() {}
func (*CommentIndex) statement()        {}

var (
	equalityMethods = []string{"btree", "hash", "bloom"}
	otherMethods    = []string{"gin", "gist", "spgist", "brin"}
)

func (p *parser) createIndex(at At) *AlterTable {
	add := &AddConstraint{Constraint: Constraint{At: at, Kind: Index}}
	if p.accept("unique") {
		add.Kind = UniqueIndex
	}
	p.expect("index")
	p.accept("concurrently") // Building an index never blocks writers.
	add.IfNotExists = p.ifNotExists()
	if !p.is("on") {
		add.Name = p.ident()
	}
	p.expect("on")
	alter := &AlterTable{At: at, Name: p.tableName(), Actions: []AlterAction{add}}
	p.indexMethod(&add.Constraint)
	add.Parts = parenList(p, p.indexPart)
	p.indexMethod(&add.Constraint)
	p.indexParameters(&add.Constraint)
	if p.accept("where") {
		add.Check = p.stored(orLevel)
	}
	return alter
}

func (p *parser) indexMethod(index *Constraint) {
	if p.is("using", "index") || !p.accept("using") {
		return
	}
	name := p.ident()
	index.Method = strings.ToLower(name.Name)
	switch {
	case slices.Contains(equalityMethods, index.Method):
	case !slices.Contains(otherMethods, index.Method):
		fail(name.Pos, sqlerr.UndefinedObject, "access method %q does not exist", name.Name)
	case index.Kind != Index:
		fail(name.Pos, sqlerr.FeatureNotSupported, "access method %q does not support unique indexes", name.Name)
	}
}

func (p *parser) indexPart() (part IndexPart) {
	switch {
	case p.is("("):
		part.Expr = parenthesised(p, func() *Stored { return p.stored(orLevel) })
	case p.peek(1).key == "(" && isNumber(p.peek(2)) && p.peek(3).key == ")":
		unsupported(p.pos(), "an index on a prefix")
	case p.peek(1).key == "(" || p.peek(1).key == ".":
		part.Expr = p.stored(orLevel)
	default:
		part.Column = p.ident()
	}
	if part.Expr != nil {
		column, isColumn := part.Expr.Expr.(*ColumnRef)
		if isColumn && len(column.Name) == 1 {
			part.Column, part.Expr = column.Name[0], nil
		}
	}
	part.Collation = p.collation()
	if isName(p.peek(0)) && !p.isAny("asc", "desc", "nulls") {
		part.Class = strings.ToLower(p.name().Last().Name)
		if p.is("(") {
			part.Class += " (" + p.storageParameters() + ")"
		}
	}
	part.Order = p.direction(nil)
	return part
}

// collation parses a COLLATE, if there is one, that asks for the order of bytes or for the database's.
func (p *parser) collation() string {
	if !p.accept("collate") {
		return ""
	}
	p.accept("=")
	p.accept("pg_catalog", ".")
	name := p.identOrString()
	lower := strings.ToLower(name.Name)
	if !slices.Contains(byteCollations, lower) && !strings.HasSuffix(lower, "_bin") {
		fail(name.Pos, sqlerr.FeatureNotSupported, "collation %q is not supported: strings compare by bytes", name.Name)
	}
	return name.Name
}

var byteCollations = []string{"c", "posix", "default", "binary", "ucs_basic", "pg_c_utf8", "c.utf8", "c.utf-8"}

// indexParameters parses what may follow the columns of an index or a key.
func (p *parser) indexParameters(index *Constraint) {
	if p.accept("include") {
		index.Include = parenList(p, p.ident)
	}
	if p.is("nulls") {
		p.nullsDistinct(index)
	}
	if p.is("with", "(") {
		p.take()
		index.With = p.storageParameters()
	}
	if p.accept("tablespace") || p.accept("using", "index", "tablespace") {
		p.ident()
	}
}

// storageParameters parses (name [= value], …), and returns it as PostgreSQL shows it.
func (p *parser) storageParameters() string {
	return strings.Join(parenList(p, func() string {
		from := p.index
		p.dotted(p.anyIdent())
		name := p.storedText(from)
		if !p.accept("=") {
			return name
		}
		from = p.index
		p.accept("-")
		if value := p.peek(0); value.kind == symbolToken || p.atEnd() {
			p.expected("the parameter's value")
		}
		isNumeral := isNumber(p.take())
		if isNumeral {
			return name + "='" + p.storedText(from) + "'"
		}
		return name + "=" + p.storedText(from)
	}), ", ")
}

// adoptIndex parses what follows ADD if that makes a key of an index, and otherwise returns nil.
func (p *parser) adoptIndex(at At) AlterAction {
	from := p.index
	action := &AdoptIndex{At: at}
	if p.is("constraint") && isName(p.peek(1)) {
		p.take()
		action.Name = p.ident()
	}
	action.Primary = p.accept("primary", "key", "using", "index")
	if !action.Primary && !p.accept("unique", "using", "index") {
		p.index = from
		return nil
	}
	action.Index = p.ident()
	p.constraintTiming(&Constraint{Kind: Unique})
	return action
}

func (p *parser) alterIndex(at At) Statement {
	ifExists, name := p.ifExists(), p.name()
	if p.accept("rename", "to") {
		return &RenameIndex{At: at, IfExists: ifExists, Name: name, To: p.ident()}
	}
	switch {
	case p.accept("set", "tablespace"):
		p.ident()
	case p.accept("alter"):
		p.accept("column")
		p.integer()
		p.expect("set", "statistics")
		p.integer()
	default:
		p.expectAny("rename", "set", "reset")
		p.storageParameters()
	}
	return &Hint{At: at, Kind: IndexObject, Names: []Name{name}, IfExists: ifExists}
}

// conflictTarget parses the columns and expressions after ON CONFLICT.
func (p *parser) conflictTarget(clause *OnConflict) {
	for _, part := range parenList(p, p.indexPart) {
		if part.Expr == nil {
			clause.Columns = append(clause.Columns, part.Column)
		} else {
			clause.Exprs = append(clause.Exprs, part.Expr.Expr)
		}
	}
}
