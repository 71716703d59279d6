package syntax

import (
	"testing"

	"github.com/xwb1989/sqlparser"
)

// This shows why the lexer and the grammar of statements are not the library's.
func TestTheLibraryAloneCannotParseOurSQL(t *testing.T) {
	for _, text := range []string{
		"WITH recent AS (SELECT 1) SELECT * FROM recent",
		"SELECT rank() OVER (ORDER BY a) FROM t",
		"SELECT a FROM t WHERE b = $1",
		"SELECT CAST(a AS bigint) FROM t",
		"SELECT a[1] FROM t",
		"SELECT * FROM t FULL JOIN u ON t.a = u.a",
		"SELECT a FROM t EXCEPT SELECT a FROM u",
		"SELECT * FROM t FOR VERSION AS OF 1",
		"INSERT INTO t VALUES (1) RETURNING a",
		"MERGE INTO t USING u ON t.a = u.a WHEN MATCHED THEN DELETE",
	} {
		if _, err := Parse(text, Options{}); err != nil {
			t.Errorf("%s: %v", text, err)
		}
		if _, err := sqlparser.Parse(text); err == nil {
			t.Errorf("the library now parses %s", text)
		}
	}
}
