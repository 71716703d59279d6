package function

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestLongTextsHaveTheMatchesThatTheLibraryFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var letters strings.Builder
	for letters.Len() <= 2*shortText {
		letters.WriteString([]string{"a", "b", "ab", "é", " ", "\n"}[random.IntN(6)])
	}
	text := letters.String()
	for _, pattern := range []string{
		"", "a*", "ab", "a|ab", `^.`, `^`, `$`, `.$`, `\b`, `\B.`, `\b(a|ab)(é)?`, `(^| )(b*?)`, `é(x)?`, `\b\Qab`, `\Aa*`, "z",
	} {
		for _, flags := range []string{"", "m", longestFlag, longestFlag + "m"} {
			for _, byReader := range []bool{false, true} {
				s, err := compileRegexp(pattern, flags)
				if err != nil {
					t.Fatal(err)
				}
				if err := s.study(); err != nil {
					t.Fatal(err)
				}
				if byReader {
					s.size = unwatchedSteps
				}
				got := slices.Collect(s.all(newRow(&Scalar{}, nil), text))
				if want := s.re.FindAllStringSubmatchIndex(text, -1); !reflect.DeepEqual(got, want) {
					t.Errorf("%q with flags %q, by reader %t:\n got %v\nwant %v", pattern, flags, byReader, got, want)
				}
			}
		}
	}
}
