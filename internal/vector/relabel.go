package vector

// Relabelled returns a view of v under a type that has the same layout at every level.
func (v *Vector) Relabelled(t *Type) *Vector {
	view := *v
	view.Type = t
	if v.Dict != nil {
		view.Dict = v.Dict.Relabelled(t)
	}
	view.Children = make([]*Vector, len(v.Children))
	for i, child := range v.Children {
		view.Children[i] = child.Relabelled(t.Fields[i].Type)
	}
	return &view
}
