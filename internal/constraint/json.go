package constraint

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/internal/vector"
)

var jsonTypes = map[string]*vector.Type{"json": vector.JSONType, "jsonb": vector.JSONBType}

// NotatedFields returns, by field id, the types of the string fields that are not plain text. Unlike
// Parse it passes over what it does not understand, since that must not keep a table from being read.
func NotatedFields(properties map[string]string) map[int]*vector.Type {
	var fields map[int]*vector.Type
	for key, value := range properties {
		suffix, isColumn := strings.CutPrefix(key, columnPrefix)
		if !isColumn || !strings.Contains(value, `"json`) && !strings.Contains(value, `"coding"`) {
			continue
		}
		column, err := decodedColumns.get(value)
		if err != nil {
			err = json.Unmarshal([]byte(value), &column)
		}
		id, idErr := strconv.Atoi(suffix)
		t := jsonTypes[column.Type]
		if column.Coding != nil {
			t = column.Coding.Type()
		}
		if err != nil || idErr != nil || t == nil {
			continue
		}
		if fields == nil {
			fields = map[int]*vector.Type{}
		}
		fields[id] = t
	}
	return fields
}
