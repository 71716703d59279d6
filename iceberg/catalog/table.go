package catalog

import (
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg"
)

// Namespace is a path of names, outermost first.
type Namespace []string

// String joins the names with dots.
func (ns Namespace) String() string { return strings.Join(ns, ".") }

// Ident names a table or a view.
type Ident struct {
	Namespace Namespace
	Name      string
}

// String joins the namespace and the name with dots.
func (id Ident) String() string { return id.path().String() }

// Key returns a string for use as a map key. Unlike String, it tells a.b.c from "a.b".c.
func (id Ident) Key() string { return strings.Join(id.path(), "\x00") }

func (id Ident) path() Namespace { return append(slices.Clip(id.Namespace), id.Name) }

// Table is one version of a table. It is immutable.
type Table struct {
	Ident Ident
	// Metadata has an empty File while the table is only staged.
	Metadata *iceberg.Metadata
	// Store reaches the table's files with the table's own credentials, and is confined to what its
	// metadata may touch. Use it for every location that comes from Metadata.
	Store *blobio.Store
}
