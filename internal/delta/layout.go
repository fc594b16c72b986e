package delta

import (
	"slices"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
)

// layout is the columns of the state table. It is a stored format: a later
// release must arrive at the same columns from the same definition.
type layout struct {
	keys []slot

	// anchor is a copy of one key with a stand-in for NULL. Matching on it too
	// with a plain = lets a refresh skip the parts of the state outside the
	// batch's range, which a NULL-safe match is not known to do.
	anchor   slot
	anchored int // the position of that key, or -1

	measures []measure // of groups: the row count, then the rest
	carried  []slot    // of the latest row: its values

	names  *namer
	byExpr map[expr.ID]dialect.Ident
}

// slot is a named expression.
type slot struct {
	name dialect.Ident
	expr *expr.Expr
}

// measure is a stored aggregate.
type measure struct {
	slot
	upkeep expr.Upkeep
}

func (m measure) isAdditive() bool {
	return m.upkeep == expr.Counted || m.upkeep == expr.CountedIf || m.upkeep == expr.Summed
}

func (m measure) isExtreme() bool { return m.upkeep == expr.Least || m.upkeep == expr.Greatest }

func countOf(args ...*expr.Expr) *expr.Expr { return expr.Must(expr.Call("COUNT", args...)) }

func (d *Definition) layout() *layout {
	l := &layout{names: newNamer(), byExpr: map[expr.ID]dialect.Ident{}, anchored: -1}
	n := newStateNamer(d, l.names)
	store := func(e *expr.Expr, name dialect.Ident) slot {
		l.byExpr[e.ID()] = name
		return slot{name, e}
	}
	for _, key := range d.groupKeys() {
		l.keys = append(l.keys, store(key, n.value(key, "key")))
	}
	l.chooseAnchor()
	if latest := d.latest(); latest != nil {
		for _, e := range latest.carried {
			l.carried = append(l.carried, store(e, n.value(e, "rank")))
		}
		return l
	}

	keep := func(e *expr.Expr, usedBy dialect.Ident) {
		if _, kept := l.byExpr[e.ID()]; !kept {
			l.measures = append(l.measures, measure{store(e, n.measure(e, usedBy)), e.Upkeep()})
		}
	}
	keep(countOf(), dialect.Ident{})
	for i, result := range d.results() {
		var usedBy dialect.Ident
		if i < len(d.Outputs) {
			usedBy = d.Outputs[i].Name
		}
		for e := range result.Reduced().Find((*expr.Expr).IsAggregate) {
			if e.Upkeep() == expr.Summed {
				keep(countOf(e.Args[0]), usedBy) // so that the sum can return to NULL
			}
			keep(e, usedBy)
		}
	}
	return l
}

// standIns replace NULL in the anchor. A key that equals one is still told
// from NULL, as the keys themselves must match too.
var standIns = map[dialect.Kind]*expr.Expr{
	dialect.Number:       expr.Int(0),
	dialect.Varchar:      expr.String(""),
	dialect.Date:         expr.String("1970-01-01"),
	dialect.TimestampNTZ: expr.String("1970-01-01 00:00:00"),
	dialect.TimestampLTZ: expr.String("1970-01-01 00:00:00 +00:00"),
	dialect.TimestampTZ:  expr.String("1970-01-01 00:00:00 +00:00"),
}

func (l *layout) chooseAnchor() {
	l.anchored = l.preferTime(func(key *expr.Expr) bool { return varies(key) && standIns[key.Type.Kind] != nil })
	if l.anchored >= 0 {
		key := l.keys[l.anchored]
		l.anchor = slot{l.names.fresh(stem(key.name, "key") + "_anchor"), key.expr}
	}
}

// preferTime returns the position of a key that fits, or -1. It takes a date
// or a timestamp if it can, since changes cluster in time.
func (l *layout) preferTime(fits func(key *expr.Expr) bool) int {
	if i := slices.IndexFunc(l.keys, func(key slot) bool { return expr.IsTemporal(key.expr.Type) && fits(key.expr) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(l.keys, func(key slot) bool { return fits(key.expr) })
}

// anchorOf returns the anchor's value for the given value of its key.
func (l *layout) anchorOf(key string) string {
	t := l.anchor.expr.Type
	standIn := standIns[t.Kind].SQL(expr.Bare)
	if expr.IsTemporal(t) {
		standIn = cast(standIn, t)
	}
	return "COALESCE(" + key + ", " + standIn + ")"
}

// addKeys selects the keys and the anchor, given how to write each key.
func (l *layout) addKeys(q *query, write func(key slot) string) {
	for _, key := range l.keys {
		q.add(write(key), key.name)
	}
	if l.anchored >= 0 {
		q.add(l.anchorOf(write(l.keys[l.anchored])), l.anchor.name)
	}
}

// identity returns the keys and the anchor.
func (l *layout) identity() []slot {
	if l.anchored < 0 {
		return l.keys
	}
	return append(slices.Clone(l.keys), l.anchor)
}

// values returns the columns that a refresh changes.
func (l *layout) values() []slot {
	values := slices.Clone(l.carried)
	for _, m := range l.measures {
		values = append(values, m.slot)
	}
	return values
}

// order returns the columns that the state is sorted by.
func (l *layout) order() []dialect.Ident {
	var order []dialect.Ident
	if l.anchored >= 0 {
		order = append(order, l.anchor.name)
	}
	for i, key := range l.keys {
		if i != l.anchored && !expr.IsSemiStructured(key.expr.Type) {
			order = append(order, key.name)
		}
	}
	return order
}

// sameKeys returns the conditions on which two tables' rows have the same keys.
func (l *layout) sameKeys(a, b dialect.Ident) []string {
	var on []string
	for _, key := range l.keys {
		on = append(on, dot(a, key.name)+" IS NOT DISTINCT FROM "+dot(b, key.name))
	}
	return on
}

// sameAnchor returns the condition that bounds a read of the state, if there is one.
func (l *layout) sameAnchor(a, b dialect.Ident) []string {
	if l.anchored < 0 {
		return nil
	}
	return []string{dot(a, l.anchor.name) + " = " + dot(b, l.anchor.name)}
}

func namesOf(slots []slot) []string {
	names := make([]string, len(slots))
	for i, s := range slots {
		names[i] = s.name.String()
	}
	return names
}

func exprsOf(slots []slot) []*expr.Expr {
	exprs := make([]*expr.Expr, len(slots))
	for i, s := range slots {
		exprs[i] = s.expr
	}
	return exprs
}
