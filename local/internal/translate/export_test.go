package translate

import (
	"maps"
	"slices"
)

// Signature is how a function may be called.
type Signature struct {
	Name     string
	Min, Max int
	Window   bool
}

// Signatures lists every function, by name.
func Signatures() (all []Signature) {
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		f := functions[name]
		if f.max == many {
			f.max = f.min + 2
		}
		all = append(all, Signature{name, f.min, f.max, f.is(window)})
	}
	return all
}
