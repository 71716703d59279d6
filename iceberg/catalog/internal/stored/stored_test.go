package stored

import (
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
	"github.com/icebergsql/icebergsql/iceberg/internal/limit"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func TestMetadataThatCouldNotBeReadIsNotWritten(t *testing.T) {
	schema := iceberg.NewSchema(iceberg.Field{Name: "a", Type: iceberg.Type{Kind: iceberg.Int}})
	table, err := iceberg.NewMetadata(iceberg.TableDefinition{Location: "mem://t", Schema: schema})
	if err != nil {
		t.Fatal(err)
	}
	// A snapshot is encoded once and then copied, which is the cheapest way to a large file.
	const size = 1 << 20
	snapshot := &iceberg.Snapshot{Summary: map[string]string{"padding": strings.Repeat("x", size)}}
	table.Snapshots = slices.Repeat([]*iceberg.Snapshot{snapshot}, int(limit.WholeFile)/size)
	if _, _, err := Encode(&draft.Slot{After: draft.Entry{Table: table}}); sqlerr.CodeOf(err) != sqlerr.LimitExceeded {
		t.Errorf("got %v", err)
	}
}
