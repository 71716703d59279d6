package function

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/variant"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// FuzzParse checks that whatever text is accepted for a type is written as text that means the same.
func FuzzParse(f *testing.F) {
	for i, sample := range samples {
		for _, text := range sample.texts {
			f.Add(uint8(i), text)
		}
	}
	f.Fuzz(func(t *testing.T, sample uint8, text string) {
		to := samples[int(sample)%len(samples)].t
		value, err := Parse(text, to, nil)
		if err != nil || value.Null || !utf8.ValidString(text) {
			return
		}
		written := Format(value, nil)
		if back, err := Parse(written, to, nil); err != nil || to.Kind != vector.Variant && !sameValue(back, value) {
			t.Errorf("%q as %s is written %q, which reads back as %s, %v", text, to, written, Format(back, nil), err)
		}
	})
}

// FuzzVariant checks that any bytes are either refused or make valid JSON.
func FuzzVariant(f *testing.F) {
	for _, text := range []string{"1.5", `"text"`, `{"a":[1,{"b":null}],"c":true,"d":1e300}`} {
		value, _ := parseVariant(text)
		f.Add([]byte(value.Text))
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		value := vector.Value{Type: vector.VariantType, Text: string(stored)}
		text, err := AppendJSON(nil, constantOf(value), 0, nil)
		if err == nil && !json.Valid(text) {
			t.Errorf("%x is written as %q", stored, text)
		}
		var b variant.Builder
		if copyErr := buildVariant(&b, constantOf(value), 0); (copyErr == nil) != (err == nil) {
			t.Errorf("%x: writing gave %v, but copying %v", stored, err, copyErr)
		}
	})
}

// FuzzTemplates feeds patterns, formats and paths to the functions that compile them.
func FuzzTemplates(f *testing.F) {
	names := strings.Fields(`like ilike like_escape similar_to regexp_replace format to_char to_date to_timestamp to_number strftime strptime
		date_format str_to_date format_datetime parse_datetime to_interval timezone -> ->> #> @> decode`)
	for i := range names {
		f.Add(uint8(i), "2024-02-29 10:00", "YYYY-MM-DD %H:%M")
		f.Add(uint8(i), `{"a":[1]}`, "$.a[0]")
		f.Add(uint8(i), "-12.5", "FM990.0S")
	}
	f.Fuzz(func(t *testing.T, pick uint8, text, template string) {
		row := []vector.Value{vector.StringValue(text), vector.StringValue(template)}
		fn, err := ResolveScalar(names[int(pick)%len(names)], []Arg{{vector.StringType, &row[0], true}, {vector.StringType, &row[1], true}})
		for k := 0; err == nil && k < len(row); k++ {
			row[k], err = CastValue(row[k], fn.Args[k], nil)
		}
		if err == nil {
			_, err = evalRow(fn, nil, row)
		}
		if err != nil && sqlerr.CodeOf(err) == "" {
			t.Errorf("an error has no code: %v", err)
		}
	})
}
