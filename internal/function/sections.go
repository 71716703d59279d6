package function

import "slices"

func scalarSections() []section[form] {
	return []section[form]{
		{"Arithmetic", arithmeticFunctions()},
		{"Patterns", likeFunctions()},
	}
}

func aggregateSections() []section[aggregateForm] {
	return []section[aggregateForm]{
		{"General aggregates", slices.Concat(sumAggregates(), pickAggregates())},
	}
}
