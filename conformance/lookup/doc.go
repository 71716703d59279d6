// Package lookup tests and measures statements that reach a few rows by key: the indexes and pages that
// they keep in the cache, and the plans that they reuse.
package lookup
