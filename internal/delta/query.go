package delta

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
	"github.com/firn/firn/internal/sqltext"
)

// query is one SELECT block, as pieces of SQL.
type query struct {
	distinct bool
	items    []string
	from     string
	where    []string
	groupBy  []string
	having   []string
	qualify  []string
	orderBy  []string
}

func (q query) String() string {
	keyword := "SELECT"
	if q.distinct {
		keyword = "SELECT DISTINCT"
	}
	return sqltext.Lines(
		sqltext.List(keyword, q.items),
		"FROM "+q.from,
		sqltext.Chain("WHERE", "AND", q.where),
		sqltext.List("GROUP BY", q.groupBy),
		sqltext.Chain("HAVING", "AND", q.having),
		sqltext.Chain("QUALIFY", "AND", q.qualify),
		sqltext.List("ORDER BY", q.orderBy),
	)
}

// add selects sql under a name.
func (q *query) add(sql string, name dialect.Ident) { q.items = append(q.items, as(sql, name)) }

// as names an item of a select list, unless it is a column of that name.
func as(sql string, name dialect.Ident) string {
	if table, ok := strings.CutSuffix(sql, "."+name.String()); sql == name.String() || ok && plainName.MatchString(table) {
		return sql
	}
	return sql + " AS " + name.String()
}

func dot(table, column dialect.Ident) string { return table.String() + "." + column.String() }

func unionAll(queries ...query) string {
	return strings.Join(sqltext.Strings(queries), "\nUNION ALL\n")
}

// join adds a table to a FROM clause.
func join(from string, left bool, table string, on []string) string {
	keyword := "JOIN "
	switch {
	case left:
		keyword = "LEFT JOIN "
	case len(on) == 0:
		return from + "\nCROSS JOIN " + table
	}
	if len(on) == 0 {
		on = []string{"TRUE"}
	}
	if line := keyword + table + " ON " + strings.Join(on, " AND "); len(on) == 1 || strings.Contains(table, "\n") {
		return from + "\n" + line
	}
	return sqltext.Lines(from, keyword+table, sqltext.Indent("ON "+strings.Join(on, "\nAND ")))
}

// anyOf joins conditions by OR, in parentheses if there are several.
func anyOf(conditions []string) string {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return sqltext.Parens(strings.Join(conditions, "\nOR "))
}

// firstRow is the condition that keeps the first row of each partition.
func firstRow(partition, order []string) string { return rowNumber(partition, order) + " = 1" }

func rowNumber(partition, order []string) string { return "ROW_NUMBER()" + over(partition, order) }

func over(partition, order []string) string {
	var clauses []string
	if len(partition) > 0 {
		clauses = append(clauses, "PARTITION BY "+strings.Join(partition, ", "))
	}
	if len(order) > 0 {
		clauses = append(clauses, "ORDER BY "+strings.Join(order, ", "))
	}
	return " OVER " + expr.Clauses(clauses)
}

// with is a WITH clause in the making.
type with struct {
	labels *namer
	ctes   []string
}

// newWith returns a clause whose CTEs hide none of d's tables or aliases.
func (d *Definition) newWith() *with {
	names := newNamer(d.Name.Object)
	for _, s := range d.Sources {
		names.reserve(s.Table.Object, s.Alias)
	}
	return &with{labels: names}
}

// add adds a CTE, and returns the name it got.
func (w *with) add(wish, body string) dialect.Ident {
	name := w.labels.fresh(wish)
	w.define(name, body)
	return name
}

func (w *with) define(name dialect.Ident, body string) {
	w.ctes = append(w.ctes, name.String()+" AS "+sqltext.Parens(body))
}

func (w *with) before(body string) string {
	if len(w.ctes) == 0 {
		return body
	}
	return "WITH " + strings.Join(w.ctes, ",\n") + "\n" + body
}

// namer hands out names that clash with none so far.
type namer struct {
	taken map[dialect.Ident]bool
	tried map[string]int
}

func newNamer(taken ...dialect.Ident) *namer {
	n := &namer{taken: map[dialect.Ident]bool{}, tried: map[string]int{}}
	n.reserve(taken...)
	return n
}

func (n *namer) reserve(names ...dialect.Ident) {
	for _, name := range names {
		n.taken[name] = true
	}
}

// fresh returns wish, or wish with the lowest number that is free.
func (n *namer) fresh(wish string) dialect.Ident {
	wish = strings.ToUpper(wish)
	name := dialect.Exact(wish)
	for n.taken[name] {
		n.tried[wish]++
		name = dialect.Exact(wish + "_" + strconv.Itoa(n.tried[wish]+1))
	}
	n.taken[name] = true
	return name
}

var plainName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)

// stem returns name for other names to be built on, or fallback if it is unfit for that.
func stem(name dialect.Ident, fallback string) string {
	if plainName.MatchString(name.Stored()) {
		return name.Stored()
	}
	return fallback
}
