package delta

import (
	"fmt"
	"slices"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
	"github.com/firn/firn/internal/sqltext"
)

// RendererVersion rises whenever a release writes another MERGE or view for
// the same definition, so that Apply carries the change to what is deployed.
const RendererVersion = 1

// Objects names what one generation of a pipeline is made of.
type Objects struct {
	State   dialect.Name
	Streams map[dialect.Name]dialect.Name // by the source's name
	// UpdatedAt, if set, is a last column that tells when its row last changed.
	UpdatedAt dialect.Ident
}

// Program is the SQL that keeps a definition's result with streams and a task.
type Program struct {
	State     []dialect.Column
	ClusterBy []dialect.Ident // the order in which the backfill stores the state
	// Backfill gives the state's first rows, and consumes every stream. Streams
	// must show their initial rows, except those on dynamic tables, which cannot.
	Backfill string
	Merge    string // the refresh
	View     string // the query that publishes the state
}

// program is a [Program] in the making.
type program struct {
	*Definition
	*layout
	Objects
	updatedAt dialect.Ident // its name in the state
}

// Maintain returns the program for d, which must have no inner stages.
func (d *Definition) Maintain(o Objects) (Program, error) {
	if err := d.CheckStream(); err != nil {
		return Program{}, err
	}
	for _, s := range d.Sources {
		if o.Streams[d.tableOf(s)].IsZero() {
			return Program{}, fmt.Errorf("%s has no stream on %s", d.Name, s.Table)
		}
	}
	p := &program{Definition: d, layout: d.layout(), Objects: o}
	var state []dialect.Column
	for _, s := range slices.Concat(p.identity(), p.values()) {
		state = append(state, dialect.Column{Name: s.name, Type: s.expr.Type})
	}
	if !o.UpdatedAt.IsZero() {
		p.updatedAt = p.names.fresh("updated_at")
		state = append(state, dialect.Column{Name: p.updatedAt, Type: dialect.TimestampLTZ.Type()})
	}
	refresh, err := p.merge()
	return Program{State: state, ClusterBy: p.order(), Backfill: p.backfill(), Merge: refresh, View: p.view()}, err
}

const now = "CURRENT_TIMESTAMP()"

// backfill reads the streams and not their tables, which are ahead of them by
// whatever was written since the streams were made.
func (p *program) backfill() string {
	r := p.rows(p.initialRows, p.Scope())
	q, scope := query{from: r.from, where: r.where}, r.scope
	if latest := p.latest(); latest != nil {
		q.qualify = []string{firstRow(keyList(latest.keys, scope), expr.OrderSQL(latest.order, scope))}
	} else {
		q, scope = r.grouped(exprsOf(p.keys), exprsOf(p.values()))
	}
	p.addKeys(&q, func(key slot) string { return key.expr.SQL(scope) })
	for _, value := range p.carried {
		q.add(value.expr.SQL(scope), value.name)
	}
	for _, m := range p.measures {
		q.add(m.ofWholeRows(scope), m.name)
	}
	if !p.updatedAt.IsZero() {
		q.add(now, p.updatedAt)
	}
	q.orderBy = sqltext.Strings(p.order())
	return q.String()
}

func (p *program) initialRows(s Source) string {
	table := p.table(s)
	stream := p.Streams[table.Name].String()
	if s.Kind != dialect.DynamicTableSource {
		return stream
	}
	// Reading the table and its stream in one statement moves the stream to the instant that was read.
	items := table.columnNames()
	if len(items) == 0 {
		items = []string{"TRUE AS present"}
	}
	return sqltext.Parens(unionAll(query{items: items, from: table.Name.String()}, query{items: items, from: stream, where: []string{"0 = 1"}}))
}

func (d *Definition) table(s Source) Table {
	tables := d.Tables()
	return tables[slices.IndexFunc(tables, func(t Table) bool { return t.Name == d.tableOf(s) })]
}

func (t Table) columnNames() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name.String()
	}
	return names
}

// ofWholeRows writes the measure over rows that have no weights. A stored sum
// is 0 and not NULL where it has no inputs, so that it can be added to.
func (m measure) ofWholeRows(scope expr.Scope) string {
	if m.upkeep == expr.Summed {
		return "COALESCE(" + m.expr.SQL(scope) + ", 0)"
	}
	return m.expr.SQL(scope)
}

var stateAlias = dialect.Exact("STATE")

func (p *program) view() string {
	q := query{from: p.State.String()}
	column := dialect.Ident.String
	if p.hasCopies() {
		column = func(name dialect.Ident) string { return dot(stateAlias, name) }
		q.from = fmt.Sprintf("%s,\n  LATERAL FLATTEN(INPUT => ARRAY_GENERATE_RANGE(0, %s)) AS copies", aliased(q.from, stateAlias), column(p.measures[0].name))
	}
	scope := func(e *expr.Expr) string {
		name, stored := p.byExpr[e.ID()]
		switch {
		case !stored || !varies(e):
			return ""
		case e.IsAggregate() && e.Upkeep() == expr.Summed:
			return fmt.Sprintf("IFF(%s = 0, NULL, %s)", column(p.byExpr[countOf(e.Args[0]).ID()]), column(name))
		}
		return column(name)
	}

	outputs, qualify := p.Outputs, (*expr.Expr)(nil)
	if latest := p.latest(); latest != nil {
		q.where = latest.filter.Conditions(scope)
	} else {
		outputs, qualify = p.published()
	}
	for _, o := range outputs {
		sql := o.Expr.Reduced().SQL(scope)
		if !o.Expr.IsCast() || scope(o.Expr) != "" {
			sql = cast(sql, o.Expr.Type)
		}
		q.add(sql, o.Name)
	}
	if !p.updatedAt.IsZero() {
		q.add(column(p.updatedAt), p.UpdatedAt)
	}
	if len(p.keys) == 0 && !p.isGrouped() && p.latest() == nil && !p.hasCopies() {
		// The state keeps its one row even while the join has none.
		q.where = append(q.where, column(p.measures[0].name)+" > 0")
	}
	q.where = append(q.where, p.Having.Reduced().Conditions(scope)...)
	q.qualify = qualify.Reduced().Conditions(scope)
	return q.String()
}
