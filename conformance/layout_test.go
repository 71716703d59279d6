package conformance_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/icebergsql/icebergsql/"

// goList returns the words of each line that go list prints, with the module's prefix removed.
func goList(t *testing.T, args ...string) [][]string {
	t.Helper()
	command := exec.Command("go", append([]string{"list"}, args...)...)
	command.Dir = ".."
	out, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	var lines [][]string
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "./")) {
		lines = append(lines, strings.Fields(line))
	}
	return lines
}

func TestImportsRunOneWay(t *testing.T) {
	layers := []string{"internal", "blobio", "iceberg", "planner", "exec", "driver"}
	layerOf := func(path string) int {
		if !strings.HasPrefix(path, "./") {
			return -1
		}
		return slices.Index(layers, strings.Split(path, "/")[1])
	}
	onlyImporter := map[string]string{
		"github.com/xwb1989/sqlparser": "./planner/internal/syntax",
		"github.com/hamba/avro/":       "./iceberg/internal/avro",
		"gocloud.dev/":                 "./blobio ./driver/gcs ./driver/azure",
	}
	checked := 0
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		importer := line[0]
		if layerOf(importer) < 0 || strings.HasSuffix(importer, "test") {
			continue
		}
		checked++
		for _, imported := range line[1:] {
			if layerOf(imported) > layerOf(importer) {
				t.Errorf("%s imports %s, which is above it", importer, imported)
			}
			for library, allowed := range onlyImporter {
				if strings.HasPrefix(imported, library) &&
					!slices.ContainsFunc(strings.Fields(allowed), func(p string) bool { return strings.HasPrefix(importer, p) }) {
					t.Errorf("%s imports %s, which only %s may", importer, imported, allowed)
				}
			}
		}
	}
	if checked < len(layers) {
		t.Fatalf("only %d packages were checked", checked)
	}
}

func TestTheShellLinksEverything(t *testing.T) {
	linked := slices.Concat(goList(t, "-deps", "./cmd/icebergsql")...)
	for _, wanted := range []string{"./driver/trino", "./blobio/s3", "./blobio/gcs", "./blobio/azure", "modernc.org/sqlite", "github.com/jackc/pgx/v5/stdlib"} {
		if !slices.Contains(linked, wanted) {
			t.Errorf("the shell does not link %s", wanted)
		}
	}
}

func TestDriverAloneLinksNothingOptional(t *testing.T) {
	optional := []string{
		"gorm.io/", "modernc.org/", "github.com/jackc/", "cloud.google.com/go/storage", "github.com/Azure/",
		"github.com/trinodb/", "github.com/duckdb/", "github.com/apache/iceberg-go", "github.com/apache/arrow-go/v18/arrow/flight",
	}
	for _, line := range goList(t, "-deps", "./driver") {
		if line[0] == "testing" || slices.ContainsFunc(optional, func(prefix string) bool { return strings.HasPrefix(line[0], prefix) }) {
			t.Errorf("a program that imports only driver links %s", line[0])
		}
	}
}
