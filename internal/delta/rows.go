package delta

import (
	"fmt"
	"slices"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
	"github.com/firn/firn/internal/sqltext"
)

// rows is FROM and WHERE, and how expressions are written over them.
type rows struct {
	from  string
	where []string
	scope expr.Scope
}

// reader returns what stands in FROM for a source.
type reader func(Source) string

func (d *Definition) byName(s Source) string { return d.tableOf(s).String() }

// Scope returns how d's columns are written: by name alone where that is unambiguous.
func (d *Definition) Scope() expr.Scope {
	if d.qualifies() {
		return expr.Qualified
	}
	return expr.Bare
}

// qualifies reports whether a bare column could be taken for another table's, or for an output.
func (d *Definition) qualifies() bool {
	if len(d.Sources) > 1 {
		return true
	}
	renamed := map[dialect.Ident]bool{}
	for _, o := range d.Outputs {
		renamed[o.Name] = !o.Expr.IsColumn() || o.Expr.Column.Name != o.Name
	}
	return slices.ContainsFunc(columnsOf(slices.Collect(d.expressions())...), func(c *expr.Expr) bool { return renamed[c.Column.Name] })
}

// rows returns the rows that d groups.
func (d *Definition) rows(read reader, scope expr.Scope) rows {
	return rows{from: d.fromClause(d.Sources, read, scope), where: d.Filter.Conditions(scope), scope: scope}
}

func (d *Definition) fromClause(sources []Source, read reader, scope expr.Scope) string {
	from := read(sources[0])
	if scope(expr.Column(expr.Ref{Table: sources[0].Alias, Name: sources[0].Alias}, dialect.Type{})) != sources[0].Alias.String() {
		from = aliased(from, sources[0].Alias)
	}
	for _, s := range sources[1:] {
		table, on := aliased(read(s), s.Alias), s.On
		// An incremental dynamic table takes only equalities in an outer join's ON.
		if own, across := s.splitOn(); s.Left && len(own) > 0 && len(across) > 0 {
			filtered := query{from: table, where: expr.And(own...).Conditions(scope)}
			for _, c := range d.ColumnsRead(s) {
				filtered.items = append(filtered.items, dot(s.Alias, c.Name))
			}
			table, on = aliased(sqltext.Parens(filtered.String()), s.Alias), expr.And(across...)
		}
		from = join(from, s.Left, table, on.Conditions(scope))
	}
	return from
}

func aliased(table string, alias dialect.Ident) string {
	if table == alias.String() {
		return table
	}
	return table + " AS " + alias.String()
}

// grouped starts a query that groups r by keys, and returns the scope for its
// aggregates, which are those in results.
//
// Snowflake's MAX_BY breaks ties at random. So each row first learns its
// group's greatest value from a window, and MAX picks among those that have it.
func (r rows) grouped(keys []*expr.Expr, results []*expr.Expr) (query, expr.Scope) {
	if picks := partsOf(func(e *expr.Expr) bool { return e.Extreme() != "" }, results...); len(picks) > 0 {
		r = r.withExtremes(keys, picks, columnsOf(slices.Concat(keys, results)...))
	}
	scope := r.scope.Grouped(expr.NewSet(keys...))
	return query{from: r.from, where: r.where, groupBy: keyList(keys, scope)}, scope
}

func (r rows) withExtremes(keys, picks, columns []*expr.Expr) rows {
	inner := query{from: r.from, where: r.where}
	names, written := newNamer(), map[expr.ID]string{}
	table := dialect.Exact("RANKED")
	for _, column := range columns {
		name := names.fresh(stem(column.Column.Name, "value"))
		inner.add(r.scope(column), name)
		written[column.ID()] = dot(table, name)
	}
	scope := func(e *expr.Expr) string {
		if e.Has(expr.Clock) && len(e.Args) == 0 {
			return r.scope(e)
		}
		return written[e.ID()]
	}
	for _, pick := range picks {
		value, by := pick.Args[0], pick.Args[1]
		extreme := names.fresh(pick.Extreme() + "_in_group")
		inner.add(fmt.Sprintf("%s(%s)%s", pick.Extreme(), by.SQL(r.scope), over(keyList(keys, r.scope), nil)), extreme)
		written[pick.ID()] = fmt.Sprintf("%s(IFF(%s = %s, %s, NULL))", pick.Extreme(), by.Operand(scope), dot(table, extreme), value.SQL(scope))
	}
	return rows{from: aliased(sqltext.Parens(inner.String()), table), scope: scope}
}

// keyList writes keys for GROUP BY, where a bare number would mean a position.
func keyList(keys []*expr.Expr, scope expr.Scope) []string {
	list := make([]string, len(keys))
	for i, key := range keys {
		if list[i] = key.SQL(scope); key.IsLiteral() {
			list[i] = cast(list[i], key.Type)
		}
	}
	return list
}

func cast(sql string, t dialect.Type) string { return "CAST(" + sql + " AS " + t.String() + ")" }

// outputList writes the target's columns. Each is cast, so that its type is
// the same on both strategies whatever Snowflake would infer.
func outputList(outputs []Output, scope expr.Scope) []string {
	items := make([]string, len(outputs))
	for i, o := range outputs {
		sql := o.Expr.SQL(scope)
		if !o.Expr.IsCast() || scope(o.Expr) != "" {
			sql = cast(sql, o.Expr.Type)
		}
		items[i] = as(sql, o.Name)
	}
	return items
}
