// Package schema defines the entities from which ent generates the package above.
package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"
)

// Owner has pets.
type Owner struct{ ent.Schema }

// Fields lists an owner's fields.
func (Owner) Fields() []ent.Field {
	return []ent.Field{field.String("email").Unique(), field.Int("age").Default(0)}
}

// Edges lists an owner's edges.
func (Owner) Edges() []ent.Edge { return []ent.Edge{edge.To("pets", Pet.Type)} }

// Pet may have an owner.
type Pet struct{ ent.Schema }

// Fields lists a pet's fields.
func (Pet) Fields() []ent.Field { return []ent.Field{field.String("name")} }
