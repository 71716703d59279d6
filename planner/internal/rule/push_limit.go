package rule

import (
	"math"

	"github.com/icebergsql/icebergsql/internal/plan"
)

// pushLimits tells sorts and scans how few rows are wanted, and has scans skip an OFFSET themselves.
func (o *optimizer) pushLimits(root plan.Node) plan.Node {
	plan.Walk(root, func(node plan.Node) {
		limit, ok := node.(*plan.Limit)
		if !ok {
			return
		}
		if scan, ok := belowProjects(limit.Input).(*plan.Scan); ok && scan.Filter == nil && scan.Offset == 0 {
			if _, skips := scan.Table.(plan.Skipper); skips {
				scan.Offset, limit.Offset = limit.Offset, 0
			}
		}
		if rows := lastRow(limit); rows != math.MaxInt64 {
			wantOnly(limit.Input, rows)
		}
	})
	return root
}

func belowProjects(node plan.Node) plan.Node {
	if project, ok := node.(*plan.Project); ok {
		return belowProjects(project.Input)
	}
	return node
}

func wantOnly(node plan.Node, rows int64) {
	switch n := belowProjects(node).(type) {
	case *plan.Sort:
		n.Top = rows
	case *plan.Scan:
		n.Limit = rows
	case *plan.With:
		wantOnly(n.Body, rows)
	case *plan.Union:
		for _, branch := range n.Branches {
			wantOnly(branch, rows)
		}
	}
}
