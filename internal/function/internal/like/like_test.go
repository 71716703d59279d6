package like

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestMatchAgreesWithRegularExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	symbols := [][2]string{{"a", "a"}, {"b", "b"}, {"é", "é"}, {"%", ".*"}, {"%", ".*"}, {"_", "."}, {`\%`, "%"}}
	for range 2000 {
		var pattern, source string
		for range random.IntN(7) {
			symbol := symbols[random.IntN(len(symbols))]
			pattern, source = pattern+symbol[0], source+symbol[1]
		}
		p, err := Compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		re := regexp.MustCompile("^" + source + "$")
		prefix, exact, onlyPrefix := p.Prefix()
		needle, enough := p.Needle()
		for range 40 {
			var text string
			for range random.IntN(7) {
				text += []string{"a", "a", "b", "é", "%"}[random.IntN(5)]
			}
			want, starts, holds := re.MatchString(text), strings.HasPrefix(text, prefix), strings.Contains(text, needle)
			if p.Match(text) != want || want && (!starts || !holds) || exact && want != (text == prefix) || onlyPrefix && want != starts || enough && want != holds {
				t.Fatalf("%q LIKE %q should be %v (prefix %q, needle %q)", text, pattern, want, prefix, needle)
			}
		}
	}
}
