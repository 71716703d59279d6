// Package orms tests the driver under real ORMs, query builders and migrators. It is a module of its
// own, so that the driver does not depend on them.
package orms
