package delta

import (
	"slices"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
)

// tablesOf returns the aliases of the sources that e reads.
func tablesOf(e *expr.Expr) []dialect.Ident {
	var aliases []dialect.Ident
	for column := range e.Columns() {
		if !slices.Contains(aliases, column.Column.Table) {
			aliases = append(aliases, column.Column.Table)
		}
	}
	return aliases
}

func (s Source) isOnlyTableOf(e *expr.Expr) bool {
	return slices.Equal(tablesOf(e), []dialect.Ident{s.Alias})
}

// InResult returns what every joined row meets: WHERE, and the ON of each inner join.
func (d *Definition) InResult() *expr.Expr {
	conditions := []*expr.Expr{d.Filter}
	for _, s := range d.Sources {
		if !s.Left {
			conditions = append(conditions, s.On)
		}
	}
	return expr.And(conditions...)
}

// splitOn separates the conditions on s alone from the rest of its ON.
func (s Source) splitOn() (own, across []*expr.Expr) {
	for _, condition := range s.On.Conjuncts() {
		if s.isOnlyTableOf(condition) {
			own = append(own, condition)
		} else {
			across = append(across, condition)
		}
	}
	return own, across
}

// isJoinEquality reports whether condition equates s with the sources before it.
func (s Source) isJoinEquality(condition *expr.Expr) bool {
	if condition.Op() != "=" {
		return false
	}
	own, other := condition.Args[0], condition.Args[1]
	if !s.isOnlyTableOf(own) {
		own, other = other, own
	}
	return s.isOnlyTableOf(own) && other.Has(expr.Columns) && !slices.Contains(tablesOf(other), s.Alias)
}

// isFixedByJoin reports whether all the partners that one row finds in s agree on column.
func (s Source) isFixedByJoin(column *expr.Expr) bool {
	return slices.ContainsFunc(s.On.Conjuncts(), func(condition *expr.Expr) bool {
		// Across kinds, values that differ can equal the same one: '1' and '01'.
		return s.isJoinEquality(condition) && slices.ContainsFunc(condition.Args, column.Equal) &&
			condition.Args[0].Type.Kind == condition.Args[1].Type.Kind
	})
}

// isSafeOnAnyPair reports whether condition can be tested on rows that never
// existed together: whatever can fail in it reads one table, and so one real row.
func isSafeOnAnyPair(condition *expr.Expr) bool {
	for part := range condition.Find(func(e *expr.Expr) bool { return e.Origin(expr.Fallible) == e }) {
		if len(tablesOf(part)) > 1 && (part != condition || part.Op() != "=" || len(tablesOf(part.Args[0])) > 1 || len(tablesOf(part.Args[1])) > 1) {
			return false
		}
	}
	return true
}

// joinPlan is FROM and WHERE arranged for a refresh.
type joinPlan struct {
	sources []Source   // each inner join's On is what can link it to those before it
	filter  *expr.Expr // the rest, which waits until the joined rows are netted
}

// planJoins treats the conditions of inner joins and of WHERE alike, as SQL
// does, so that a comma join costs no more than the JOIN it means.
func (d *Definition) planJoins() joinPlan {
	var links, rest []*expr.Expr
	sort := func(e *expr.Expr) {
		for _, condition := range e.Conjuncts() {
			if len(tablesOf(condition)) > 1 && isSafeOnAnyPair(condition) && (condition.Op() == "=" || !condition.Has(expr.Fallible)) {
				links = append(links, condition)
			} else {
				rest = append(rest, condition)
			}
		}
	}
	waiting := slices.Clone(d.Sources)
	for i, s := range waiting {
		if !s.Left {
			sort(s.On)
			waiting[i].On = nil
		}
	}
	sort(d.Filter)

	var plan joinPlan
	for len(waiting) > 0 {
		next := plan.nextLinked(waiting, links)
		s := waiting[next]
		waiting = slices.Delete(waiting, next, next+1)
		if !s.Left {
			links = slices.DeleteFunc(links, func(condition *expr.Expr) bool {
				ready := plan.covers(s, condition)
				if ready {
					s.On = expr.And(s.On, condition)
				}
				return ready
			})
		}
		plan.sources = append(plan.sources, s)
	}
	plan.filter = expr.And(append(links, rest...)...)
	plan.guardJoins()
	return plan
}

// nextLinked picks the first waiting source that joins without a cross product.
// It moves none past a LEFT JOIN.
func (p joinPlan) nextLinked(waiting []Source, links []*expr.Expr) int {
	for i, s := range waiting {
		if s.Left {
			break
		}
		if slices.ContainsFunc(links, func(condition *expr.Expr) bool { return p.covers(s, condition) }) {
			return i
		}
	}
	return 0
}

// covers reports whether the sources so far and next are all that condition reads.
func (p joinPlan) covers(next Source, condition *expr.Expr) bool {
	for _, alias := range tablesOf(condition) {
		if alias != next.Alias && !slices.ContainsFunc(p.sources, func(s Source) bool { return s.Alias == alias }) {
			return false
		}
	}
	return true
}
