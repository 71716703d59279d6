package syntax

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// form is an operator with its rank in PostgreSQL's order of precedence, and the lowest rank that
// each operand may have without parentheses.
type form struct {
	format   string
	rank     int
	operands []int
}

var forms = []form{
	{"%s OR %s", 1, []int{2, 2}},
	{"%s AND %s", 2, []int{3, 3}},
	{"NOT %s", 3, []int{3}},
	{"%s IS NOT NULL", 4, []int{5}},
	{"%s IS DISTINCT FROM %s", 4, []int{5, 5}},
	{"%s = %s", 5, []int{6, 6}},
	{"%s >= %s", 5, []int{6, 6}},
	{"%s NOT IN (%s, 1)", 6, []int{7, 0}},
	{"%s BETWEEN %s AND %s", 6, []int{7, 7, 7}},
	{"%s ILIKE %s ESCAPE %s", 6, []int{7, 7, 7}},
	{"%s || %s", 7, []int{7, 8}},
	{"%s & %s", 7, []int{7, 8}},
	{"%s | %s", 7, []int{7, 8}},
	{"%s ~ %s", 7, []int{7, 8}},
	{"%s ->> %s", 7, []int{7, 8}},
	{"%s + %s", 8, []int{8, 9}},
	{"%s - %s", 8, []int{8, 9}},
	{"%s / %s", 9, []int{9, 10}},
	{"%s %% %s", 9, []int{9, 10}},
	{"%s ^ %s", 10, []int{10, 11}},
	{"%s AT TIME ZONE %s", 11, []int{14, 14}},
	{"- %s", 13, []int{13}},
	{"%s::int", 14, []int{14}},
	{"f(%s, %s)", 15, []int{0, 0}},
	{"CASE WHEN %s THEN %s END", 15, []int{0, 0}},
}

// randomExpr writes one tree twice: with only the parentheses it needs, and with all.
func randomExpr(random *rand.Rand, depth, lowest int) (sparse, full string) {
	if depth == 0 || random.IntN(6) == 0 {
		name := fmt.Sprint("c", random.IntN(1000))
		return name, name
	}
	f := forms[random.IntN(len(forms))]
	var sparseOperands, fullOperands []any
	for _, rank := range f.operands {
		sparse, full = randomExpr(random, depth-1, rank)
		sparseOperands, fullOperands = append(sparseOperands, sparse), append(fullOperands, full)
	}
	if sparse = fmt.Sprintf(f.format, sparseOperands...); f.rank < lowest {
		sparse = "(" + sparse + ")"
	}
	return sparse, "(" + fmt.Sprintf(f.format, fullOperands...) + ")"
}

func TestPrecedenceIsPostgreSQLs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		sparse, full := randomExpr(random, 4, 0)
		got, err := ParseExpr(sparse, Options{})
		if err != nil {
			t.Fatalf("%s: %v", sparse, err)
		}
		want, err := ParseExpr(full, Options{})
		if err != nil {
			t.Fatalf("%s: %v", full, err)
		}
		if dump(got) != dump(want) {
			t.Fatalf("%s\n got %s\nwant %s", sparse, dump(got), dump(want))
		}
	}
}
