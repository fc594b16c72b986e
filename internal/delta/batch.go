package delta

import (
	"slices"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
)

// refresh is the source query of the MERGE in the making.
type refresh struct {
	*program
	*with
	weight dialect.Ident
}

const streamWeight = "IFF(METADATA$ACTION = 'INSERT', 1, -1)"

// isWeighted reports whether the batch's rows need a weight. Those of a lone
// append-only source all weigh 1.
func (r *refresh) isWeighted() bool { return r.retracts() || len(r.Sources) > 1 }

// batch adds a CTE with one row for each signed row that passes the filter: its
// keys, the given values and its weight. With net, rows that cancel out are
// dropped first, as those of an update to a column that is not read do.
func (r *refresh) batch(values []slot, net bool) dialect.Ident {
	slots := slices.Concat(r.keys, values)
	q := query{}
	scope, weight, filter := expr.Scope(expr.Bare), r.weight.String(), r.Filter
	guard := func(e *expr.Expr) *expr.Expr { return e }
	switch first := r.Sources[0]; {
	case len(r.Sources) > 1:
		plan := r.planJoins()
		filter, guard = guardedFilter(plan.filter, r.isLive()), r.unlessCancelled
		// What only a rescan reads counts too: an update to it must not cancel out.
		q.from, scope = r.joinedChanges(plan, slices.Concat(exprsOf(slots), []*expr.Expr{plan.filter}, exprsOf(r.values())))
	case net && r.retracts():
		q.from = r.netChanges(r.table(first)).String()
	default:
		q.from, weight = r.Streams[r.tableOf(first)].String(), streamWeight
	}
	for _, s := range slots {
		q.add(guard(s.expr).SQL(scope), s.name)
	}
	if r.isWeighted() {
		q.add(weight, r.weight)
	} else if len(slots) == 0 {
		q.add("1", r.weight)
	}
	q.where = filter.Conditions(scope)
	return r.add("batch", q.String())
}

// netChanges adds a CTE with each distinct row of a table's stream and its net weight.
func (r *refresh) netChanges(t Table) dialect.Ident {
	sum := "SUM(" + streamWeight + ")"
	q := query{items: t.columnNames(), from: r.Streams[t.Name].String(), groupBy: t.columnNames(), having: []string{sum + " <> 0"}}
	q.add(sum, r.weight)
	return r.add(stem(t.Name.Object, "source")+"_changes", q.String())
}

// unlessCancelled keeps e from being computed for a pair of rows that never
// existed together. Netting drops those, but an optimizer may move e before it.
func (r *refresh) unlessCancelled(e *expr.Expr) *expr.Expr {
	if !e.Has(expr.Fallible) {
		return e
	}
	return e.OnlyIf(r.isLive())
}

// isLive is the condition that a joined row did not cancel out.
func (r *refresh) isLive() *expr.Expr {
	return expr.Must(expr.Call("<>", expr.Column(expr.Ref{Name: r.weight}, expr.CountType), expr.Int(0)))
}
