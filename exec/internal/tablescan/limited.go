package tablescan

import (
	"context"

	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/iceberg/scan"
)

// firstFiles is how many files a limit is expected to need when statistics do not say how many of their rows match.
const firstFiles = 64

// openLimited plans the files that a limit is likely to need, and the others only if it gets to them.
func (t *Table) openLimited(ctx context.Context, request source.Request) (source.Source, error) {
	s, options := request.Scan, t.options
	options.Filter = t.Predicate(s)
	stream, err := t.view.Stream(ctx, options)
	if err != nil {
		return nil, err
	}
	var tasks []scan.Task
	var sure int64 // rows that the first of them are known to give
	first := 0
	for sure-s.Offset < s.Limit && (first < firstFiles || s.Offset > 0) && (first < len(tasks) || !stream.Done()) {
		if first == len(tasks) {
			more, err := stream.Next(ctx)
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, more...)
			continue
		}
		if rows, exact := tasks[first].LiveRows(); exact && tasks[first].MatchesAll {
			sure += rows
		}
		first++
	}
	head, err := t.scanTasks(ctx, request, tasks[:first])
	if err != nil {
		return nil, err
	}
	c, unscanned := &chain{workers: head.Morsels()}, tasks[first:]
	c.add(head, len(head.morsels))
	c.closed = func() {
		countPlanning(request.Counters, stream.Counters())
		for _, task := range unscanned {
			request.Counters.FilesSkipped.Add(1)
			request.Counters.BytesSkipped.Add(task.Size)
		}
	}
	if len(unscanned) == 0 && stream.Done() {
		return c, nil
	}
	if sure-s.Offset < s.Limit {
		c.workers = max(c.workers, request.Threads)
	} else if s.Limit <= smallestMorsel {
		c.workers = 1 // others would read ahead into the rest
	}
	c.extend = func() error {
		more, err := stream.Rest(ctx)
		if err != nil {
			return err
		}
		rest, pastOffset := request, *s
		pastOffset.Offset, rest.Scan = 0, &pastOffset
		tail, err := t.scanTasks(ctx, rest, append(unscanned, more...))
		if err == nil {
			unscanned = nil
			c.add(tail, len(tail.morsels))
		}
		return err
	}
	return c, nil
}
