package gormiceberg

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/migrator"
	"gorm.io/gorm/schema"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/sqltext"
)

// tableMigrator asks about one table at a time, with DESCRIBE and SHOW, so its cost does not grow with the catalog.
type tableMigrator struct {
	migrator.Migrator
}

var errNoModel = errors.New("gormiceberg: this needs a model, not a table's name")

func (m tableMigrator) withModel(value any, work func(*gorm.Statement) error) error {
	return m.RunWithValue(value, func(stmt *gorm.Statement) error {
		if stmt.Schema == nil {
			return errNoModel
		}
		return work(stmt)
	})
}

// verbatim is SQL in which a question mark is not a parameter.
type verbatim string

func (v verbatim) Build(builder clause.Builder) { _, _ = builder.WriteString(string(v)) }

// query runs also in a dry run, which must still see what exists.
func (m tableMigrator) query(dest any, sql string, values ...any) error {
	queryTx, _ := m.GetQueryAndExecTx()
	return queryTx.Raw(sql, values...).Scan(dest).Error
}

func (m tableMigrator) AutoMigrate(values ...any) error {
	if err := m.Migrator.AutoMigrate(values...); err != nil {
		return err
	}
	for _, value := range m.ReorderModels(values, true) {
		if err := m.withModel(value, m.migrateLayout); err != nil {
			return err
		}
	}
	return nil
}

func (m tableMigrator) migrateLayout(stmt *gorm.Statement) error {
	wanted, err := layoutOf(stmt.Schema)
	if err != nil || wanted.tableOptions() == "" {
		return err
	}
	var rows []describedColumn
	if err := m.query(&rows, "DESCRIBE TABLE EXTENDED ?", m.CurrentTable(stmt)); err != nil {
		if m.DB.DryRun && codeOf(err) == sqlerr.UndefinedTable {
			return nil
		}
		return err
	}
	details := map[string]string{}
	for _, row := range rows {
		details[row.ColumnName] = row.DataType
	}
	actions := wanted.changesFrom(details["# Partitioned by"], details["# Sorted by"])
	if actions == nil {
		return nil
	}
	_, execTx := m.GetQueryAndExecTx()
	return execTx.Exec("ALTER TABLE ? ?", m.CurrentTable(stmt), verbatim(strings.Join(actions, ", "))).Error
}

func (m tableMigrator) CreateTable(values ...any) error {
	const optionsKey = "gorm:table_options"
	for _, value := range m.ReorderModels(values, false) {
		err := m.withModel(value, func(stmt *gorm.Statement) error {
			l, err := layoutOf(stmt.Schema)
			if err != nil {
				return err
			}
			options := l.tableOptions()
			if own, ok := m.DB.Get(optionsKey); ok {
				options += fmt.Sprint(" ", own)
			}
			one := m.Migrator
			one.DB = m.DB.Session(&gorm.Session{}).Set(optionsKey, options).Session(&gorm.Session{})
			return one.CreateTable(value)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m tableMigrator) FullDataTypeOf(field *schema.Field) clause.Expr {
	full := m.Migrator.FullDataTypeOf(field)
	if field.Comment != "" {
		full.SQL += " COMMENT " + sqltext.String(field.Comment)
	}
	return full
}

// CurrentDatabase returns the session's namespace.
func (m tableMigrator) CurrentDatabase() (name string) {
	_ = m.query(&name, "SELECT current_schema()")
	return name
}

func (m tableMigrator) GetTables() (names []string, err error) {
	err = m.query(&names, "SHOW TABLES")
	return names, err
}

func (m tableMigrator) HasTable(value any) bool {
	var count int64
	_ = m.RunWithValue(value, func(stmt *gorm.Statement) error {
		parts := sqltext.SplitName(stmt.Table)
		if stmt.TableExpr != nil {
			parts = sqltext.SplitName(stmt.TableExpr.SQL)
		}
		last := len(parts) - 1
		return m.query(&count, `SELECT count(*) FROM information_schema.tables
			WHERE table_schema = coalesce(nullif(?, ''), current_schema()) AND lower(table_name) = lower(?) AND table_type = 'BASE TABLE'`,
			strings.Join(parts[:last], "."), parts[last])
	})
	return count > 0
}

type describedColumn struct {
	ColumnName, DataType string
	Nullable             bool
	Default, Comment     sql.NullString
}

type shownKey struct {
	Name, Kind, Columns, Definition string
}

func (k shownKey) isIndex() bool { return strings.HasPrefix(k.Definition, "CREATE ") }

func (k shownKey) columnNames() (names []string) {
	for _, name := range splitList(k.Columns) {
		names = append(names, sqltext.SplitName(name)[0])
	}
	return names
}

func (m tableMigrator) keys(table any) (keys []shownKey, err error) {
	err = m.query(&keys, "SHOW INDEXES FROM ?", table)
	return keys, err
}

func (m tableMigrator) hasKey(table any, name string) bool {
	keys, _ := m.keys(table)
	return slices.ContainsFunc(keys, func(k shownKey) bool { return strings.EqualFold(k.Name, name) })
}

func (m tableMigrator) ColumnTypes(value any) (types []gorm.ColumnType, err error) {
	err = m.RunWithValue(value, func(stmt *gorm.Statement) error {
		var columns []describedColumn
		if err := m.query(&columns, "DESCRIBE TABLE ?", m.CurrentTable(stmt)); err != nil {
			return err
		}
		keys, err := m.keys(m.CurrentTable(stmt))
		if err != nil {
			return err
		}
		queryTx, _ := m.GetQueryAndExecTx()
		rows, err := queryTx.Raw("SELECT * FROM ? LIMIT 0", m.CurrentTable(stmt)).Rows()
		if err != nil {
			return err
		}
		defer rows.Close()
		scanned, err := rows.ColumnTypes()
		if err != nil || len(scanned) != len(columns) {
			return errors.Join(err, fmt.Errorf("gormiceberg: cannot read the columns of %s", stmt.Table))
		}
		for i, column := range columns {
			types = append(types, column.columnType(scanned[i], keys))
		}
		return nil
	})
	return types, err
}

func (c describedColumn) columnType(scanned *sql.ColumnType, keys []shownKey) gorm.ColumnType {
	known := func(value bool) sql.NullBool { return sql.NullBool{Bool: value, Valid: true} }
	text := func(value string) sql.NullString { return sql.NullString{String: value, Valid: true} }
	generated := strings.HasPrefix(c.Default.String, "GENERATED ")
	t := migrator.ColumnType{
		SQLColumnType: scanned, NameValue: text(c.ColumnName), ColumnTypeValue: text(c.DataType),
		DataTypeValue: text(c.DataType[:strings.IndexAny(c.DataType+"(", "(<")]),
		NullableValue: known(c.Nullable), AutoIncrementValue: known(generated), CommentValue: text(c.Comment.String),
		PrimaryKeyValue: known(false), UniqueValue: known(false),
	}
	if !generated {
		t.DefaultValueValue = c.Default
		t.DefaultValueValue.String = unquoted(c.Default.String)
	}
	if _, err := fmt.Sscanf(c.DataType, "varchar(%d)", &t.LengthValue.Int64); err == nil {
		t.LengthValue.Valid = true
	}
	for _, key := range keys {
		names := key.columnNames()
		t.PrimaryKeyValue.Bool = t.PrimaryKeyValue.Bool || key.Kind == "PRIMARY KEY" && slices.Contains(names, c.ColumnName)
		t.UniqueValue.Bool = t.UniqueValue.Bool || key.Kind == "UNIQUE" && !key.isIndex() && slices.Equal(names, []string{c.ColumnName})
	}
	return t
}

func unquoted(literal string) string {
	if n := len(literal); n >= 2 && literal[0] == '\'' && literal[n-1] == '\'' {
		return strings.ReplaceAll(literal[1:n-1], "''", "'")
	}
	return literal
}

func (m tableMigrator) HasColumn(value any, name string) bool {
	var columns []describedColumn
	_ = m.RunWithValue(value, func(stmt *gorm.Statement) error {
		if stmt.Schema != nil && stmt.Schema.LookUpField(name) != nil {
			name = stmt.Schema.LookUpField(name).DBName
		}
		return m.query(&columns, "DESCRIBE TABLE ?", m.CurrentTable(stmt))
	})
	return slices.ContainsFunc(columns, func(c describedColumn) bool { return strings.EqualFold(c.ColumnName, name) })
}

// MigrateColumn may redefine a column whose type is only spelled differently. That commits nothing.
func (m tableMigrator) MigrateColumn(value any, field *schema.Field, existing gorm.ColumnType) error {
	if field.IgnoreMigration {
		return nil
	}
	dataType, _ := existing.ColumnType()
	nullable, _ := existing.Nullable()
	fallback, _ := existing.DefaultValue()
	comment, _ := existing.Comment()
	retyped := dataType != strings.TrimSuffix(m.DataTypeOf(field), identitySQL)
	if retyped || comment != field.Comment || !field.PrimaryKey && !field.AutoIncrement && nullable == field.NotNull ||
		fallback != unquoted(field.DefaultValue) && field.DefaultValue != "(-)" {
		if err := m.AlterColumn(value, field.DBName); err != nil {
			return err
		}
	}
	return m.MigrateColumnUnique(value, field, existing)
}

func (m tableMigrator) AlterColumn(value any, name string) error {
	return m.withModel(value, func(stmt *gorm.Statement) error {
		field := stmt.Schema.LookUpField(name)
		if field == nil {
			return fmt.Errorf("gormiceberg: %s has no field %s", stmt.Schema.Name, name)
		}
		return m.DB.Exec("ALTER TABLE ? MODIFY COLUMN ? ?", m.CurrentTable(stmt), clause.Column{Name: field.DBName}, m.FullDataTypeOf(field)).Error
	})
}

func (m tableMigrator) HasConstraint(value any, name string) (found bool) {
	_ = m.RunWithValue(value, func(stmt *gorm.Statement) error {
		constraint, owner := m.GuessConstraintInterfaceAndTable(stmt, name)
		if constraint != nil {
			name = constraint.GetName()
		}
		table := m.CurrentTable(stmt)
		if owner != stmt.Table {
			table = clause.Table{Name: owner}
		}
		found = m.hasKey(table, name)
		return nil
	})
	return found
}

func (m tableMigrator) HasIndex(value any, name string) (found bool) {
	_ = m.RunWithValue(value, func(stmt *gorm.Statement) error {
		if stmt.Schema != nil && stmt.Schema.LookIndex(name) != nil {
			name = stmt.Schema.LookIndex(name).Name
		}
		found = m.hasKey(m.CurrentTable(stmt), name)
		return nil
	})
	return found
}

func (m tableMigrator) CreateIndex(value any, name string) error {
	return m.withModel(value, func(stmt *gorm.Statement) error {
		index := stmt.Schema.LookIndex(name)
		if index == nil {
			return fmt.Errorf("gormiceberg: %s has no index %s", stmt.Schema.Name, name)
		}
		rest := index.Option
		if index.Type != "" {
			rest = "USING " + index.Type + " " + rest
		}
		if index.Where != "" {
			rest += " WHERE " + index.Where
		}
		return m.DB.Exec("CREATE ? INDEX IF NOT EXISTS ? ON ? ? ?",
			verbatim(index.Class), clause.Column{Name: index.Name}, m.CurrentTable(stmt), m.BuildIndexOptions(index.Fields, stmt), verbatim(rest)).Error
	})
}

func (m tableMigrator) GetIndexes(value any) (indexes []gorm.Index, err error) {
	err = m.RunWithValue(value, func(stmt *gorm.Statement) error {
		keys, err := m.keys(m.CurrentTable(stmt))
		for _, key := range keys {
			if primary := key.Kind == "PRIMARY KEY"; primary || key.isIndex() {
				indexes = append(indexes, migrator.Index{
					TableName: stmt.Table, NameValue: key.Name, ColumnList: key.columnNames(),
					PrimaryKeyValue: sql.NullBool{Bool: primary, Valid: true}, UniqueValue: sql.NullBool{Bool: key.Kind != "INDEX", Valid: true},
				})
			}
		}
		return err
	})
	return indexes, err
}
