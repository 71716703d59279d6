// Package wkb checks geometries in the well-known binary form of ISO 13249, which Iceberg's geometry
// and geography columns hold. Other engines refuse a whole file for one value that is not.
package wkb

import "encoding/binary"

// The types, to which Z adds 1000, M 2000, and both 3000.
const (
	point = iota + 1
	lineString
	polygon
	multiPoint
	multiLineString
	multiPolygon
	collection
)

const maxDepth = 64

// Valid reports whether data is exactly one geometry.
func Valid(data string) bool {
	r := reader{rest: data}
	_, ok := r.geometry(0)
	return ok && r.rest == ""
}

type reader struct {
	rest string
}

func (r *reader) skip(n uint64) bool {
	if n > uint64(len(r.rest)) {
		return false
	}
	r.rest = r.rest[n:]
	return true
}

func (r *reader) number(order binary.ByteOrder) (uint32, bool) {
	var word [4]byte
	copy(word[:], r.rest)
	return order.Uint32(word[:]), r.skip(4)
}

func (r *reader) points(order binary.ByteOrder, size uint64) bool {
	count, ok := r.number(order)
	return ok && r.skip(uint64(count)*size)
}

// geometry consumes a geometry and returns its type, with its dimensions.
func (r *reader) geometry(depth int) (code uint32, ok bool) {
	if r.rest == "" || r.rest[0] > 1 || depth > maxDepth {
		return 0, false
	}
	order := [...]binary.ByteOrder{binary.BigEndian, binary.LittleEndian}[r.rest[0]]
	r.skip(1)
	code, ok = r.number(order)
	kind, dimensions := code%1000, code/1000
	if !ok || kind < point || kind > collection || dimensions > 3 {
		return 0, false
	}
	pointSize := [...]uint64{16, 24, 24, 32}[dimensions]
	switch kind {
	case point:
		return code, r.skip(pointSize)
	case lineString:
		return code, r.points(order, pointSize)
	}
	count, ok := r.number(order)
	for ; ok && count > 0; count-- {
		if kind == polygon {
			ok = r.points(order, pointSize)
			continue
		}
		member, valid := r.geometry(depth + 1)
		ok = valid && member/1000 == dimensions && (kind == collection || member%1000 == kind-multiPoint+point)
	}
	return code, ok
}
