package conformance_test

import (
	"maps"
	"os"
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
		if layerOf(importer) < 0 {
			continue
		}
		checked++
		for _, imported := range line[1:] {
			if layerOf(imported) > layerOf(importer) {
				t.Errorf("%s imports %s, which is above it", importer, imported)
			}
			if strings.HasPrefix(importer, "./planner") && layerOf(imported) > 0 && !strings.HasPrefix(imported, "./planner") {
				t.Errorf("%s imports %s, but the planner knows no storage", importer, imported)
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

// floors reads the table under a heading of the architecture page, whose rows go from the top floor down.
// It returns the height of each package that the first column names.
func floors(t *testing.T, heading string) map[string]int {
	t.Helper()
	page, err := os.ReadFile("../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), heading)
	section, _, _ = strings.Cut(section, "\n#")
	heights := map[string]int{}
	for depth, line := range strings.Split(section, "\n") {
		if !strings.HasPrefix(line, "| `") {
			continue
		}
		for name := range strings.SplitSeq(strings.Split(line, "|")[1], ",") {
			heights[strings.Trim(name, " `")] = -depth
		}
	}
	return heights
}

func TestInternalPackagesImportOnlyLowerFloors(t *testing.T) {
	for _, tree := range []string{"exec/internal", "internal"} {
		heights := floors(t, "### `"+tree+"`")
		unseen := maps.Clone(heights)
		nameOf := func(path string) (string, bool) {
			rest, inside := strings.CutPrefix(path, "./"+tree+"/")
			return strings.Split(rest, "/")[0], inside
		}
		for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./"+tree+"/...") {
			importer, _ := nameOf(line[0])
			delete(unseen, importer)
			if _, named := heights[importer]; !named {
				t.Errorf("docs/architecture.md gives %s no floor", line[0])
				continue
			}
			for _, path := range line[1:] {
				imported, inside := nameOf(path)
				if inside && imported != importer && heights[imported] >= heights[importer] {
					t.Errorf("%s imports %s, which docs/architecture.md does not put below it", line[0], path)
				}
			}
		}
		for name := range unseen {
			t.Errorf("docs/architecture.md names %s/%s, which does not exist", tree, name)
		}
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
		"github.com/apache/arrow-go/v18/parquet/pqarrow",
	}
	for _, line := range goList(t, "-deps", "./driver") {
		if line[0] == "testing" || slices.ContainsFunc(optional, func(prefix string) bool { return strings.HasPrefix(line[0], prefix) }) {
			t.Errorf("a program that imports only driver links %s", line[0])
		}
	}
}

// gRPC, protobuf and OpenTelemetry come with any use of gocloud, memblob included.
func TestTheTagLeavesOutAWSAndWhatComesWithIt(t *testing.T) {
	heavy := []string{"github.com/aws/", "gocloud.dev/", "google.golang.org/grpc", "google.golang.org/protobuf", "go.opentelemetry.io/"}
	with := slices.Concat(goList(t, "-deps", "-tags", "icebergsql_noaws", "./driver")...)
	without := slices.Concat(goList(t, "-deps", "./driver")...)
	for _, prefix := range heavy {
		if i := slices.IndexFunc(with, func(path string) bool { return strings.HasPrefix(path, prefix) }); i >= 0 {
			t.Errorf("with the tag, driver links %s", with[i])
		}
	}
	if !slices.Contains(without, "./blobio/s3") {
		t.Error("without the tag, driver does not link S3")
	}
}
