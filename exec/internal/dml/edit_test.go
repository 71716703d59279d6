package dml

import (
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/scan"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func addresses(files string, positions ...int64) *vector.Batch {
	rows := vector.NewBatch([]*vector.Type{vector.StringType, vector.BigIntType})
	for i, position := range positions {
		rows.AppendValues(vector.StringValue(files[i:i+1]), vector.BigIntValue(position))
	}
	return rows
}

func TestARowIsRemovedOnceAndOnlyFromAPlannedFile(t *testing.T) {
	r := &removals{files: map[string]*fileRemoval{}}
	for _, path := range []string{"a", "b", "c"} {
		r.files[path] = &fileRemoval{Task: &scan.Task{Entry: &manifest.Entry{DataFile: manifest.DataFile{Path: path}}}}
	}
	rows := addresses("ababaz", 1, 1, 1, 2, 1<<40, 1)
	for row, want := range []bool{true, true, false, true, true} {
		if first, err := r.add(rows.Columns[0], rows.Columns[1], row); err != nil || first != want {
			t.Errorf("row %d is removed for the first time: %t, %v", row, first, err)
		}
	}
	if len(r.touched) != 2 || !slices.Equal(r.touched[0].positions.ToArray(), []uint64{1, 1 << 40}) {
		t.Errorf("%d files are touched, the first at %v", len(r.touched), r.touched[0].positions)
	}
	if _, err := r.add(rows.Columns[0], rows.Columns[1], rows.Len-1); sqlerr.CodeOf(err) != sqlerr.Internal {
		t.Errorf("a row of an unknown file: %v", err)
	}
}

func TestARollbackForgetsLaterRowsAndTheirKeysEvenAfterAFlush(t *testing.T) {
	budget, table := memory.NewBudget(1<<30), pairs()
	table.keys = []plan.UniqueKey{{Columns: []int{0}}}
	p := &pending{account: budget.NewAccount()}
	p.reservation = p.account.Reserve("buffering inserts")
	insert := func(key string) {
		h := p.heldFor(table)
		if h.rows.count == 0 {
			h.rows.index = newRowIndex(table)
		}
		h.rows.index.add([][]string{{key}})
		h.rows = h.rows.with(addresses(key, 1), []bool{true})
		p.put(h)
		p.charge()
	}
	empty := p.Mark()
	insert("a")
	one, charged := p.Mark(), budget.Used()
	insert("b")
	insert("a")
	p.put(held{target: table}) // as a flush leaves it

	p.RollbackTo(one)
	rows := p.heldFor(table).rows
	if rows.live(anyRow).Len != 1 || !rows.has(0, "a") || rows.has(0, "b") || budget.Used() != charged {
		t.Errorf("%d rows with the keys %v hold %d bytes", rows.count, rows.index.latest, budget.Used())
	}
	p.RollbackTo(empty)
	if p.heldFor(table).rows.count != 0 || budget.Used() != 0 {
		t.Errorf("%d bytes are left", budget.Used())
	}
}

func TestProposedRowsMeetTheirFatesInOrder(t *testing.T) {
	// The table has x, and the rows propose x, y, a null key, y, x and a null key.
	newRound := func(upsert plan.Upsert) *round {
		upsert.Arbiters = []int{0}
		return &round{
			upserter: &upserter{Upsert: &upsert, proposed: &vector.Batch{Len: 6}},
			values:   [][]string{{"x", "y", "", "y", "x", ""}},
			partners: []map[string]int32{{"x": 0, "y": noPartner}},
			existing: addresses("a", 7),
		}
	}
	for name, c := range map[string]struct {
		upsert                plan.Upsert
		conflicting, deferred []int32
	}{
		"DO NOTHING":       {},
		"ON DUPLICATE KEY": {plan.Upsert{Update: &plan.Values{}, DuplicateKey: true}, []int32{0}, []int32{3, 4}},
	} {
		r := newRound(c.upsert)
		if err := r.decide(); err != nil {
			t.Fatal(err)
		}
		updates := slices.Equal(r.conflicting, c.conflicting) && slices.Equal(r.deferred, c.deferred)
		if !slices.Equal(r.inserted, []int32{1, 2, 5}) || !updates {
			t.Errorf("%s inserts %v, updates %v and defers %v", name, r.inserted, r.conflicting, r.deferred)
		}
	}
}

func TestReturnedRowsAreChargedBeforeTheyAreCopied(t *testing.T) {
	const limit, size = 16 << 20, 100_000
	x := &execution{account: memory.NewBudget(limit).NewAccount()}
	x.returned = x.account.Reserve("RETURNING")
	shared := new(vector.Vector)
	shared.SetConstant(vector.StringValue(strings.Repeat("x", size)), vector.DefaultBatchSize)
	err := x.keepReturned(t.Context(), &vector.Batch{Len: shared.Len, Columns: []*vector.Vector{shared}})
	var kept int64
	for _, batch := range x.result.Rows {
		kept += batch.ContentSize()
		if batch.Len*size > vector.BatchBytes {
			t.Errorf("a batch has %d rows", batch.Len)
		}
	}
	if sqlerr.CodeOf(err) != sqlerr.OutOfMemory || kept > limit || kept < limit/2 {
		t.Errorf("%v, after %d bytes", err, kept)
	}
}
