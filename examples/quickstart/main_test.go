package main

import (
	"strings"
	"testing"
)

func TestQuickstartRunsTwice(t *testing.T) {
	dir := t.TempDir()
	for range 2 {
		var out strings.Builder
		if err := run(dir, &out); err != nil {
			t.Fatal(err)
		}
		if want := "Lima: 1 for 7.25\nOslo: 2 for 62.00\n"; out.String() != want {
			t.Errorf("printed %q, want %q", out.String(), want)
		}
	}
}
