package delta

import (
	"slices"

	"github.com/firn/firn/dialect"
)

// Inner returns the stages that d reads, directly or not, each once and after
// those that it reads. They go by their labels.
func (d *Definition) Inner() []*Definition {
	var stages []*Definition
	seen := map[dialect.Name]bool{}
	var visit func(*Definition)
	visit = func(reader *Definition) {
		for _, s := range reader.Sources {
			if s.Stage != nil && !seen[s.Table] {
				seen[s.Table] = true
				visit(s.Stage)
				stages = append(stages, s.Stage)
			}
		}
	}
	visit(d)
	return stages
}

// Stages returns d's inner stages and then d, each as a pipeline of its own
// that reads the others by name.
func (d *Definition) Stages() []*Definition {
	var stages []*Definition
	byLabel := map[dialect.Name]*Definition{}
	for _, stage := range append(d.Inner(), d) {
		flat := *stage
		if stage != d {
			flat.Name = d.Name.Derive("__stage_" + stage.Name.Object.Stored())
			byLabel[stage.Name] = &flat
		}
		flat.Sources = slices.Clone(stage.Sources)
		for i, s := range flat.Sources {
			if s.Stage != nil {
				upstream := byLabel[s.Table]
				s.Table, s.Kind, s.Stage = upstream.Name, dialect.ViewSource, nil
				s.unique, s.isUnique = upstream.uniqueColumns()
				flat.Sources[i] = s
			}
		}
		stages = append(stages, &flat)
	}
	return stages
}

// EachStage returns d with change applied to a copy of each stage, innermost
// first, and last to d. A stage that is read twice is changed once.
func (d *Definition) EachStage(change func(*Definition) (*Definition, error)) (*Definition, error) {
	changed := map[dialect.Name]*Definition{}
	var last *Definition
	for _, stage := range append(d.Inner(), d) {
		next := *stage
		next.Sources = slices.Clone(stage.Sources)
		for i, s := range next.Sources {
			if s.Stage != nil {
				next.Sources[i].Stage = changed[s.Table]
			}
		}
		var err error
		if last, err = change(&next); err != nil {
			return nil, err
		}
		changed[stage.Name] = last
	}
	return last, nil
}

// BaseTables returns what d and its stages read apart from one another.
func (d *Definition) BaseTables() []Table {
	var tables []Table
	for _, stage := range append(d.Inner(), d) {
		placed := *stage
		placed.Name = d.Name
		for _, t := range placed.Tables() {
			i := slices.IndexFunc(tables, func(known Table) bool { return known.Name == t.Name })
			if i < 0 {
				tables = append(tables, t)
				continue
			}
			for _, c := range t.Columns {
				if !slices.Contains(tables[i].Columns, c) {
					tables[i].Columns = append(tables[i].Columns, c)
				}
			}
		}
	}
	return tables
}
