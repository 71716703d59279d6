package iceberg

import (
	"bytes"
	"encoding/json"
	"sync/atomic"
)

// encodeJSON marshals one of this package's own types, none of which can fail to marshal.
func encodeJSON(v any) []byte {
	data, _ := json.Marshal(v)
	return data
}

// encoded remembers an immutable object's JSON: as it was read, which keeps
// unknown fields, or else as first written, which spares every later commit
// from encoding the table's whole history again.
type encoded struct {
	data atomic.Pointer[[]byte]
}

func (e *encoded) keep(data []byte) { e.data.Store(new(bytes.Clone(data))) }

func (e *encoded) orEncode(value func() any) []byte {
	if data := e.data.Load(); data != nil {
		return *data
	}
	data := encodeJSON(value())
	e.data.Store(&data)
	return data
}

func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

// unless returns a pointer to v, or nil when v is the marker for absence.
func unless[T comparable](v, absent T) *T {
	if v == absent {
		return nil
	}
	return &v
}

// nonNil makes a nil slice marshal as [].
func nonNil[T any](s []T) []T {
	if s == nil {
		return []T{}
	}
	return s
}
