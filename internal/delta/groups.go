package delta

import (
	"fmt"
	"slices"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
)

// Rescan says when a refresh reads groups from the source again.
type Rescan int

// The occasions for a rescan.
const (
	Never     Rescan = iota
	OnRetreat        // for a group that may have lost its MIN or MAX
	Always           // for every touched group
)

func (d *Definition) rescanOf(upkeep expr.Upkeep) Rescan {
	switch {
	case upkeep == expr.Rescanned:
		return Always
	case (upkeep == expr.Least || upkeep == expr.Greatest) && d.retracts():
		return OnRetreat
	}
	return Never
}

// groupRefresh refreshes a state that has a row for each group.
type groupRefresh struct {
	*refresh
	rescan Rescan
	inputs map[expr.ID]dialect.Ident // each measure's argument in the batch
	// reread is the measures that a rescan computes. For these the MERGE's
	// source holds the next value; for the rest, what the batch adds.
	reread []measure
	gone   map[dialect.Ident]dialect.Ident // for each MIN and MAX, that of the deleted rows
}

func (r *refresh) groups() change {
	g := groupRefresh{refresh: r, inputs: map[expr.ID]dialect.Ident{}, gone: map[dialect.Ident]dialect.Ident{}}
	for _, m := range r.measures {
		if rescan := r.rescanOf(m.upkeep); rescan != Never {
			g.rescan, g.reread = max(g.rescan, rescan), append(g.reread, m)
		}
	}
	totals := g.totals(r.batch(g.nameInputs(), g.rescan != Never))

	rows := r.measures[0].name
	c := change{source: totals.String(), always: len(r.keys) == 0}
	if g.rescan != Never {
		c.source = g.withRescans(r.add("totals", totals.String())).String()
	}
	if r.isWeighted() {
		c.insertIf = dot(deltaAlias, rows) + " > 0"
	}
	if r.retracts() && !c.always {
		c.deleteIf = fmt.Sprintf("%s + %s = 0", dot(stateAlias, rows), dot(deltaAlias, rows))
	}
	for _, m := range r.measures {
		stored, given := dot(stateAlias, m.name), dot(deltaAlias, m.name)
		switch {
		case m.isAdditive():
			c.updates = append(c.updates, update{m.name, stored + " + " + given, given + " <> 0"})
		case r.rescanOf(m.upkeep) == Never:
			c.updates = append(c.updates, replacing(m.name, m.candidate(deltaAlias)))
		default:
			c.updates = append(c.updates, replacing(m.name, given))
		}
	}
	return c
}

// fromBatch reports whether the batch has a say in m, or only a rescan has.
func (g *groupRefresh) fromBatch(m measure) bool {
	return g.rescan != Always || g.rescanOf(m.upkeep) == Never
}

// nameInputs returns the measures' arguments that the batch must carry beside the keys.
func (g *groupRefresh) nameInputs() []slot {
	var inputs []slot
	taken := map[dialect.Ident]bool{}
	for _, key := range g.keys {
		g.inputs[key.expr.ID()], taken[key.name] = key.name, true
	}
	for _, m := range g.measures {
		if len(m.expr.Args) == 0 || !g.fromBatch(m) {
			continue
		}
		input := m.expr.Args[0]
		if _, named := g.inputs[input.ID()]; named {
			continue
		}
		name := input.Column.Name
		if !input.IsColumn() || taken[name] {
			name = g.names.fresh(stem(m.name, "value") + "_input")
		}
		g.inputs[input.ID()], taken[name] = name, true
		inputs = append(inputs, slot{name, input})
	}
	return inputs
}

// totals folds the batch into one row for each group.
func (g *groupRefresh) totals(batch dialect.Ident) query {
	q := query{from: batch.String(), groupBy: namesOf(g.keys)}
	g.addKeys(&q, func(key slot) string { return key.name.String() })
	if len(g.keys) == 0 {
		q.having = []string{"COUNT(*) > 0"}
	}
	for _, m := range g.measures {
		switch {
		case !g.fromBatch(m):
		case !g.isWeighted():
			q.add(m.ofWholeRows(func(e *expr.Expr) string { return g.inputs[e.ID()].String() }), m.name)
		case m.isExtreme() && g.retracts():
			g.gone[m.name] = g.names.fresh(m.name.Stored() + "_gone")
			q.add(g.signed(m, ">"), m.name)
			q.add(g.signed(m, "<"), g.gone[m.name])
		default:
			q.add(g.signed(m, ">"), m.name)
		}
	}
	return q
}

// signed writes a measure over weighted rows. MIN and MAX look only at those
// whose weight compares to 0 as given.
func (g *groupRefresh) signed(m measure, comparison string) string {
	if len(m.expr.Args) == 0 {
		return fmt.Sprintf("SUM(%s)", g.weight)
	}
	input := g.inputs[m.expr.Args[0].ID()]
	switch m.upkeep {
	case expr.Counted:
		return fmt.Sprintf("SUM(IFF(%s IS NULL, 0, %s))", input, g.weight)
	case expr.CountedIf:
		return fmt.Sprintf("SUM(IFF(%s, %s, 0))", input, g.weight)
	case expr.Summed:
		return fmt.Sprintf("COALESCE(SUM(%s * %s), 0)", g.weight, input)
	}
	return fmt.Sprintf("%s(IFF(%s %s 0, %s, NULL))", m.expr.Op(), g.weight, comparison, input)
}

// candidate writes the extreme of a stored MIN or MAX and that of the new rows in table.
func (m measure) candidate(table dialect.Ident) string {
	function := "GREATEST_IGNORE_NULLS"
	if m.upkeep == expr.Least {
		function = "LEAST_IGNORE_NULLS"
	}
	return fmt.Sprintf("%s(%s, %s)", function, dot(stateAlias, m.name), dot(table, m.name))
}

// withRescans returns the totals with the next value of each measure that may need the source.
func (g *groupRefresh) withRescans(totals dialect.Ident) query {
	kept := slices.Clone(g.identity())
	for _, m := range g.measures {
		if g.rescanOf(m.upkeep) == Never {
			kept = append(kept, m.slot)
		}
	}
	stale := totals
	next := func(m measure, rescanned dialect.Ident) string { return dot(rescanned, m.name) }
	if g.rescan == OnRetreat {
		isStale := g.names.fresh("is_stale")
		totals = g.candidates(totals, kept, isStale)
		stale = g.staleKeys(totals, isStale.String())
		next = func(m measure, rescanned dialect.Ident) string {
			return fmt.Sprintf("IFF(%s, %s, %s)", dot(totals, isStale), dot(rescanned, m.name), dot(totals, m.name))
		}
	}

	var results []*expr.Expr
	for _, m := range g.reread {
		results = append(results, m.expr)
	}
	again, scope := g.rowsOf(stale).grouped(exprsOf(g.keys), results)
	for _, key := range g.keys {
		again.add(key.expr.SQL(scope), key.name)
	}
	for _, m := range g.reread {
		again.add(m.expr.SQL(scope), m.name)
	}
	rescanned := g.add("rescanned", again.String())

	q := selecting(totals, kept)
	q.from = join(q.from, true, rescanned.String(), g.sameKeys(rescanned, totals))
	for _, m := range g.reread {
		q.add(next(m, rescanned), m.name)
	}
	return q
}

// candidates adds a CTE with each group's MIN and MAX as they are unless the
// batch deleted a value that is at least as extreme, and whether it did.
func (g *groupRefresh) candidates(totals dialect.Ident, kept []slot, isStale dialect.Ident) dialect.Ident {
	q := selecting(totals, kept)
	q.from = g.withState(totals, true)
	var retreats []string
	for _, m := range g.reread {
		comparison := ">="
		if m.upkeep == expr.Least {
			comparison = "<="
		}
		q.add(m.candidate(totals), m.name)
		retreats = append(retreats, fmt.Sprintf("%s %s %s", dot(totals, g.gone[m.name]), comparison, m.candidate(totals)))
	}
	q.add(anyOf(retreats), isStale)
	return g.add("candidates", q.String())
}
