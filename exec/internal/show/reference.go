package show

import (
	"context"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/exec/internal/rowset"
	"github.com/icebergsql/icebergsql/exec/internal/statement"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
)

func showReferences(ctx context.Context, st *statement.Context, onlyCurrent bool) (*rowset.Rows, error) {
	cat, err := st.Versioned("SHOW REFERENCES")
	if err != nil {
		return nil, err
	}
	references, err := cat.ListReferences(ctx)
	return References(slices.DeleteFunc(references, func(r catalog.Reference) bool { return onlyCurrent && r.Name != cat.Reference() })...), err
}

func showLog(ctx context.Context, st *statement.Context, name []string) (*rowset.Rows, error) {
	cat, err := st.Versioned("SHOW LOG")
	if err != nil {
		return nil, err
	}
	out := rowset.New("hash parents author committer message commit_time:time")
	for entry, err := range cat.Log(ctx, catalog.Revision{Name: strings.Join(name, ".")}) {
		if err != nil {
			return nil, err
		}
		out.Add(entry.Hash, strings.Join(entry.Parents, ","), entry.Author, entry.Committer, entry.Message, entry.Time)
	}
	return out, nil
}

// References lists branches and tags of a catalog.
func References(references ...catalog.Reference) *rowset.Rows {
	out := rowset.New("type name hash")
	for _, reference := range references {
		out.Add(reference.Kind, reference.Name, reference.Hash)
	}
	return out
}
