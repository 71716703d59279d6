package draft

import (
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// NoTable says that a table does not exist.
func NoTable(id catalog.Ident) error {
	return sqlerr.New(sqlerr.UndefinedTable, "table %q does not exist", id)
}

// NoView says that a view does not exist.
func NoView(id catalog.Ident) error {
	return sqlerr.New(sqlerr.UndefinedTable, "view %q does not exist", id)
}

// Taken says that a table or a view has the name already.
func Taken(id catalog.Ident, byView bool) error {
	if byView {
		return sqlerr.New(sqlerr.DuplicateTable, "view %q already exists", id)
	}
	return sqlerr.New(sqlerr.DuplicateTable, "table %q already exists", id)
}

// NoNamespace says that a namespace does not exist.
func NoNamespace(ns catalog.Namespace) error {
	return sqlerr.New(sqlerr.UndefinedNamespace, "namespace %q does not exist", ns)
}

// NamespaceTaken says that a namespace exists already.
func NamespaceTaken(ns catalog.Namespace) error {
	return sqlerr.New(sqlerr.DuplicateNamespace, "namespace %q already exists", ns)
}

// NamespaceNotEmpty refuses to drop a namespace.
func NamespaceNotEmpty(ns catalog.Namespace) error {
	return sqlerr.New(sqlerr.DependentObjects, "namespace %q is not empty: drop its tables, views and namespaces first", ns)
}

// LostRace says that another commit changed a name first.
func LostRace(id catalog.Ident) error {
	return sqlerr.New(sqlerr.SerializationFailure, "cannot commit to %s: another commit came first", id)
}

// TooOld says that a reader can no longer be shown a table as it was.
func TooOld(id catalog.Ident) error {
	return sqlerr.New(sqlerr.SerializationFailure, "table %q as it was when this transaction began is no longer available: try again", id)
}
