package parquet

import "bytes"

// vetFooter refuses the footers on which arrow-go would allocate or recurse without bound. It returns
// the footer without the logical types that arrow-go does not know, and the leaves that had them.
func vetFooter(data []byte) (vetted []byte, unknownLeaves []int, err error) {
	const schemaField = 2
	v := vetter{compact: compact{data: data}, footer: data}
	for f := (field{}); v.next(&f); {
		if f.id != schemaField {
			v.skip(f.wire)
		} else if err := v.schema(f.wire); err != nil {
			return nil, nil, err
		}
	}
	if v.failed {
		return nil, nil, corrupt("its footer is damaged")
	}
	if len(v.unknownTypes) > 0 {
		data = bytes.Clone(data)
	}
	for _, at := range v.unknownTypes {
		data[at] |= 0xF0 // the field's id grows past all that are known, so it is skipped
	}
	return data, v.unknownLeaves, nil
}

type vetter struct {
	compact
	footer []byte
	leaves int
	// unknownTypes are the offsets of the field headers of unknown logical types.
	unknownTypes  []int
	unknownLeaves []int
}

func (v *vetter) schema(wire byte) error {
	nodes, wire := v.list(wire)
	var open []int // the children that each enclosing group still awaits
	for ; nodes > 0 && v.expect(wire == wireStruct) && !v.failed; nodes-- {
		for len(open) > 0 && open[len(open)-1] == 0 {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			open[len(open)-1]--
		}
		children := v.node()
		v.expect(children < nodes)
		open = append(open, children)
		if len(open) > maxSchemaDepth {
			return unsupported("its schema is nested more than %d deep", maxSchemaDepth)
		}
	}
	return nil
}

func (v *vetter) node() (children int) {
	const childrenField, logicalTypeField = 5, 10
	known := true
	for f := (field{}); v.next(&f); {
		switch header := len(v.footer) - len(v.data) - 1; {
		case f.id == childrenField:
			children = v.count(f.wire)
		case f.id == logicalTypeField && f.wire == wireStruct:
			if !v.logicalType() {
				known = false
				v.unknownTypes = append(v.unknownTypes, header)
			}
		default:
			v.skip(f.wire)
		}
	}
	if children == 0 {
		if !known {
			v.unknownLeaves = append(v.unknownLeaves, v.leaves)
		}
		v.leaves++
	}
	return children
}

func (v *vetter) logicalType() (known bool) {
	const reserved, lastKnown = 9, 18
	for f := (field{}); v.next(&f); v.skip(f.wire) {
		known = known || f.id >= 1 && f.id <= lastKnown && f.id != reserved
	}
	return known
}
