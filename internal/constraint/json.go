package constraint

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/internal/vector"
)

var jsonTypes = map[string]*vector.Type{"json": vector.JSONType, "jsonb": vector.JSONBType}

// JSONFields returns, by field id, the types of the fields that were declared json or jsonb. Unlike
// Parse it passes over what it does not understand, since that must not keep a table from being read.
func JSONFields(properties map[string]string) map[int]*vector.Type {
	var fields map[int]*vector.Type
	for key, value := range properties {
		suffix, isColumn := strings.CutPrefix(key, columnPrefix)
		if !isColumn || !strings.Contains(value, `"json`) {
			continue
		}
		column, err := decodedColumns.get(value)
		if err != nil {
			err = json.Unmarshal([]byte(value), &column)
		}
		id, idErr := strconv.Atoi(suffix)
		if err != nil || idErr != nil || jsonTypes[column.Type] == nil {
			continue
		}
		if fields == nil {
			fields = map[int]*vector.Type{}
		}
		fields[id] = jsonTypes[column.Type]
	}
	return fields
}
