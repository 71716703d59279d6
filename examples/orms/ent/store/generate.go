// Package store is the client that ent generates from ./schema.
package store

//go:generate go tool ent generate --feature sql/upsert ./schema
