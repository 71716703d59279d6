package constraint

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// stored is what released versions have written. It must parse for ever.
var stored = map[string]string{
	"icebergsql.constraint.users_pkey": `{"kind":"primary-key","fields":[1]}`,
	"icebergsql.constraint.by_email":   `{"kind":"unique","fields":[2],"as-index":true,"condition":{"sql":"age > 0","columns":{"age":3}}}`,
	"icebergsql.constraint.adult":      `{"kind":"check","condition":{"sql":"age >= 18","columns":{"age":3}}}`,
	"icebergsql.constraint.employer":   `{"kind":"foreign-key","fields":[4],"references":{"table":["hr","companies"],"columns":["id"],"on-delete":"CASCADE"}}`,
	"icebergsql.column.1":              `{"identity":{"always":true,"start":1,"increment":1}}`,
	"icebergsql.column.2":              `{"type":"varchar(20)","max-length":20,"default":{"sql":"lower('A')"}}`,
	"icebergsql.column.3":              `{"type":"smallint","range":{"min":-32768,"max":32767}}`,
}

func TestStoredFormat(t *testing.T) {
	set, err := Parse(stored)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(stored, set.Properties()); diff != "" {
		t.Error(diff)
	}
	if set.PrimaryKey().Name != "users_pkey" || set.Find("ADULT").Kind != Check {
		t.Errorf("got %+v", set.Constraints)
	}
}

func TestDroppingAColumnDropsWhatUsesIt(t *testing.T) {
	current := maps.Clone(stored)
	current["icebergsql.identity.1.0.a"], current["icebergsql.identity.9.0.a"], current["owner"] = "7", "7", "x"
	set, _ := Parse(current)
	set.Retain(func(id int) bool { return id != 3 })
	changed, removed := set.Changes(current)
	want := []string{"icebergsql.column.3", "icebergsql.constraint.adult", "icebergsql.constraint.by_email", "icebergsql.identity.9.0.a"}
	if len(changed) != 0 || !slices.Equal(removed, want) {
		t.Errorf("sets %v and removes %v", changed, removed)
	}
}

func TestUnknownDeclarationsAreRefused(t *testing.T) {
	for _, value := range []string{`{"kind":"exclusion"}`, `{"kind":"unique","fields":[1],"deferred":true}`, `{"kind":"check"}`, `{`} {
		if _, err := Parse(map[string]string{"icebergsql.constraint.c": value}); sqlerr.CodeOf(err) != sqlerr.InvalidTableDefinition {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

func TestStaleClaimsNeverOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	identity := Identity{Start: 5, Increment: 3}
	history := []map[string]string{{}}
	taken := map[int64]bool{}
	for range 2000 {
		base := history[max(0, len(history)-1-random.IntN(4))]
		claim, err := identity.Claim(base, 1, math.MinInt64, 1+random.Int64N(5))
		if err != nil {
			t.Fatal(err)
		}
		next := maps.Clone(history[len(history)-1])
		maps.Copy(next, claim.Set)
		maps.DeleteFunc(next, func(key, _ string) bool { return slices.Contains(claim.Remove, key) })
		history = append(history, next)
		for value := claim.First; claim.Holds(next) && value <= claim.Last; value += 3 {
			if taken[value] || value%3 != 2 {
				t.Fatalf("%d is taken or off the sequence", value)
			}
			taken[value] = true
		}
	}
	if len(taken) < 1000 {
		t.Errorf("only %d values were reserved", len(taken))
	}
}
