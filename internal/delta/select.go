package delta

import (
	"github.com/firn/firn/internal/expr"
)

// Select returns the query whose result the target holds, with every tie and
// week pinned down, and every column cast. Stages become CTEs.
func (d *Definition) Select() string {
	return d.withStages(func(stage *Definition) string {
		placed := *stage
		placed.Name = d.Name
		return placed.selectFrom(placed.rows(placed.byName, placed.Scope())).String()
	})
}

func (d *Definition) withStages(render func(*Definition) string) string {
	var w with
	for _, stage := range d.Inner() {
		w.define(stage.Name.Object, render(stage))
	}
	return w.before(render(d))
}

func (d *Definition) selectFrom(r rows) query {
	if l := d.latest(); l != nil {
		winner := firstRow(keyList(l.keys, r.scope), expr.OrderSQL(l.order, r.scope))
		qualify := append([]string{winner}, l.filter.Conditions(r.scope)...)
		return query{items: outputList(d.Outputs, r.scope), from: r.from, where: r.where, qualify: qualify}
	}
	q, scope := r.grouped(d.Keys, d.results())
	outputs, qualify := d.published()
	q.items, q.having, q.qualify = outputList(outputs, scope), d.Having.Conditions(scope), qualify.Conditions(scope)
	return q
}

// Query returns d as its author would write it: text that parses back to d.
func (d *Definition) Query() string { return d.withStages((*Definition).asDefined) }

func (d *Definition) asDefined() string {
	scope := d.Scope()
	conditions := func(e *expr.Expr) []string { return e.ConditionTexts(scope) }
	q := query{where: conditions(d.Filter), having: conditions(d.Having), qualify: conditions(d.Qualify)}
	for i, s := range d.Sources {
		table := s.Table.String()
		if s.Alias != s.Table.Object {
			table = aliased(table, s.Alias)
		}
		if i == 0 {
			q.from = table
		} else {
			q.from = join(q.from, s.Left, table, conditions(s.On))
		}
	}
	for _, o := range d.Outputs {
		q.add(o.Expr.Text(scope), o.Name)
	}
	for _, key := range d.Keys {
		q.groupBy = append(q.groupBy, KeyText(key, scope))
	}
	return q.String()
}

// KeyText returns a key as GROUP BY states it, where a bare number would mean a position.
func KeyText(key *expr.Expr, scope expr.Scope) string {
	if key.IsLiteral() {
		return cast(key.Text(scope), key.Type)
	}
	return key.Text(scope)
}
