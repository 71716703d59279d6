package ddl

import (
	"context"
	"maps"
	"slices"

	"github.com/icebergsql/icebergsql/exec/internal/definition"
	"github.com/icebergsql/icebergsql/exec/internal/statement"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const commentProperty = "comment"

// commentView gives a view a new version that differs in a comment.
func commentView(ctx context.Context, st *statement.Context, found txn.Relation, actions []plan.AlterAction) error {
	refusal := sqlerr.New(sqlerr.FeatureNotSupported, "the properties of view %q can be set only by CREATE OR REPLACE VIEW", found.Name)
	version := found.View.Current()
	if len(actions) > 1 || len(version.Representations) != 1 || version.Representations[0].Dialect != definition.ViewDialect {
		return refusal
	}
	def := iceberg.ViewDefinition{
		Schema: &iceberg.Schema{Fields: slices.Clone(found.View.Schema().Fields)}, SQL: version.Representations[0].SQL,
		Dialect: definition.ViewDialect, DefaultNamespace: version.DefaultNamespace, Properties: map[string]string{},
	}
	maps.Copy(def.Properties, found.View.Properties)
	switch a := actions[0].(type) {
	case *plan.SetProperties:
		if !slices.Equal(slices.AppendSeq(slices.Clone(a.Unset), maps.Keys(a.Set)), []string{commentProperty}) {
			return refusal
		}
		def.Properties[commentProperty] = a.Set[commentProperty]
	case *plan.AlterColumn:
		field, err := found.View.Schema().Find(a.Path...)
		if err != nil {
			return err
		}
		def.Schema.Fields[slices.IndexFunc(def.Schema.Fields, func(f iceberg.Field) bool { return f.ID == field.ID })].Doc = *a.Comment
	default:
		return refusal
	}
	return st.CreateView(ctx, found.Name, def, true)
}
