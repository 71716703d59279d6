package function

import (
	"cmp"
	"context"
	"math/big"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// Objects tells a statement's functions about the catalog.
type Objects interface {
	// Prepare is called on the session's goroutine, before any other may ask a question.
	Prepare()
	// Answer computes the function of that name, or the cast to the reference of that name, or with "oid" the cast
	// from a reference. No argument is null. The answer is nil, a bool, an int64 or a string.
	Answer(ctx context.Context, question string, args []vector.Value) (any, error)
}

// PrepareObjects must be called while binding whatever may read the catalog. No cached plan keeps the result.
func (env *Env) PrepareObjects() {
	if env == nil || env.Objects == nil {
		return
	}
	if env.readsNow != nil {
		*env.readsNow = true
	}
	env.Objects.Prepare()
}

func (env *Env) ask(question string, args ...vector.Value) (any, error) {
	if env == nil || env.Objects == nil {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "%s reads the catalog, which is out of reach here", question)
	}
	return env.Objects.Answer(cmp.Or(env.ctx, context.Background()), question, args)
}

// readsCatalog implements a function by a question to the statement's Objects.
func readsCatalog(question string) implementation {
	return adjusted(func(f *Scalar, _ []Arg) { f.ReadsCatalog = true }, perRow(func(r *row) error {
		args := make([]vector.Value, len(r.args))
		for k := range args {
			v, at := r.at(k)
			args[k] = v.Value(at)
			if args[k].Null {
				return r.setNull()
			}
		}
		answer, err := r.env.ask(question, args...)
		if err != nil {
			return err
		}
		switch answer := answer.(type) {
		case bool:
			return r.setBool(answer)
		case int64:
			return r.setInt(answer)
		case string:
			return r.setText(answer)
		}
		return r.setNull()
	}))
}

func catalogFunctions() []scalarEntry {
	asks := func(names, doc string, signatures ...string) scalarEntry {
		question, _, _ := strings.Cut(names, " ")
		entry := scalarEntry{names: names, doc: doc}
		for _, signature := range signatures {
			entry.forms = append(entry.forms, form{signature, fallible, readsCatalog(question)})
		}
		return entry
	}
	granted := func(object string) []string {
		return []string{object + ", text -> boolean", "any, " + object + ", text -> boolean"}
	}
	always := func(signature string, compute rowFunc) form { return form{signature, total, perRow(compute)} }
	return []scalarEntry{
		asks("to_regclass", "The table, view, index or sequence of that name, or null.", "text -> regclass"),
		asks("to_regtype", "The type of that name, or null.", "text -> regtype"),
		asks("to_regnamespace", "The namespace of that name, or null.", "text -> regnamespace"),
		asks("to_regrole", "The role of that name, or null. The only one is `iceberg`.", "text -> regrole"),
		asks("to_regproc", "The built-in function of that name, or null.", "text -> regproc"),
		asks("pg_get_constraintdef", "A constraint's definition, with fewer parentheses if the second argument is true.",
			"bigint, boolean? -> text"),
		asks("pg_get_indexdef", "An index's definition, or with a position that of one of its columns.",
			"bigint -> text", "bigint, bigint, boolean -> text"),
		asks("pg_get_viewdef", "The query of a view or a materialized view, as it was written.", "regclass, any? -> text"),
		asks("pg_get_expr", "An expression of the catalog, such as `pg_attrdef.adbin`, as SQL.", "text, bigint, boolean? -> text"),
		asks("pg_index_column_has_property", "Whether an index's column is `asc`, `desc`, `nulls_first`, `nulls_last` and so on.",
			"regclass, bigint, text -> boolean"),
		asks("pg_table_is_visible", "Whether a relation's bare name leads to it.", "bigint -> boolean"),
		asks("pg_type_is_visible", "Whether a type's bare name leads to it.", "bigint -> boolean"),
		asks("obj_description shobj_description", "The comment on an object, which the named system table must list.", "bigint, text? -> text"),
		asks("col_description", "The comment on the column at a position of a table.", "bigint, bigint -> text"),
		asks("pg_get_userbyid", "The name of a role.", "bigint -> text"),
		asks("has_table_privilege has_any_column_privilege has_sequence_privilege",
			"True for a privilege on a relation, as the engine has no roles.", granted("regclass")...),
		asks("has_column_privilege", "True for a privilege on a column.", granted("regclass, any")...),
		asks("has_schema_privilege", "True for a privilege on a namespace.", granted("regnamespace")...),
		asks("has_type_privilege", "True for a privilege on a type.", granted("regtype")...),
		asks("has_database_privilege", "True for a privilege on the catalog.", granted("any")...),
		asks("pg_has_role", "True for the only role.", granted("regrole")...),
		asks("pg_total_relation_size pg_table_size pg_relation_size",
			"The bytes of a table's current data and delete files, as its snapshot's summary has them.", "regclass -> bigint"),
		asks("pg_indexes_size", "0, since an index has no files.", "regclass -> bigint"),
		asks("pg_database_size", "The sum of `pg_total_relation_size` over the catalog.", "any -> bigint"),
		define("pg_size_pretty", "A number of bytes in `kB`, `MB` and so on.", form{"decimal -> text", total, perRow(sizePretty)}),
		define("pg_encoding_to_char", "`UTF8` for its number, 6.", always("bigint -> text", func(r *row) error {
			const utf8 = 6
			return r.setTextOrNull("UTF8", r.int(0) == utf8)
		})),
		define("pg_get_partkeydef pg_get_triggerdef pg_get_functiondef pg_get_ruledef",
			"Null, since there are no such objects.", always("bigint, boolean? -> text", (*row).setNull)),
		define("pg_is_in_recovery", "False, since there are no standbys.", always("-> boolean", func(r *row) error { return r.setBool(false) })),
	}
}

// sizePretty moves to the next unit at 10,240 of one, and rounds half away from zero.
func sizePretty(r *row) error {
	const next = 10 * 1024
	v, at := r.at(0)
	text := Format(v.Value(at), nil)
	size, _ := new(big.Rat).SetString(text)
	negative := size.Sign() < 0
	size.Abs(size)
	if size.Cmp(big.NewRat(next, 1)) < 0 {
		return r.setText(text + " bytes")
	}
	for _, unit := range []string{"kB", "MB", "GB", "TB", "PB"} {
		size.Quo(size, big.NewRat(1024, 1))
		text = size.FloatString(0) + " " + unit
		if size.Cmp(big.NewRat(2*next-1, 2)) < 0 {
			break
		}
	}
	if negative {
		text = "-" + text
	}
	return r.setText(text)
}

// systemCoercion is CoercionOf where a system type has rules of its own.
func systemCoercion(from, to *vector.Type) (Coercion, bool) {
	switch {
	case from.IsReference() && to.Kind == vector.BigInt, from.Kind.IsInteger() && to.IsReference():
		return Implicit, true
	case from.IsReference() && to.IsReference() && from.System != to.System:
		return NoCast, true
	}
	return NoCast, false
}

// systemCommonType is widerType where a system type has rules of its own, and otherwise nil.
func systemCommonType(a, b *vector.Type) *vector.Type {
	if a.IsReference() && b.Kind.IsInteger() || b.IsReference() && a.Kind.IsInteger() {
		return vector.BigIntType
	}
	return nil
}

// systemCast returns nil unless a cast is from or to a system type, and more than a change of name.
func systemCast(from, to *vector.Type) implementation {
	switch {
	case from.Kind == vector.Null || from.Equal(to):
	case to.IsReference():
		return readsCatalog(string(to.System))
	case from.IsReference() && to.Kind.IsInteger():
		return readsCatalog("oid")
	case from.IsReference() && to.Equal(vector.StringType):
		return perRow(firstArgument)
	case from.IsSystemVector() && to.Kind == vector.String:
		return perRow(vectorToText)
	}
	return nil
}

func vectorToText(r *row) error {
	elements, from, to := r.list(0)
	for i := from; i < to; i++ {
		if i > from {
			r.out.Data = append(r.out.Data, ' ')
		}
		r.out.Data = strconv.AppendInt(r.out.Data, elements.Value(i).Int, 10)
	}
	return nil
}

// parseSystem is Parse for a system type.
func parseSystem(text string, t *vector.Type, env *Env) (vector.Value, error) {
	if t.IsReference() {
		answer, err := env.ask(string(t.System), vector.StringValue(text))
		name, _ := answer.(string)
		return vector.Value{Type: t, Text: name}, err
	}
	list := vector.Value{Type: t}
	for word := range strings.FieldsSeq(text) {
		item, err := Parse(word, t.Element(), env)
		if err != nil {
			return vector.Value{}, err
		}
		list.Items = append(list.Items, item)
	}
	return list, nil
}
