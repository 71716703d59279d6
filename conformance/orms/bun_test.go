package orms

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

type author struct {
	ID      int64  `bun:",pk,autoincrement"`
	Name    string `bun:",notnull,unique"`
	Photo   []byte
	Meta    map[string]string `bun:"type:jsonb"`
	Created time.Time         `bun:",nullzero,notnull,default:current_timestamp"`
	Deleted time.Time         `bun:",soft_delete,nullzero"`
	Books   []book            `bun:"rel:has-many,join:id=author_id"`
}

type book struct {
	ID       int64 `bun:",pk,autoincrement"`
	Title    string
	AuthorID int64
	Author   *author `bun:"rel:belongs-to,join:author_id=id"`
}

func TestBun(t *testing.T) {
	db, ok, ctx := bun.NewDB(open(t, ""), pgdialect.New()), succeeds(t), t.Context()
	must(t, db.ResetModel(ctx, (*author)(nil), (*book)(nil)))
	ok(db.NewCreateIndex().Model((*book)(nil)).Index("by_author").Column("author_id").Exec(ctx))

	neil := author{Name: `O'Neil C:\new`, Photo: []byte{1, 0xff}, Meta: map[string]string{"k": `a"b`}}
	ok(db.NewInsert().Model(&neil).Exec(ctx))
	equal(t, time.Since(neil.Created).Abs() < time.Hour, true)
	neil.Books = []book{{Title: "x", AuthorID: neil.ID}, {Title: "y", AuthorID: neil.ID}}
	ok(db.NewInsert().Model(&neil.Books).Exec(ctx))
	_, err := db.NewInsert().Model(&author{Name: neil.Name}).Exec(ctx)
	sqltest.WantError(t, err, "23505")

	var found author
	must(t, db.NewSelect().Model(&found).Relation("Books", func(q *bun.SelectQuery) *bun.SelectQuery { return q.Order("id") }).Scan(ctx))
	equal(t, found, neil)
	var books []book
	count, err := db.NewSelect().Model(&books).Relation("Author").Order("book.id").Limit(1).ScanAndCount(ctx)
	must(t, err)
	equal(t, []any{count, len(books), books[0].Author.Name}, []any{int64(2), 1, neil.Name})

	books = []book{{ID: 2, Title: "upserted", AuthorID: 1}, {ID: 9, Title: "new", AuthorID: 1}}
	ok(db.NewInsert().Model(&books).On("CONFLICT (id) DO UPDATE").Set("title = EXCLUDED.title").Exec(ctx))
	books = []book{{ID: 1, Title: "bulk"}, {ID: 9, Title: "newer"}}
	ok(db.NewUpdate().Model(&books).Column("title").Bulk().Exec(ctx))
	sqltest.Want(t, db.DB, "SELECT id, title FROM books ORDER BY id", "1|bulk", "2|upserted", "9|newer")

	undo := errors.New("undo")
	must(t, db.RunInTx(ctx, nil, func(ctx context.Context, tx bun.Tx) error {
		equal(t, errors.Is(tx.RunInTx(ctx, nil, func(ctx context.Context, tx bun.Tx) error {
			ok(tx.NewDelete().Model(&books).WherePK().Exec(ctx))
			return undo
		}), undo), true)
		_, err := tx.NewDelete().Model(&neil).WherePK().Exec(ctx)
		return err
	}))
	exists, err := db.NewSelect().Model((*author)(nil)).Exists(ctx)
	must(t, err)
	equal(t, exists, false)
	sqltest.Want(t, db.DB, "SELECT count(deleted), (SELECT count(*) FROM books) FROM authors", "1|3")

	ok(db.NewTruncateTable().Model((*book)(nil)).Exec(ctx))
	first := book{Title: "again"}
	ok(db.NewInsert().Model(&first).Exec(ctx))
	equal(t, first.ID, 1)
}
