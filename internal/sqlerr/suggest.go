package sqlerr

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns `; did you mean "x"?` for the candidate nearest to name, or "" when none is near.
func Suggest(name string, candidates []string) string {
	const longestName = 256
	if len(name) > longestName {
		return ""
	}
	name = strings.ToLower(name)
	best, bestDistance := "", min(max(2, len(name)/3)+1, max(2, len(name)))
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
