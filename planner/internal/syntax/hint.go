package syntax

import "github.com/icebergsql/icebergsql/internal/dialect"

// Hint is a statement on which no answer depends, such as REINDEX. The objects that it names must exist.
type Hint struct {
	At
	Kind     ObjectKind
	Names    []Name
	IfExists bool
}

// TableHint is a change of a table, or of its Column, on which no answer depends, such as SET STATISTICS.
type TableHint struct {
	At
	Column Name
}

func (*Hint) statement()        {}
func (*TableHint) alterAction() {}

// maintenanceHint parses PostgreSQL's statements that tend its storage, or returns nil.
func (p *parser) maintenanceHint() Statement {
	hint, from := &Hint{At: p.at(), Kind: TableObject}, p.index
	switch {
	case p.accept("reindex"):
		p.maintenanceOptions()
		p.reindexTarget(hint)
	case p.accept("cluster"):
		p.maintenanceOptions()
		hint.Names = p.maintainedTables()
		if p.accept("using") {
			p.ident()
		}
	case p.lexer.dialect == dialect.Postgres && p.accept("vacuum"): // elsewhere it would be taken to delete files
		p.maintenanceOptions()
		hint.Names = p.maintainedTables()
	case p.accept("checkpoint"):
	case p.lexer.dialect == dialect.Postgres && p.acceptAny("analyze", "analyse"):
		p.maintenanceOptions()
		if p.is("table") {
			p.index = from
			return nil
		}
		hint.Names = p.maintainedTables()
		if !p.atEnd() {
			p.index = from
			return nil
		}
	default:
		return nil
	}
	return hint
}

func (p *parser) maintenanceOptions() {
	if p.is("(") {
		parenList(p, func() Ident {
			option := p.anyIdent()
			if !p.isAny(",", ")") {
				p.take()
			}
			return option
		})
	}
	for p.acceptAny("full", "freeze", "verbose", "analyze", "analyse") {
	}
}

func (p *parser) maintainedTables() []Name {
	if p.atEnd() {
		return nil
	}
	return commaList(p, func() Name {
		name := p.tableName()
		p.optionalColumns()
		return name
	})
}

func (p *parser) reindexTarget(hint *Hint) {
	kind := p.expectAny("index", "table", "schema", "database", "system")
	p.accept("concurrently")
	switch kind {
	case "index", "table":
		hint.Kind, hint.Names = ObjectKind(kind), []Name{p.name()}
	case "schema":
		hint.Kind, hint.Names = NamespaceObject, []Name{p.name()}
	default:
		if !p.atEnd() {
			p.ident()
		}
	}
}

// ownedKinds are the objects that take OWNER TO. PostgreSQL's ALTER TABLE also names views and sequences.
var ownedKinds = map[string]ObjectKind{
	"table": TableObject, "view": TableObject, "sequence": TableObject, "index": IndexObject, "schema": NamespaceObject,
	"type": "type", "domain": "type", "database": "",
}

// changeOfOwner parses what follows ALTER if all that it does is OWNER TO, and otherwise returns nil.
func (p *parser) changeOfOwner(at At) Statement {
	last := len(p.tokens) - 1
	if last < 4 || p.tokens[last-3].key != "owner" || p.tokens[last-2].key != "to" {
		return nil
	}
	from := p.index
	p.accept("materialized")
	kind, isOwned := ownedKinds[p.take().key]
	if isOwned {
		hint := &Hint{At: at, Kind: kind, IfExists: p.ifExists(), Names: []Name{p.tableName()}}
		if p.accept("owner", "to") {
			p.anyIdent()
			return hint
		}
	}
	p.index = from
	return nil
}

// tableHint parses an action of ALTER TABLE that is a hint, or returns nil.
func (p *parser) tableHint(at At) AlterAction {
	switch {
	case p.accept("owner", "to"), p.accept("cluster", "on"), p.accept("set", "tablespace"), p.accept("replica", "identity", "using", "index"):
		p.anyIdent()
	case p.accept("replica", "identity"):
		p.expectAny("default", "full", "nothing")
	case p.accept("set", "logged"), p.accept("set", "unlogged"), p.accept("set", "without", "cluster"), p.accept("set", "without", "oids"):
	case p.accept("set", "access", "method", "heap"), p.accept("disable", "row", "level", "security"):
	case p.is("enable", "row"), p.is("force", "row"):
		unsupported(at.Pos, "ROW LEVEL SECURITY")
	case p.isAny("enable", "disable") && (p.peek(1).key == "trigger" || p.peek(2).key == "trigger"):
		unsupported(at.Pos, "ENABLE or DISABLE TRIGGER")
	case p.isAny("attach", "detach", "inherit"):
		unsupported(at.Pos, "a table that is a partition or a child of another")
	default:
		return p.columnHint(at)
	}
	return &TableHint{At: at}
}

func (p *parser) columnHint(at At) AlterAction {
	from := p.index
	if !p.accept("alter", "column") && !p.accept("alter") || !isName(p.peek(0)) {
		p.index = from
		return nil
	}
	hint := &TableHint{At: at, Column: p.name()}
	switch {
	case p.accept("set", "statistics"):
		if !p.accept("default") {
			p.integer()
		}
	case p.accept("set", "storage"), p.accept("set", "compression"):
		p.anyIdent()
	case p.is("set", "("), p.is("reset", "("):
		p.take()
		p.storageParameters()
	default:
		p.index = from
		return nil
	}
	return hint
}

// storageHint parses a hint among the options of a new column or table.
func (p *parser) storageHint() bool {
	if p.isAny("storage", "compression", "tablespace") && (isName(p.peek(1)) || p.peek(1).key == "default") {
		p.index += 2
		return true
	}
	return p.accept("without", "oids") || p.accept("using", "heap")
}
