// Package delta turns a definition into the SQL that keeps its result: the
// SELECT for a dynamic table or, for a stream and a task, the state's layout,
// its backfill, the MERGE that refreshes it and the view that publishes it.
//
// The idea throughout is the signed row. A row of a stream weighs +1 if it was
// inserted and -1 if it was deleted, an update is one of each, and a table as it
// was at the last refresh is the table now minus its stream.
//
// Nothing here touches a database, a clock or a random number.
package delta

import (
	"iter"
	"slices"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
)

// Definition is one SELECT and the name of its target. Get one from [Build],
// and do not change it afterwards.
type Definition struct {
	Name    dialect.Name
	Sources []Source // FROM, then each join
	Filter  *expr.Expr
	Keys    []*expr.Expr
	Outputs []Output
	Having  *expr.Expr
	Qualify *expr.Expr
}

// Source is one table in FROM.
type Source struct {
	Table      dialect.Name
	Alias      dialect.Ident
	Kind       dialect.SourceKind
	AppendOnly bool

	Left bool // whether it is joined by LEFT JOIN
	On   *expr.Expr

	// Stage is set if the source is a step of this pipeline, as a CTE is.
	// Table is then the stage's label, which is also its Name.
	Stage *Definition

	// unique tells the rows of a former Stage apart, if isUnique.
	unique   []dialect.Column
	isUnique bool
}

// Output is one column of the target.
type Output struct {
	Name dialect.Ident
	Expr *expr.Expr
}

// Table is a source as a stream sees it, however often it is joined.
type Table struct {
	Name       dialect.Name
	Kind       dialect.SourceKind
	AppendOnly bool
	Columns    []dialect.Column // those that are read
}

// Columns returns the target's columns.
func (d *Definition) Columns() []dialect.Column {
	columns := make([]dialect.Column, len(d.Outputs))
	for i, o := range d.Outputs {
		columns[i] = dialect.Column{Name: o.Name, Type: o.Expr.Type}
	}
	return columns
}

// KeyColumns returns the target's columns that are keys.
func (d *Definition) KeyColumns() []dialect.Ident {
	keys := expr.NewSet(d.groupKeys()...)
	var names []dialect.Ident
	for _, o := range d.Outputs {
		if keys.Has(o.Expr) {
			names = append(names, o.Name)
		}
	}
	return names
}

// Tables returns the sources that are not stages, each once.
func (d *Definition) Tables() []Table {
	var tables []Table
	position := map[dialect.Ident]int{}
	for _, s := range d.Sources {
		if s.Stage != nil {
			continue
		}
		name := d.tableOf(s)
		i := slices.IndexFunc(tables, func(t Table) bool { return t.Name == name })
		if i < 0 {
			i, tables = len(tables), append(tables, Table{Name: name, Kind: s.Kind, AppendOnly: true})
		}
		tables[i].AppendOnly = tables[i].AppendOnly && s.isAppendOnly()
		position[s.Alias] = i
	}
	type tableColumn struct {
		table int
		name  dialect.Ident
	}
	seen := map[tableColumn]bool{}
	for _, c := range columnsOf(append(slices.Collect(d.expressions()), d.groupKeys()...)...) {
		if i, ok := position[c.Column.Table]; ok && !seen[tableColumn{i, c.Column.Name}] {
			seen[tableColumn{i, c.Column.Name}] = true
			tables[i].Columns = append(tables[i].Columns, dialect.Column{Name: c.Column.Name, Type: c.Type})
		}
	}
	return tables
}

// ColumnsRead returns the columns that d reads through one of its sources.
func (d *Definition) ColumnsRead(s Source) []dialect.Column {
	var columns []dialect.Column
	for _, c := range columnsOf(append(slices.Collect(d.expressions()), d.groupKeys()...)...) {
		if c.Column.Table == s.Alias {
			columns = append(columns, dialect.Column{Name: c.Column.Name, Type: c.Type})
		}
	}
	return columns
}

// isAppendOnly is false for a dynamic table whatever was promised, since a
// refresh may delete and insert any of its rows.
func (s Source) isAppendOnly() bool { return s.AppendOnly && s.Kind != dialect.DynamicTableSource }

// tableOf places a source in the target's schema, unless it names its own.
func (d *Definition) tableOf(s Source) dialect.Name {
	if s.Stage != nil {
		return s.Table
	}
	return s.Table.In(d.Name)
}

// Resolve returns d with every name qualified as far as current allows, and
// with the sources' real kinds, which are keyed by qualified name.
func (d *Definition) Resolve(current dialect.Name, kinds map[dialect.Name]dialect.SourceKind) *Definition {
	resolved := *d
	resolved.Name = d.Name.In(current)
	resolved.Sources = slices.Clone(d.Sources)
	for i, s := range resolved.Sources {
		s.Table = resolved.tableOf(s)
		if kind, ok := kinds[s.Table]; ok {
			s.Kind = kind
		}
		resolved.Sources[i] = s
	}
	return &resolved
}

// expressions yields every expression in d, some of them nil.
func (d *Definition) expressions() iter.Seq[*expr.Expr] {
	var joins []*expr.Expr
	for _, s := range d.Sources {
		joins = append(joins, s.On)
	}
	return slices.Values(slices.Concat(d.Keys, d.results(), []*expr.Expr{d.Filter}, joins))
}

// results returns the expressions that are computed once rows are grouped.
func (d *Definition) results() []*expr.Expr {
	results := make([]*expr.Expr, 0, len(d.Outputs)+2)
	for _, o := range d.Outputs {
		results = append(results, o.Expr)
	}
	return append(results, d.Having, d.Qualify)
}

// Rewrite returns a copy of d with [expr.Expr.Rewrite] applied throughout.
func (d *Definition) Rewrite(replace func(*expr.Expr) *expr.Expr) *Definition {
	r := *d
	r.Filter, r.Having, r.Qualify = d.Filter.Rewrite(replace), d.Having.Rewrite(replace), d.Qualify.Rewrite(replace)
	r.Keys = expr.RewriteAll(d.Keys, replace)
	r.Sources, r.Outputs = slices.Clone(d.Sources), slices.Clone(d.Outputs)
	for i, s := range r.Sources {
		r.Sources[i].On = s.On.Rewrite(replace)
	}
	for i, o := range r.Outputs {
		r.Outputs[i].Expr = o.Expr.Rewrite(replace)
	}
	return &r
}

// partsOf returns the outermost parts of list that match, each once.
func partsOf(match func(*expr.Expr) bool, list ...*expr.Expr) []*expr.Expr {
	var parts expr.Set
	for _, e := range list {
		for part := range e.Find(match) {
			parts.Add(part)
		}
	}
	return parts.List
}

func columnsOf(list ...*expr.Expr) []*expr.Expr { return partsOf((*expr.Expr).IsColumn, list...) }

func anyHas(trait expr.Trait, list ...*expr.Expr) bool {
	return slices.ContainsFunc(list, func(e *expr.Expr) bool { return e.Has(trait) })
}

// varies reports whether e can differ from row to row. A constant is never
// read from the state, as it may stand where SQL demands one: ROUND(x, 2).
func varies(e *expr.Expr) bool { return e.Has(expr.Columns | expr.Aggregates) }
