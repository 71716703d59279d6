package spill

import (
	"testing"

	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

func TestDamageToTheFileIsAnError(t *testing.T) {
	for want, damage := range map[sqlerr.Code]func(*file) error{
		sqlerr.IO: func(f *file) error { return f.handle.Truncate(10) },
		sqlerr.DataCorrupted: func(f *file) error {
			_, err := f.handle.WriteAt([]byte{0xff}, 25)
			return err
		},
	} {
		space := NewSpace(memory.NewBudget(1<<20), t.TempDir(), 1, true)
		types := []*vector.Type{vector.BigIntType}
		buffer, batch := space.NewBuffer(types), vector.NewBatch(types)
		batch.AppendValues(vector.BigIntValue(7))
		if err := buffer.Append(batch); err != nil {
			t.Fatal(err)
		}
		if err := damage(space.file); err != nil {
			t.Fatal(err)
		}
		if err := buffer.Each(func(*vector.Batch) error { return nil }); sqlerr.CodeOf(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
		space.Close()
	}
}
