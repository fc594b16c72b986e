package delta

import (
	"slices"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
)

// A definition has one of three shapes, and the state holds a row for each:
//
//   - group, if it has keys or aggregates;
//   - partition, if it keeps the first row of each by QUALIFY;
//   - distinct row otherwise, with the number of its copies.

func (d *Definition) isGrouped() bool {
	return len(d.Keys) > 0 || anyHas(expr.Aggregates, d.results()...)
}

// latest is the part of a definition that keeps one row for each key.
type latest struct {
	keys    []*expr.Expr
	order   []expr.Order // with the tie-breakers
	carried []*expr.Expr // what is stored of the winning row, beside its keys
	filter  *expr.Expr   // the rest of QUALIFY, which applies to the winners
}

// FirstRowWindow returns the ROW_NUMBER of a condition that holds only where that is 1.
func FirstRowWindow(condition *expr.Expr) *expr.Expr {
	if len(condition.Args) != 2 {
		return nil
	}
	window, op, limit := condition.Args[0], condition.Op(), condition.Args[1]
	if op == "=" && limit.IsWindow() {
		window, limit = limit, window
	}
	n, _ := limit.IntValue()
	if window.Op() == "ROW_NUMBER" && ((op == "=" || op == "<=") && n == 1 || op == "<" && n == 2) {
		return window
	}
	return nil
}

// latest returns nil if d has another shape.
func (d *Definition) latest() *latest {
	conditions := d.Qualify.Conjuncts()
	i := slices.IndexFunc(conditions, func(c *expr.Expr) bool { return FirstRowWindow(c) != nil })
	if i < 0 || d.isGrouped() {
		return nil
	}
	window := FirstRowWindow(conditions[i])
	rest := *d
	rest.Qualify = expr.And(slices.Delete(slices.Clone(conditions), i, i+1)...)
	if rest.hasWindows() {
		return nil // another window sees the rows that lose, too
	}

	keys := expr.NewSet(window.Partition...)
	var tieBreakers []expr.Order
	for _, part := range partsOf(func(e *expr.Expr) bool { return e.IsColumn() || keys.Has(e) }, rest.results()...) {
		if !keys.Has(part) {
			tieBreakers = append(tieBreakers, expr.Order{By: part, Desc: true})
		}
	}
	l := &latest{keys: keys.List, order: expr.ThenBy(window.OrderBy, tieBreakers...), filter: rest.Qualify}
	for _, o := range l.order {
		if !keys.Has(o.By) {
			l.carried = append(l.carried, o.By)
		}
	}
	return l
}

// groupKeys returns what tells the state's rows apart.
func (d *Definition) groupKeys() []*expr.Expr {
	if d.isGrouped() {
		return d.Keys
	}
	if l := d.latest(); l != nil {
		return l.keys
	}
	keys := expr.NewSet(columnsOf(d.results()...)...)
	if !d.hasCopies() {
		for _, s := range d.Sources {
			for _, c := range s.unique {
				if column := expr.Column(expr.Ref{Table: s.Alias, Name: c.Name}, c.Type); !s.isFixedByJoin(column) {
					keys.Add(column)
				}
			}
		}
	}
	return keys.List
}

// hasCopies reports whether one row of the state may stand for several of the target.
func (d *Definition) hasCopies() bool {
	return !d.isGrouped() && d.latest() == nil && slices.ContainsFunc(d.Sources, func(s Source) bool { return !s.isUnique })
}

// uniqueColumns returns columns of the target that no two of its rows agree on.
func (d *Definition) uniqueColumns() ([]dialect.Column, bool) {
	var columns []dialect.Column
	for _, key := range d.groupKeys() {
		i := slices.IndexFunc(d.Outputs, func(o Output) bool { return o.Expr.Equal(key) })
		if i < 0 {
			return nil, false
		}
		columns = append(columns, dialect.Column{Name: d.Outputs[i].Name, Type: key.Type})
	}
	return columns, !d.hasCopies()
}

// published returns the outputs and QUALIFY with an order for every tie, so
// that both strategies, and every run, pick the same rows.
func (d *Definition) published() ([]Output, *expr.Expr) {
	if !d.hasWindows() {
		return d.Outputs, nil
	}
	tieBreakers := d.tieBreakers()
	outputs := slices.Clone(d.Outputs)
	for i, o := range outputs {
		outputs[i].Expr = o.Expr.WithTiesBroken(tieBreakers)
	}
	return outputs, d.Qualify.WithTiesBroken(tieBreakers)
}

// tieBreakers returns the order of rows that tie in a window: that of their
// keys or, with none, the one that picks a latest row. A query that reads rows 1
// and 2 of one numbering has the first from a stage of latest rows, and must
// not get the same row twice.
func (d *Definition) tieBreakers() []expr.Order {
	var order []expr.Order
	if d.isGrouped() {
		for _, key := range d.Keys {
			if varies(key) {
				order = append(order, expr.Order{By: key})
			}
		}
		return order
	}
	var partitions expr.Set
	for _, window := range partsOf((*expr.Expr).IsWindow, d.results()...) {
		for _, key := range window.Partition {
			partitions.Add(key)
		}
	}
	shown := partsOf(func(e *expr.Expr) bool { return e.IsColumn() || e.IsWindow() || partitions.Has(e) }, d.results()...)
	for _, part := range slices.Concat(shown, columnsOf(d.results()...)) {
		if varies(part) && !part.IsWindow() {
			order = append(order, expr.Order{By: part, Desc: true})
		}
	}
	return expr.ThenBy(nil, order...)
}

// retracts reports whether a row can leave the result of FROM. A LEFT JOIN
// withdraws a row padded with NULLs when its first partner arrives.
func (d *Definition) retracts() bool {
	return slices.ContainsFunc(d.Sources, func(s Source) bool { return !s.isAppendOnly() || s.Left })
}
