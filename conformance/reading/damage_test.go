package reading

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/icebergsql/icebergsql/internal/sqltest"
)

// flipStride is odd, so that every bit of a byte has its turn.
func flipStride(bits int) int {
	const sampled = 100
	if os.Getenv("ICEBERG_FLIP_EVERY_BIT") != "" {
		return 1
	}
	return bits/sampled | 1
}

// queryAfresh uses a database that has cached nothing.
func queryAfresh(t *testing.T, dir, query string) ([]string, error) {
	db := must(sql.Open("iceberg", dir))
	defer db.Close()
	return sqltest.Query(t.Context(), db, query)
}

// eachFlip calls check with one bit of a file flipped at a time.
func eachFlip(path string, check func(bit int)) {
	whole := must(os.ReadFile(path))
	defer func() { must(0, os.WriteFile(path, whole, 0o600)) }()
	for bit := 0; bit < 8*len(whole); bit += flipStride(8 * len(whole)) {
		damaged := bytes.Clone(whole)
		damaged[bit/8] ^= 1 << (bit % 8)
		must(0, os.WriteFile(path, damaged, 0o600))
		check(bit)
	}
}

func tableWithADeletedRow(t *testing.T, properties string) (db *sql.DB, dir string) {
	dir = t.TempDir()
	db = sqltest.Open(t, dir)
	sqltest.Exec(t, db, `CREATE TABLE t (id int, region string) PARTITIONED BY (region) TBLPROPERTIES (`+properties+`);
		INSERT INTO t VALUES (1, 'north'), (2, 'north'), (3, 'north');
		DELETE FROM t WHERE id = 2`)
	return db, dir
}

func TestADamagedManifestIsAnError(t *testing.T) {
	db, dir := tableWithADeletedRow(t, "'format-version'='2'")
	paths := sqltest.Rows(t, db, `SELECT path FROM "t$manifests"
		UNION ALL SELECT manifest_list FROM "t$snapshots" WHERE parent_id IS NOT NULL`)
	if len(paths) != 3 {
		t.Fatalf("got %q, want two manifests and a list", paths)
	}
	for _, path := range paths {
		path = strings.TrimPrefix(path, "file://")
		check := func(damage string, at int) {
			if rows, err := queryAfresh(t, dir, "SELECT * FROM t"); sqltest.Code(err) != "XX001" {
				t.Fatalf("%s %d of %s: got %q, %v", damage, at, filepath.Base(path), rows, err)
			}
		}
		eachFlip(path, func(bit int) { check("flipping bit", bit) })

		// A file that ends after its header is valid Avro.
		whole := must(os.ReadFile(path))
		const markerSize = 16
		headerSize := bytes.Index(whole, whole[len(whole)-markerSize:]) + markerSize
		for _, size := range []int{0, headerSize, len(whole) - 1} {
			must(0, os.WriteFile(path, whole[:size], 0o600))
			check("cutting at byte", size)
		}
		must(0, os.WriteFile(path, whole, 0o600))
	}
}

func TestADamagedDataOrDeleteFileGivesNoOtherRows(t *testing.T) {
	for _, properties := range []string{
		"'format-version'='2', 'write.format.default'='avro'",
		"'format-version'='2'",
		"'format-version'='3'",
	} {
		db, dir := tableWithADeletedRow(t, properties)
		for _, path := range sqltest.Rows(t, db, `SELECT file_path FROM "t$files"`) {
			refused := 0
			eachFlip(strings.TrimPrefix(path, "file://"), func(bit int) {
				rows, err := queryAfresh(t, dir, "SELECT * FROM t WHERE id <> 3")
				if err != nil {
					refused++
				}
				if sqltest.Code(err) == "XX000" || err == nil && !slices.Equal(rows, []string{"1|north"}) {
					t.Errorf("flipping bit %d of byte %d of %s: got %q, %v", bit%8, bit/8, filepath.Base(path), rows, err)
				}
			})
			if refused == 0 {
				t.Errorf("no damage to %s was noticed", path)
			}
		}
	}
}
