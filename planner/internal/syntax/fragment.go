package syntax

// ParseSortOrder parses what may follow WRITE ORDERED BY.
func ParseSortOrder(text string) (*SetSortOrder, error) {
	return parseWhole(text, Options{}, func(p *parser) *SetSortOrder {
		at := p.at()
		return &SetSortOrder{At: at, Items: optionalParenList(p, p.sortItem)}
	})
}
