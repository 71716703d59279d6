package blobio

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

const (
	schemeFile = "file"
	schemeMem  = "mem"
	schemeS3   = "s3"
	localRoot  = "file://"
)

// address is a location taken apart, with one spelling for each file.
type address struct {
	scheme string
	root   string // scheme://name
	key    string
}

func parse(location string) (address, error) {
	if isCanonicalPath(location) {
		return address{scheme: schemeFile, root: localRoot, key: location}, nil
	}
	scheme, rest, isURL := cutScheme(location)
	if !isURL || scheme == schemeFile {
		return parseLocal(location)
	}
	switch scheme {
	case "s3a", "s3n":
		scheme = schemeS3
	case "gcs":
		scheme = "gs"
	}
	name, key, _ := strings.Cut(rest, "/")
	if name == "" && scheme != schemeMem {
		return address{}, sqlerr.New(sqlerr.InvalidParameterValue, "location %q names no bucket or host", Redact(location))
	}
	return address{scheme: scheme, root: scheme + "://" + name, key: key}, nil
}

func parseLocal(location string) (address, error) {
	path := location
	if len(path) >= len("file:") && strings.EqualFold(path[:len("file:")], "file:") {
		path = path[len("file:"):]
		if rest, ok := strings.CutPrefix(path, "//"); ok {
			path = rest
			if strings.HasPrefix(rest, "localhost/") {
				path = rest[len("localhost"):]
			}
		}
		if len(path) > 1 && path[0] == '/' && filepath.VolumeName(path[1:]) != "" {
			path = path[1:] // file:///C:/dir
		}
	}
	if path == "" || strings.ContainsRune(path, 0) {
		return address{}, sqlerr.New(sqlerr.InvalidParameterValue, "%q is not a valid path", location)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return address{}, sqlerr.New(sqlerr.IO, "cannot resolve %s: %w", location, err)
	}
	return address{scheme: schemeFile, root: localRoot, key: filepath.ToSlash(path)}, nil
}

// isCanonicalPath is true of nearly every path in a table, and far quicker than cleaning one.
func isCanonicalPath(path string) bool {
	if filepath.Separator != '/' || !strings.HasPrefix(path, "/") || strings.IndexByte(path, 0) >= 0 {
		return false
	}
	for name := range strings.SplitSeq(path[1:], "/") {
		if name == "" || name == "." || name == ".." {
			return false
		}
	}
	return true
}

// cutScheme splits "scheme://rest". One letter is a Windows drive, not a scheme.
func cutScheme(location string) (scheme, rest string, ok bool) {
	scheme, rest, ok = strings.Cut(location, "://")
	if !ok || len(scheme) < 2 || strings.ContainsAny(scheme, `/\ `) {
		return "", location, false
	}
	return strings.ToLower(scheme), rest, true
}

func (a address) name() string { return a.root[len(a.scheme)+len("://"):] }

func (a address) isHTTP() bool { return a.scheme == "http" || a.scheme == "https" }

// inProcess reports whether the outcome of every call is known by the time it returns.
func (a address) inProcess() bool { return a.scheme == schemeFile || a.scheme == schemeMem }

func (a address) canonical() string {
	if a.scheme == schemeFile {
		return a.key
	}
	return a.root + "/" + a.key
}

// String is safe to show in an error.
func (a address) String() string { return Redact(a.canonical()) }

// below returns the part of a's key after dir, and whether a is dir or lies below it.
func (a address) below(dir address) (string, bool) {
	rest, ok := strings.CutPrefix(a.key, strings.TrimSuffix(dir.key, "/"))
	if !ok || a.root != dir.root || (dir.key != "" && rest != "" && rest[0] != '/') {
		return "", false
	}
	if slices.Contains(strings.Split(rest, "/"), "..") {
		return "", false
	}
	return strings.TrimPrefix(rest, "/"), true
}

// Join appends names to a location, with one slash before each.
func Join(location string, names ...string) string {
	for _, name := range names {
		location = strings.TrimSuffix(location, "/") + "/" + name
	}
	return location
}

// Canonical returns the one spelling that all locations of a file share, so that they can be
// compared: "file:/a/b" and "/a//b" give "/a/b", and "s3a://b/k" gives "s3://b/k".
func Canonical(location string) string {
	addr, err := parse(location)
	if err != nil {
		return location
	}
	return addr.canonical()
}

// Within reports whether location is dir or lies below it, however each is spelled.
func Within(location, dir string) bool {
	inner, innerErr := parse(location)
	outer, outerErr := parse(dir)
	_, ok := inner.below(outer)
	return ok && innerErr == nil && outerErr == nil
}

// LocalPath returns the absolute path of a location on the local file system.
func LocalPath(location string) (path string, ok bool) {
	addr, err := parse(location)
	if err != nil || addr.scheme != schemeFile {
		return "", false
	}
	return filepath.FromSlash(addr.key), true
}

// Redact hides the parts of a location that can hold secrets: a password, and the user and query of a web URL.
func Redact(location string) string {
	scheme, rest, ok := cutScheme(location)
	if !ok || scheme == schemeFile {
		return location
	}
	isWeb := strings.HasSuffix(scheme, "http") || strings.HasSuffix(scheme, "https")
	if isWeb {
		rest, _, _ = strings.Cut(rest, "?")
	}
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndex(authority, "@"); at >= 0 && (isWeb || strings.Contains(authority[:at], ":")) {
		rest = "***" + rest[at:]
	}
	return scheme + "://" + rest
}
