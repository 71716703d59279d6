package orms

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	sq "github.com/Masterminds/squirrel"
	"github.com/jmoiron/sqlx"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

func TestSqlx(t *testing.T) {
	type person struct {
		ID    int64
		Name  string
		Email sql.NullString
		Born  *time.Time
	}
	db, ok := sqlx.NewDb(open(t, ""), "iceberg"), succeeds(t)
	ok(sqlx.LoadFile(db, "testdata/people.sql"))
	born := time.Date(1815, 12, 10, 0, 0, 0, 0, time.UTC)
	ada := person{1, "Ada; Countess", sql.NullString{String: "ada@example.com", Valid: true}, &born}
	others := []person{{ID: 2, Name: "O'Neil"}, {ID: 3, Name: "Grace", Born: &born}}

	result, err := db.NamedExec("INSERT INTO people (name, email, born) VALUES (:name, :email, :born)", others)
	must(t, err)
	affected, _ := result.RowsAffected()
	equal(t, affected, 2)

	var one person
	must(t, db.Get(&one, "SELECT * FROM people WHERE id = ?", 1))
	equal(t, one, ada)
	equal(t, errors.Is(db.Get(&one, "SELECT * FROM people WHERE id = $1", 9), sql.ErrNoRows), true)

	query, args, err := sqlx.In("SELECT p.* FROM people p WHERE id IN (?) ORDER BY id", []int{2, 3, 4})
	must(t, err)
	var several []person
	must(t, db.Select(&several, db.Rebind(query), args...))
	equal(t, several, others)

	var joined struct{ P person }
	must(t, db.QueryRowx(`SELECT id AS "p.id", name AS "p.name" FROM people WHERE id = 2`).StructScan(&joined))
	equal(t, joined.P, others[0])

	row := map[string]any{}
	must(t, db.QueryRowx("SELECT * FROM people WHERE id = 3").MapScan(row))
	equal(t, row, map[string]any{"id": int64(3), "name": "Grace", "email": nil, "born": born})

	tx := db.MustBegin()
	rename, err := tx.PrepareNamed("UPDATE people SET name = :name WHERE id = :id")
	must(t, err)
	ok(rename.Exec(person{ID: 2, Name: "Neil"}))
	must(t, tx.Commit())
	sqltest.Want(t, db, "SELECT name FROM people WHERE id = 2", "Neil")
}

func TestSquirrel(t *testing.T) {
	for _, format := range []sq.PlaceholderFormat{sq.Question, sq.Dollar} {
		db, ok := open(t, ""), succeeds(t)
		sqltest.Exec(t, db, "CREATE TABLE items (id bigint, name text, price numeric(10,2))")
		builder := sq.StatementBuilder.PlaceholderFormat(format).RunWith(sq.NewStmtCache(db))
		ok(builder.Insert("items").Columns("id", "name", "price").Values(1, "tea", "1.25").Values(2, nil, sq.Expr("? + 1", 2)).Values(3, "Toast", 4.5).Exec())

		var id int
		must(t, builder.Select("id").From("items").Where(sq.Or{sq.Eq{"id": []int{}}, sq.Eq{"name": nil}, sq.ILike{"name": "to%"}}).
			OrderBy("id DESC").Limit(10).Offset(1).Scan(&id))
		equal(t, id, 2)
		must(t, builder.Select("count(*)").Prefix("WITH x AS (SELECT id FROM items WHERE price > ?)", 2).From("x").Scan(&id))
		equal(t, id, 2)

		ok(builder.Update("items").Set("price", sq.Case().When("id = 2", "5").Else("6")).Where(sq.GtOrEq{"id": 2}).Exec())
		must(t, builder.Delete("items").Where(sq.Eq{"name": "tea"}).Suffix("RETURNING id").ScanContext(t.Context(), &id))
		equal(t, id, 1)
		sqltest.Want(t, db, "SELECT * FROM items ORDER BY id", "2|NULL|5.00", "3|Toast|6.00")
	}
}
