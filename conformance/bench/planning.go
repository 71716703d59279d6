package main

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/conformance/internal/peers"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
	"github.com/icebergsql/icebergsql/iceberg/table"
)

func init() { register("planning", planningSuite) }

//go:embed planning_worker.py
var planningWorker string

const planningCommits, filesPerCommit, rowsPerFile = 100, 1000, 1000

// describeManyFiles makes the metadata of a table of 100,000 files, with
// statistics for eight columns. The files themselves do not exist.
func describeManyFiles(ctx context.Context, dir string) error {
	cat := file.New(blobio.New(blobio.Options{}), dir)
	id := catalog.Ident{Namespace: catalog.Namespace{"default"}, Name: "t"}
	if err := cat.CreateNamespace(ctx, id.Namespace, nil); err != nil {
		return err
	}
	var columns []iceberg.Field
	for i, name := range []string{"id", "part", "customer", "amount", "created", "country", "product", "url"} {
		columns = append(columns, iceberg.Field{Name: name, Type: iceberg.Type{Kind: []iceberg.Kind{iceberg.Long, iceberg.String}[i/5]}})
	}
	t, err := catalog.CreateTable(ctx, cat, id, iceberg.TableDefinition{
		Schema: iceberg.NewSchema(columns...), Spec: &iceberg.PartitionSpec{Fields: []iceberg.PartitionField{{SourceID: 2}}},
		FormatVersion: 2, Properties: map[string]string{"commit.manifest-merge.enabled": "false"},
	})
	for commit := int64(0); commit < planningCommits && err == nil; commit++ {
		change := table.Change{Imported: true}
		for i := range int64(filesPerCommit) {
			change.Added = append(change.Added, describeFile(t.Metadata, commit*filesPerCommit+i))
		}
		tx := table.Begin(cat, t)
		if err = tx.Write(change); err == nil {
			err = table.Commit(ctx, tx)
		}
		t = tx.Committed()
	}
	return err
}

func describeFile(md *iceberg.Metadata, n int64) manifest.DataFile {
	long := func(n int64) iceberg.Value { return iceberg.IntValue(iceberg.Long, n) }
	scattered := n * 2654435761 % 1e9
	var metrics []manifest.ColumnMetrics
	for _, f := range md.Schema().Fields {
		lower, upper := long(scattered/int64(f.ID)), long(scattered+1e9)
		switch {
		case f.Name == "id":
			lower, upper = long(n*rowsPerFile), long((n+1)*rowsPerFile-1)
		case f.Name == "part":
			lower, upper = long(n/100), long(n/100)
		case f.Type.Kind == iceberg.String:
			lower, upper = iceberg.StringValue("a"+lower.String()), iceberg.StringValue("z"+upper.String())
		}
		metrics = append(metrics, manifest.ColumnMetrics{
			ID: f.ID, Size: scattered % 9000, Values: rowsPerFile, NaNs: iceberg.None, Lower: lower.AppendBytes(nil), Upper: upper.AppendBytes(nil),
		})
	}
	return manifest.DataFile{
		Path: fmt.Sprintf("%s/part=%d/%05d-%x.parquet", md.DataLocation(), n/100, n, scattered), Format: manifest.Parquet,
		Partition: []iceberg.Value{long(n / 100)}, RecordCount: rowsPerFile, Size: 50000 + scattered%9000,
		SplitOffsets: []int64{4}, Metrics: manifest.NewMetrics(metrics),
	}
}

// planningSuite times a new process's first query. The filters match whole files, so the driver's count reads none.
func planningSuite(b *bench) error {
	dir, err := b.dataset("planning", func(dir string) error { return describeManyFiles(b.ctx, dir) })
	if err != nil {
		return err
	}
	metadata := filepath.Join(dir, "default", "t", "metadata", fmt.Sprintf("v%d.metadata.json", planningCommits+1))
	openPython := func() (*session, error) {
		process, err := peers.PythonCommand([]peers.Name{peers.PyIceberg}, "-c", planningWorker)
		if err != nil {
			return nil, err
		}
		return start("PyIceberg", process)
	}
	for _, q := range []struct {
		name, column    string
		lowest, highest int
	}{
		{"100,000 files, by column bounds, cold", "id", 54_321_000, 54_323_999},
		{"100,000 files, by partition, cold", "part", 543, 543},
	} {
		count := request{SQL: fmt.Sprintf("SELECT count(*) FROM t WHERE %s BETWEEN %d AND %d", q.column, q.lowest, q.highest)}
		ours, want, err := b.timeCold(func() (*session, error) { return b.openOurs(dir) }, count)
		if err != nil {
			return err
		}
		for _, peer := range []struct {
			name string
			open func() (*session, error)
		}{{"iceberg-go", b.openIcebergGo}, {"PyIceberg", openPython}} {
			theirs, got, err := b.timeCold(peer.open, request{SQL: "plan", Args: []any{metadata, q.column, q.lowest, q.highest}})
			if err != nil {
				return fmt.Errorf("%s: %w", peer.name, err)
			}
			if !slices.Equal(got, want) {
				return fmt.Errorf("%s: %s finds %v rows, not %v", q.name, peer.name, got, want)
			}
			b.report(q.name, ours, peer.name, theirs, 1.0/3)
		}
	}
	return nil
}

// timeCold starts a process for each run of a request, and returns the best time and the first row.
func (b *bench) timeCold(open func() (*session, error), r request) (best timing, row []string, err error) {
	for range b.runs {
		s, err := open()
		if err != nil {
			return best, nil, err
		}
		answer, err := s.do(r)
		if s.close(); err != nil {
			return best, nil, err
		}
		best, row = best.improved(answer), answer.Rows[0]
	}
	return best, row, nil
}
