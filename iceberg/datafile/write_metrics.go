package datafile

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/internal/parquetwrite"
	"github.com/icebergsql/icebergsql/iceberg/manifest"
)

// metricsMode is how much of a column's statistics goes into manifests. A positive one is the length
// to which bounds are cut.
type metricsMode int

const (
	metricsNone    metricsMode = -2
	metricsSize    metricsMode = -1 // inside lists and maps, whose counts are not of rows
	metricsCounts  metricsMode = 0
	metricsDefault metricsMode = 16
	metricsFull    metricsMode = math.MaxInt32
)

// metricsRule says what to record about one primitive field.
type metricsRule struct {
	mode metricsMode
	kind iceberg.Kind
}

func (p *writeProperties) metricsMode(name string, fallback metricsMode) metricsMode {
	switch text := strings.ToLower(p.text(name, "")); text {
	case "":
	case "none":
		return metricsNone
	case "counts":
		return metricsCounts
	case "full":
		return metricsFull
	default:
		digits, _ := strings.CutPrefix(strings.TrimSuffix(text, ")"), "truncate(")
		if length, err := strconv.ParseInt(digits, 10, 32); err == nil && length > 0 && text == "truncate("+digits+")" {
			return metricsMode(length)
		}
		p.refuse(name, "none, counts, truncate(n) or full")
	}
	return fallback
}

// metricsRules follows Iceberg Java: without write.metadata.metrics.default only the first hundred
// columns have metrics, and sort keys always have bounds. Here so do the columns in always.
func (p *writeProperties) metricsRules(fields []iceberg.Field, always []int) map[int]metricsRule {
	const prefix = "metadata.metrics."
	standard, remaining := p.metricsMode(prefix+"default", metricsDefault), int64(math.MaxInt64)
	if p.text(prefix+"default", "") == "" {
		remaining = p.table.IntProperty("write."+prefix+"max-inferred-column-defaults", 100)
	}
	always = slices.Clone(always)
	for _, key := range p.table.SortOrder().Fields {
		always = append(always, key.SourceID)
	}
	rules := make(map[int]metricsRule, len(fields))
	var visit func(fields []iceberg.Field, path string, repeated bool)
	visit = func(fields []iceberg.Field, path string, repeated bool) {
		for _, field := range fields {
			if field.Type.Kind.IsNested() {
				visit(field.Type.Fields, path+field.Name+".", repeated || field.Type.Kind != iceberg.Struct)
				continue
			}
			mode := standard
			if remaining--; remaining < 0 {
				mode = metricsNone
			}
			if mode <= metricsCounts && slices.Contains(always, field.ID) {
				mode = metricsDefault
			}
			mode = p.metricsMode(prefix+"column."+path+field.Name, mode)
			if field.ID >= iceberg.LastUpdatedFieldID { // reserved: lineage, and the columns of position deletes
				mode = metricsFull
			} else if repeated {
				mode = min(mode, metricsSize)
			}
			rules[field.ID] = metricsRule{mode, field.Type.Kind}
		}
	}
	visit(fields, "", false)
	return rules
}

// manifestMetrics applies the rules to exact statistics.
func manifestMetrics(rules map[int]metricsRule, exact []parquetwrite.Metrics) manifest.Metrics {
	columns := make([]manifest.ColumnMetrics, 0, len(exact))
	for _, m := range exact {
		rule, known := rules[m.FieldID]
		if !known || rule.mode == metricsNone {
			continue
		}
		column := manifest.ColumnMetrics{ID: m.FieldID, Size: m.Size, Values: iceberg.None, Nulls: iceberg.None, NaNs: iceberg.None}
		if rule.mode >= metricsCounts {
			column.Values, column.Nulls = m.Values, m.Nulls
			if rule.kind.IsFloating() {
				column.NaNs = m.NaNs
			}
		}
		if rule.mode > metricsCounts && m.Min != nil {
			column.Lower, column.Upper = rule.bounds(IcebergValue(*m.Min).AppendBytes([]byte{}), IcebergValue(*m.Max).AppendBytes([]byte{}))
		}
		columns = append(columns, column)
	}
	return manifest.NewMetrics(columns)
}

func (r metricsRule) bounds(least, greatest []byte) (lower, upper []byte) {
	switch r.kind {
	case iceberg.String, iceberg.Binary:
		upper, _ = parquetwrite.UpperBound(greatest, int(r.mode), r.kind == iceberg.String)
		return parquetwrite.LowerBound(least, int(r.mode), r.kind == iceberg.String), upper
	case iceberg.UUID:
		// Java compares the halves of a UUID as signed numbers, and would lose rows by bounds that
		// are only right for unsigned bytes.
		if string(least[:8]) != string(greatest[:8]) || least[8]>>7 != greatest[8]>>7 {
			return nil, nil
		}
	}
	return least, greatest
}
