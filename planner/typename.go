package planner

import (
	"github.com/icebergsql/icebergsql/internal/vector"
	"github.com/icebergsql/icebergsql/planner/internal/bind"
	"github.com/icebergsql/icebergsql/planner/internal/syntax"
)

// ParseType returns the type that text names, as it would in CAST.
func ParseType(text string) (*vector.Type, error) {
	name, err := syntax.ParseType(text)
	if err != nil {
		return nil, err
	}
	return bind.DataType(name)
}
