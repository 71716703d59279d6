package sql

import (
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// PostgreSQL refuses both of these with the same code.
func TestEndlessStepsThatTheStandardForbidsAreRefused(t *testing.T) {
	conn := connect(t, "")
	for step, form := range map[string]string{
		"SELECT max(n) FROM r":                        "an aggregate",
		"SELECT (SELECT n FROM r) FROM r WHERE n < 9": "within a subquery",
	} {
		sqltest.Fails(t, conn, "WITH RECURSIVE r (n) AS (SELECT 5 UNION ALL "+step+") SELECT count(*) FROM r", "42P19", form)
	}
}

func TestLongRecursionsThatEndAreAnswered(t *testing.T) {
	conn := connect(t, "")
	for _, step := range []string{
		"SELECT n + 1 FROM r WHERE n < 10050",
		"SELECT max(n) + 1 FROM r HAVING max(n) < 10050",
		"SELECT i + 1 FROM generate_series(1, 10049) g (i) WHERE i IN (SELECT n FROM r)",
	} {
		sqltest.Want(t, conn, "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL "+step+") SELECT count(*) FROM r", "10050")
	}
}
