package files

import (
	"github.com/icebergsql/icebergsql/internal/jsontext"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// quotedDocument returns the object, array or string that a JSON string holds. The first release exported
// JSON columns in that form, and its files must load as they did.
func quotedDocument(v jsontext.Value) (jsontext.Value, bool) {
	if v.Kind() != jsontext.String {
		return "", false
	}
	document, ok := jsontext.Parse(v.Text())
	if !ok {
		return "", false
	}
	kind := document.Kind()
	return document, kind == jsontext.Object || kind == jsontext.Array || kind == jsontext.String
}

// protectQuotedDocuments quotes once more those values of a flat column that a reader would unquote.
func protectQuotedDocuments(column *vector.Vector) *vector.Vector {
	if !column.Type.IsJSON() {
		return column
	}
	out := vector.New(column.Type)
	for row := range column.Len {
		value := column.Value(row)
		if document, ok := jsontext.Parse(value.Text); ok {
			if _, isQuoted := quotedDocument(document); isQuoted {
				value.Text = string(jsontext.AppendString(nil, value.Text))
			}
		}
		out.AppendValue(value)
	}
	return out
}
