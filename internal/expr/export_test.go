package expr

import (
	"maps"
	"slices"
)

// Listed returns every name of every function, sorted.
func Listed() []string { return slices.Sorted(maps.Keys(operators)) }

// MainName returns the name that a synonym stands for.
func MainName(name string) string {
	if op := operators[name]; op != nil {
		return op.name
	}
	return name
}
