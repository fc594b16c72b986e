package delta

import (
	"fmt"
	"slices"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
)

// latestRows refreshes a state that holds the first row of each partition.
//
// The stored row competes with the batch's rows, deleted ones too, and loses
// ties to those. If a live row leads, it is the answer. If a deleted one does,
// the row before it is only in the source, and that key alone is read again.
func (r *refresh) latestRows(l *latest) change {
	leaders := r.leaders(l, r.batch(r.carried, true))
	q := query{from: leaders.String()}
	r.addKeys(&q, func(key slot) string { return dot(leaders, key.name) })
	var c change
	for _, value := range r.carried {
		c.updates = append(c.updates, replacing(value.name, dot(deltaAlias, value.name)))
	}
	if !r.retracts() {
		q.items = append(q.items, selecting(leaders, r.carried).items...)
		c.source = q.String()
		return c
	}

	source := r.rowsOf(r.staleKeys(leaders, r.weight.String()+" < 0"))
	again := query{from: source.from, where: source.where}
	again.qualify = []string{firstRow(keyList(l.keys, source.scope), expr.OrderSQL(l.order, source.scope))}
	for _, s := range slices.Concat(r.keys, r.carried) {
		again.add(s.expr.SQL(source.scope), s.name)
	}
	found, gone := r.names.fresh("found"), r.names.fresh("gone")
	again.add("TRUE", found)
	rescanned := r.add("rescanned", again.String())

	q.from = join(q.from, true, rescanned.String(), r.sameKeys(rescanned, leaders))
	deleted := dot(leaders, r.weight) + " < 0"
	for _, value := range r.carried {
		q.add(fmt.Sprintf("IFF(%s, %s, %s)", deleted, dot(rescanned, value.name), dot(leaders, value.name)), value.name)
	}
	q.add(deleted+" AND "+dot(rescanned, found)+" IS NULL", gone)
	c.source, c.deleteIf = q.String(), dot(deltaAlias, gone)
	c.insertIf = "NOT " + c.deleteIf
	return c
}

// leaders adds a CTE with the first row of each touched key, among the batch's and the stored one.
func (r *refresh) leaders(l *latest, batch dialect.Ident) dialect.Ident {
	keys := query{distinct: true, from: batch.String()}
	r.addKeys(&keys, func(key slot) string { return key.name.String() })
	if len(r.keys) == 0 {
		keys.add("TRUE", r.names.fresh("present"))
	}
	touched := r.add("touched", keys.String())

	row := slices.Concat(r.keys, r.carried)
	arrived, stored := query{items: namesOf(row), from: batch.String()}, selecting(stateAlias, row)
	stored.from = r.withState(touched, false)
	order := expr.OrderSQL(l.order, func(e *expr.Expr) string { return r.byExpr[e.ID()].String() })
	if r.retracts() {
		arrived.items, stored.items = append(arrived.items, r.weight.String()), append(stored.items, "1")
		order = append(order, r.weight.String())
	}
	q := query{items: arrived.items, from: subquery(unionAll(arrived, stored), "contenders"), qualify: []string{firstRow(namesOf(r.keys), order)}}
	return r.add("leaders", q.String())
}
