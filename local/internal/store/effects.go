package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/firn/firn/local/internal/translate"
)

var opOf = map[translate.Action]int{translate.InsertRow: opInsert, translate.UpdateRow: opUpdate, translate.DeleteRow: opDelete}

// effects returns the changes that an UPDATE, DELETE or MERGE makes.
func (t *Table) effects(txn *Txn, c translate.Change) string {
	target := c.TargetAlias + "."
	var matched, unmatched []translate.Clause
	for _, clause := range c.Clauses {
		if clause.Action == translate.InsertRow {
			unmatched = append(unmatched, clause)
		} else {
			matched = append(matched, clause)
		}
	}
	bySide := func(value func([]translate.Clause) string) string {
		switch {
		case unmatched == nil:
			return value(matched)
		case matched == nil:
			return value(unmatched)
		}
		return fmt.Sprintf("CASE WHEN %sloc IS NULL THEN %s ELSE %s END", target, value(unmatched), value(matched))
	}
	pick := func(value func(translate.Clause) string) string {
		return bySide(func(clauses []translate.Clause) string { return firstThatApplies(clauses, value) })
	}
	op := pick(func(clause translate.Clause) string { return fmt.Sprint(opOf[clause.Action]) })
	values := list(t.columns, func(i int, column Column) string {
		return pick(func(clause translate.Clause) string { return cmp.Or(valueOf(clause, i), target+column.Name) })
	})
	rows := t.located(txn) + " AS " + c.TargetAlias
	switch {
	case matched == nil:
		rows = fmt.Sprintf("%s LEFT JOIN %s ON %s WHERE %sloc IS NULL AND", c.Source, rows, c.On, target)
	case unmatched != nil:
		rows = fmt.Sprintf("%s LEFT JOIN %s ON %s WHERE", c.Source, rows, c.On)
	case c.Source != "":
		rows = fmt.Sprintf("%s, %s WHERE (%s) AND", c.Source, rows, c.On)
	default:
		rows = fmt.Sprintf("%s WHERE (%s) AND", rows, c.On)
	}
	return fmt.Sprintf("SELECT %s, %sloc, %[2]s%s, %s, %s FROM %s %s", op, target, RowID, values, t.names(target), rows, bySide(anyApplies))
}

// anyApplies is the condition under which one of the clauses acts on a row.
func anyApplies(clauses []translate.Clause) string {
	if slices.ContainsFunc(clauses, func(c translate.Clause) bool { return c.Condition == "" }) {
		return "true"
	}
	var arms strings.Builder
	for _, clause := range clauses {
		fmt.Fprintf(&arms, " WHEN %s THEN true", clause.Condition)
	}
	return "CASE" + arms.String() + " ELSE false END"
}

// firstThatApplies picks a clause's value for a row that one of them acts on.
// It tests only the conditions that make a difference.
func firstThatApplies(clauses []translate.Clause, value func(translate.Clause) string) string {
	last := value(clauses[len(clauses)-1])
	for len(clauses) > 0 && value(clauses[len(clauses)-1]) == last {
		clauses = clauses[:len(clauses)-1]
	}
	if len(clauses) == 0 {
		return last
	}
	var arms strings.Builder
	for _, clause := range clauses {
		fmt.Fprintf(&arms, " WHEN %s THEN %s", cmp.Or(clause.Condition, "true"), value(clause))
	}
	return "CASE" + arms.String() + " ELSE " + last + " END"
}

// valueOf returns what a clause writes to column i, or nothing.
func valueOf(clause translate.Clause, i int) string {
	if i >= len(clause.Values) {
		return ""
	}
	return clause.Values[i]
}
