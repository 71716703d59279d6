package sqltext

import "testing"

func TestName(t *testing.T) {
	if got, want := Name("Sales_1", "order", `a"b`, "1st", "a.b", "é"), `Sales_1."order"."a""b"."1st"."a.b"."é"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReplaceColumns(t *testing.T) {
	renamed := map[string]string{"date": "placed on", `a"b`: "c"}
	got := ReplaceColumns(`date > date '2024-01-01' AND date(s.date::date) <> 'it''s date' AND "a""b"`, func(name string) string { return renamed[name] })
	if want := `"placed on" > date '2024-01-01' AND date(s.date::date) <> 'it''s date' AND c`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSplitName(t *testing.T) {
	if got, want := Name(SplitName("my-ns.\"a.\"\"b\".`c`")...), `"my-ns"."a.""b".c`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
