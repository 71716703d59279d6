package offload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/tablescan"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqltext"
)

func (t *translator) scan(scan *plan.Scan) string {
	table, ok := scan.Table.(*tablescan.Table)
	known := t.statement.Known()
	at := slices.IndexFunc(known, func(r txn.Relation) bool { return ok && r.Table != nil && r.Table.Metadata() == table.View().Metadata })
	if at < 0 {
		return t.refuse("%s is not a table of the catalog", scan.Table.Name())
	}
	if scan.Offset != 0 {
		return t.differs("LIMIT or OFFSET without ORDER BY")
	}
	t.scans = append(t.scans, scan)
	fields := table.Fields()
	reads := each(scan.Reads, func(read plan.ScanColumn) string {
		field := fields[read.Path[0]]
		if field.Hidden {
			return t.refuse("Trino lacks the column %s", field.Name)
		}
		path := t.identifier(field.Name)
		for parent, rest := field.Type, read.Path[1:]; len(rest) > 0; parent, rest = parent.Fields[rest[0]].Type, rest[1:] {
			path += "." + t.identifier(parent.Fields[rest[0]].Name)
		}
		t.typeName(read.Column.Type)
		return "t." + path + " AS " + columnName(read.Column)
	})
	query := selectList(reads) + " FROM " + t.pinned(table, known[at]) + " AS t"
	if scan.Filter == nil {
		return query
	}
	return selectList(each(scan.Columns(), columnName)) + " FROM (" + query + ") WHERE " + t.expr(scan.Filter)
}

// pinned names the very snapshot that we would read, which no table of another catalog has.
func (t *translator) pinned(table *tablescan.Table, relation txn.Relation) string {
	metadata, options := table.View().Metadata, table.Options()
	snapshot := options.Snapshot
	if snapshot == nil && options.Branch != "" {
		snapshot = metadata.Head(options.Branch)
	} else if snapshot == nil {
		snapshot = metadata.CurrentSnapshot()
	}
	if snapshot == nil {
		return t.refuse("%s is empty", table.Name())
	}
	if metadata.SchemaOf(snapshot).ID != table.Schema().ID {
		return t.refuse("the schema of %s has changed since its last write", table.Name())
	}
	name := fmt.Sprintf("%s.%s FOR VERSION AS OF %d", t.identifier(relation.Name.Namespace.String()), t.identifier(relation.Name.Name), snapshot.ID)
	t.probes = append(t.probes, probe{
		key:      fmt.Sprint(relation.Name.Key(), metadata.UUID, metadata.FormatVersion),
		sql:      "SELECT count(*) = 0 FROM (SELECT 1 FROM " + name + " LIMIT 0)",
		doubt:    "Trino cannot read " + table.Name(),
		mayStall: metadata.FormatVersion >= 3,
	})
	return name
}

func (t *translator) identifier(name string) string {
	if strings.Contains(name, textMark) {
		return t.refuse("Trino cannot name %q", name)
	}
	return sqltext.Quoted(name)
}
