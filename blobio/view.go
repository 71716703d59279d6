package blobio

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/secret"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

type remap struct{ from, to string }

// Remap returns a view in which locations below from are looked for below to instead. A leading
// "./" counts on neither side.
func (s *Store) Remap(from, to string) *Store {
	view := *s
	view.remaps = append(slices.Clip(s.remaps), remap{from, to})
	return &view
}

func (r remap) apply(location string) (string, bool) {
	from := strings.TrimSuffix(strings.TrimPrefix(r.from, "./"), "/")
	rest, ok := strings.CutPrefix(strings.TrimPrefix(location, "./"), from)
	if ok = ok && (rest == "" || rest[0] == '/'); !ok {
		// One table can spell its location in several ways, such as file:/dir and /dir.
		inner, innerErr := parse(location)
		outer, outerErr := parse(r.from)
		if rest, ok = inner.below(outer); !ok || innerErr != nil || outerErr != nil {
			return location, false
		}
	}
	if rest = strings.TrimLeft(rest, "/"); rest == "" {
		return r.to, true
	}
	if isWebURL(r.to) && !isWebURL(r.from) {
		rest = (&url.URL{Path: "/" + rest}).EscapedPath()[1:]
	}
	return Join(r.to, rest), true
}

func isWebURL(location string) bool {
	scheme, _, _ := cutScheme(location)
	return address{scheme: scheme}.isHTTP()
}

// confinement limits what a table's metadata, which others may have written, can make us do.
type confinement struct {
	origin address
	owned  []address
}

// Confine returns the view through which to follow the locations in a table's metadata, where
// origin is the place that the metadata came from. Unless origin is local, the view refuses local
// files, and memory and web servers other than origin's own. It deletes only below the owned
// locations. It replaces any earlier confinement.
func (s *Store) Confine(origin string, owned ...string) *Store {
	view := *s
	view.confined = &confinement{}
	view.confined.origin, _ = parse(origin) // an invalid origin is trusted with nothing
	for _, location := range owned {
		if addr, err := parse(s.remapped(location)); err == nil {
			view.confined.owned = append(view.confined.owned, addr)
		}
	}
	return &view
}

func (c *confinement) allows(addr address) bool {
	switch {
	case c == nil || addr.root == c.origin.root:
		return true
	case addr.isHTTP():
		return false
	case addr.inProcess():
		return c.origin.inProcess()
	}
	return true
}

func (c *confinement) owns(addr address) bool {
	return c == nil || slices.ContainsFunc(c.owned, func(dir address) bool {
		_, ok := addr.below(dir)
		return ok
	})
}

// ReadOnly returns a view that refuses to write or delete.
func (s *Store) ReadOnly() *Store {
	view := *s
	view.readOnly = true
	return &view
}

// WithAccess returns a view with buckets of its own, opened with the Store's properties overlaid
// by those of access. Keep the view for as long as its credentials are in use.
func (s *Store) WithAccess(access Access) *Store {
	properties := map[string]string{}
	maps.Copy(properties, s.buckets.access.Properties)
	maps.Copy(properties, access.Properties)
	access.Properties = properties
	view := *s
	view.buckets = &bucketSet{access: access}
	return &view
}

// IsReadOnly reports whether the view refuses to write.
func (s *Store) IsReadOnly() bool { return s.readOnly }

// Config returns a copy of the view's properties, with secrets masked.
func (s *Store) Config() map[string]string { return secret.MaskAll(s.buckets.access.Properties) }

// Check returns the error that any use of a location would, if it is malformed or the view refuses it.
func (s *Store) Check(location string) error {
	_, err := s.resolve(location)
	return err
}

// Canonical is the function of that name, applied to where the view looks for the location.
func (s *Store) Canonical(location string) string { return Canonical(s.remapped(location)) }

func (s *Store) remapped(location string) string {
	for _, r := range slices.Backward(s.remaps) {
		if moved, ok := r.apply(location); ok {
			return moved
		}
	}
	return location
}

// resolve applies the view to a location.
func (s *Store) resolve(location string) (address, error) {
	addr, err := parse(s.remapped(location))
	if err == nil && !s.confined.allows(addr) {
		return address{}, sqlerr.New(sqlerr.InsufficientPrivilege,
			"refusing to open %s: a table at %s may not refer to it; if the table was moved, use iceberg_scan with allow_moved_paths => true",
			addr, s.confined.origin)
	}
	return addr, err
}
