package random

import (
	"errors"
	"testing"

	"github.com/icebergsql/icebergsql/conformance/internal/answer"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/sqltest"
	"github.com/icebergsql/icebergsql/internal/tuning"
)

const refusedBothWays verdict = "refused with and without the optional rules"

func TestEveryRuleKeepsTheSchemaAndTheAnswer(t *testing.T) {
	for name, words := range map[string]*vocabulary{"scalars": scalars, "rich": rich} {
		t.Run(name, func(t *testing.T) {
			ours, counts := connect(t), map[verdict]int{}
			for seed := range seeds(t, 400, counts) {
				if startsDataset(seed) {
					for _, s := range words.setup(seed) {
						must(t, ours, s.ours)
					}
				}
				query, kinds := words.generate(seed)
				compare := func() (verdict, string) { return compareWithPlainPlan(t, ours, query.String(), kinds) }
				result, detail := compare()
				counts[result]++
				if result == different {
					t.Errorf("seed %d\n%s", seed, shrunk(query, detail, compare))
				} else if detail != "" && testing.Verbose() {
					t.Logf("seed %d, %s: %.300s", seed, result, detail)
				}
			}
			if undecided := counts[refusedBothWays] + counts[overflows] + counts[tooLarge]; undecided > 2+counts[same]/25 {
				t.Errorf("%d queries had no answer to compare", undecided)
			}
		})
	}
}

func compareWithPlainPlan(t *testing.T, ours answer.Conn, query string, kinds []kind) (verdict, string) {
	got, err := ask(t, ours, query, tuning.Switches{VerifyPlans: true})
	if errors.Is(err, answer.ErrTooManyRows) {
		return tooLarge, ""
	}
	want, plainErr := ask(t, ours, query, tuning.Switches{RequiredRulesOnly: true, NoPruning: true})
	switch code, plainCode := sqlerr.Code(sqltest.Code(err)), sqlerr.Code(sqltest.Code(plainErr)); {
	case code == sqlerr.FeatureNotSupported && plainCode == code:
		return refusedBothWays, err.Error()
	case code == sqlerr.NumericOutOfRange && plainCode == code, err == nil && plainCode == sqlerr.NumericOutOfRange:
		return overflows, plainErr.Error() // a rule may spare the rows that overflow
	case err != nil:
		return failure(err)
	case plainErr != nil:
		return failure(plainErr)
	}
	return compareRows(want, got, kinds)
}
