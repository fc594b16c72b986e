package delta

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
	"github.com/firn/firn/internal/sqltext"
)

// How far two values may be apart, relative to the larger of them or to 1.
const (
	FloatTolerance  = 1e-9 // for FLOAT sums, means and spreads, whose last digits depend on the order of the rows
	ApproxTolerance = 0.05 // for approximate counts
)

// Check says how to compare a target with its SELECT.
type Check struct {
	// Streams, if set, winds each source back by the rows pending in its stream.
	Streams map[dialect.Name]dialect.Name
	// AsOf, if set, is the instant at which the sources and the clock are read.
	AsOf time.Time
	// SourceAsOf has the instant for each source that is to be read at another than AsOf.
	SourceAsOf map[dialect.Name]time.Time
	Limit      int
}

// Compare returns a query for the rows that only the target has, or only the
// SELECT. Its first column says which, 'target' or 'select', and the target's
// columns follow. The two sides of a group come together.
func (d *Definition) Compare(c Check) string {
	w := d.newWith()
	expected := w.add("expected", d.selectFrom(d.rows(c.reader(d), c.scope())).String())

	names := newNamer()
	var columns, exact, inexact []string
	for _, o := range d.Outputs {
		names.reserve(o.Name)
		columns = append(columns, o.Name.String())
		if toleranceOf(o.Expr) == 0 {
			exact = append(exact, o.Name.String())
		} else {
			inexact = append(inexact, o.Name.String())
		}
	}
	side, nth := names.fresh("side"), names.fresh("nth")

	// Rows that agree on every exact column are numbered, so that each has one counterpart.
	numbered := func(label, table string) query {
		q := query{items: append([]string{as(dialect.Quote(label), side)}, columns...), from: table}
		q.add(rowNumber(exact, slices.Concat(inexact, columns[:1])), nth)
		return q
	}
	sides := w.add("sides", unionAll(numbered("target", d.Name.String()), numbered("select", expected.String())))

	pair := over(append(exact, nth.String()), nil)
	differs := []string{"COUNT(*)" + pair + " = 1"}
	for _, o := range d.Outputs {
		if tolerance := toleranceOf(o.Expr); tolerance > 0 {
			low, high := fmt.Sprintf("MIN(%s)%s", cast(o.Name.String(), dialect.Float.Type()), pair), fmt.Sprintf("MAX(%s)%s", cast(o.Name.String(), dialect.Float.Type()), pair)
			differs = append(differs,
				fmt.Sprintf("COUNT(%s)%s = 1", o.Name, pair),
				fmt.Sprintf("%s <> %s AND NOT %[2]s - %[1]s < %[3]s * GREATEST(ABS(%[1]s), ABS(%[2]s), 1)", low, high, strconv.FormatFloat(tolerance, 'f', -1, 64)))
		}
	}
	q := query{items: append([]string{side.String()}, columns...), from: sides.String(), qualify: []string{anyOf(differs)}}
	q.orderBy = append(sqltext.Strings(d.KeyColumns()), side.String()+" DESC")
	return w.before(q.String() + "\nLIMIT " + strconv.Itoa(c.Limit))
}

func toleranceOf(e *expr.Expr) float64 {
	switch kind := e.Type.Kind; {
	case kind != dialect.Number && kind != dialect.Float:
		return 0
	case e.Has(expr.Estimated):
		return ApproxTolerance
	case e.Has(expr.Drifting):
		return FloatTolerance
	}
	return 0
}

func instant(at time.Time) string {
	return cast(dialect.Quote(at.UTC().Format("2006-01-02 15:04:05.999999999 -07:00")), dialect.TimestampLTZ.Type())
}

func (c Check) scope() expr.Scope {
	return func(e *expr.Expr) string {
		switch {
		case c.AsOf.IsZero() || e.Origin(expr.Clock) != e:
			return expr.Qualified(e)
		case e.Type.Kind == dialect.TimestampNTZ: // SYSDATE, which is in UTC
			return cast("CONVERT_TIMEZONE('UTC', "+instant(c.AsOf)+")", e.Type)
		}
		return cast(instant(c.AsOf), e.Type)
	}
}

func (c Check) reader(d *Definition) reader {
	return func(s Source) string {
		if stream, ok := c.Streams[d.tableOf(s)]; ok {
			return sqltext.Parens(woundBack(d.table(s), stream))
		}
		if !c.AsOf.IsZero() {
			return d.byName(s) + " AT(TIMESTAMP => " + instant(cmp.Or(c.SourceAsOf[d.tableOf(s)], c.AsOf)) + ")"
		}
		return d.byName(s)
	}
}

// woundBack returns a table's rows without the changes that its stream holds:
// of each set of equal rows, as many as its weights add up to.
func woundBack(t Table, stream dialect.Name) string {
	names := newNamer()
	for _, c := range t.Columns {
		names.reserve(c.Name)
	}
	weight, columns := names.fresh("weight").String(), t.columnNames()
	both := unionAll(
		query{items: append(t.columnNames(), "1 AS "+weight), from: t.Name.String()},
		query{items: append(t.columnNames(), "-"+streamWeight), from: stream.String()},
	)
	keep := fmt.Sprintf("%s <= SUM(%s)%s", rowNumber(columns, []string{weight}), weight, over(columns, nil))
	return query{items: append(t.columnNames(), weight), from: subquery(both, "signed"), qualify: []string{keep}}.String()
}
