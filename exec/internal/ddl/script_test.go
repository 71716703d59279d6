package ddl_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// TestScripts runs each file of testdata on one connection to a new warehouse. A line is a comment
// after "#", a row of the statement above after ">", its SQLSTATE and some words of its error after
// "!", or else SQL. A first line that begins with "?" holds the options of the DSN.
func TestScripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			runScript(t, strings.Split(string(text), "\n"))
		})
	}
}

func runScript(t *testing.T, lines []string) {
	dsn := t.TempDir()
	if strings.HasPrefix(lines[0], "?") {
		dsn, lines[0] = dsn+lines[0], ""
	}
	conn, err := sqltest.Open(t, dsn).Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for i := 0; i < len(lines); i++ {
		statement, number := lines[i], i+1
		if statement == "" || statement[0] == '#' {
			continue
		}
		var want []string
		for ; strings.HasPrefix(lines[i+1], ">"); i++ {
			want = append(want, strings.TrimPrefix(lines[i+1][1:], " "))
		}
		got, err := sqltest.Query(t.Context(), conn, statement)
		if len(got) > 0 {
			got = strings.Split(strings.Join(got, "\n"), "\n")
		}
		if failure, expected := strings.CutPrefix(lines[i+1], "! "); expected {
			i++
			if code, words, _ := strings.Cut(failure, " "); sqltest.Code(err) != code || !strings.Contains(err.Error(), words) {
				t.Errorf("line %d: %s\n got error %v\nwant %s", number, statement, err, failure)
			}
		} else if err != nil || !slices.Equal(got, want) {
			t.Errorf("line %d: %s\n got %q, error %v\nwant %q", number, statement, got, err, want)
		}
	}
}
