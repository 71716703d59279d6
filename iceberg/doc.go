// Package iceberg models the Apache Iceberg table format, versions 1 to 3:
// types, values, schemas, transforms, snapshots and table metadata. It does no
// I/O.
//
// A Metadata, and everything reachable from it, is immutable and may be shared
// between goroutines. The only way to a changed one is Updates.Apply. Updates
// and Requirements are those of the REST catalog specification, and every
// catalog commits in their terms: it checks the requirements against the
// newest metadata, applies the updates, and swaps the result in.
//
// The methods of Metadata that return Updates are the safe ways to evolve a
// table. They return none when there is nothing to change.
//
// JSON fields that this package does not know survive a round trip when they
// belong to the metadata itself or to a schema, spec, sort order or snapshot.
package iceberg
