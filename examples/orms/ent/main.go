// This program uses a client that ent generated, with its PostgreSQL dialect.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"

	_ "github.com/icebergsql/icebergsql/driver"
	"github.com/icebergsql/icebergsql/examples/orms/ent/store"
	"github.com/icebergsql/icebergsql/examples/orms/ent/store/owner"
	"github.com/icebergsql/icebergsql/examples/orms/ent/store/pet"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// ent's migrator needs more of pg_catalog than the driver has, so SQL creates the tables.
const tables = `
	CREATE TABLE owners (id bigserial PRIMARY KEY, email text NOT NULL UNIQUE, age bigint NOT NULL DEFAULT 0);
	CREATE TABLE pets (id bigserial PRIMARY KEY, name text NOT NULL, owner_pets bigint REFERENCES owners (id))`

func run() error {
	ctx := context.Background()
	db, err := sql.Open("iceberg", "mem://example")
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Exec(tables); err != nil {
		return err
	}
	client := store.NewClient(store.Driver(entsql.OpenDB(dialect.Postgres, db)))
	rex, err := client.Pet.Create().SetName("Rex").Save(ctx)
	if err != nil {
		return err
	}
	if err := client.Owner.Create().SetEmail("ada@example.com").AddPets(rex).Exec(ctx); err != nil {
		return err
	}
	found, err := client.Owner.Query().Where(owner.HasPetsWith(pet.Name("Rex"))).WithPets().Only(ctx)
	if err != nil {
		return err
	}
	fmt.Println(found.Email, found.Edges.Pets[0].Name)
	return nil
}
