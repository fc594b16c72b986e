package delta

import (
	"fmt"
	"slices"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
)

// staleKeys adds a CTE with the keys of those rows of table that meet the condition.
func (r *refresh) staleKeys(table dialect.Ident, condition string) dialect.Ident {
	q := query{items: namesOf(r.keys), from: table.String(), where: []string{condition}}
	if len(r.keys) == 0 {
		q.add("TRUE", r.names.fresh("present"))
	}
	return r.add("stale", q.String())
}

// rowsOf returns the source's current rows in the groups that stale lists, once each.
func (r *refresh) rowsOf(stale dialect.Ident) rows {
	rescan := r.rows(r.nearbyRows(stale), expr.Qualified)
	var on []string
	for _, key := range r.keys {
		value := key.expr
		if value.Has(expr.Fallible) {
			// As a join key it could be computed for rows that the SELECT filters out.
			value = guarded(value, r.InResult().Conjuncts())
		}
		on = append(on, value.Operand(expr.Qualified)+" IS NOT DISTINCT FROM "+dot(stale, key.name))
	}
	rescan.from = join(rescan.from, false, stale.String(), on)
	return rescan
}

// boundedKey returns the position of the key that limits a rescan, or -1.
func (d *Definition) boundedKey(l *layout) int {
	return l.preferTime(func(key *expr.Expr) bool {
		bucket, ok := key.Bucket()
		// Dropping rows on the right of a LEFT JOIN would pad their partners.
		return ok && !d.Sources[d.sourceOf(bucket.Column)].Left
	})
}

// nearbyRows returns a reader that cuts one table down to the range of the
// stale keys. The range is on a bare column and comes by a join, since
// Snowflake skips no partitions for an expression or a subquery.
func (r *refresh) nearbyRows(stale dialect.Ident) reader {
	i := r.boundedKey(r.layout)
	if i < 0 {
		return r.byName
	}
	key := r.keys[i]
	bucket, _ := key.expr.Bucket()
	source := r.Sources[r.sourceOf(bucket.Column)]

	fresh := r.names.fresh
	low, high, hasNull := fresh("low"), fresh("high"), fresh("has_null")
	limits := query{from: stale.String()}
	limits.add(shifted("MIN("+key.name.String()+")", -bucket.Before, key.expr.Type, bucket.Column.Type), low)
	limits.add(shifted("MAX("+key.name.String()+")", bucket.After, key.expr.Type, bucket.Column.Type), high)
	limits.add("COUNT(*) > COUNT("+key.name.String()+")", hasNull)
	bounds := r.add("bounds", limits.String())

	column, below := expr.Qualified(bucket.Column), " < "
	if bucket.After == 0 {
		below = " <= "
	}
	within := func(on ...string) query {
		q := query{from: join(aliased(r.byName(source), source.Alias), false, bounds.String(), on)}
		for _, c := range r.table(source).Columns {
			q.items = append(q.items, dot(source.Alias, c.Name))
		}
		return q
	}
	nearby := r.add("nearby", unionAll(
		within(column+" >= "+dot(bounds, low), column+below+dot(bounds, high)),
		within(column+" IS NULL", dot(bounds, hasNull)),
	))
	return func(s Source) string {
		if s.Alias == source.Alias {
			return nearby.String()
		}
		return r.byName(s)
	}
}

// shifted writes a key moved by at least d, in the type of the column that it
// bounds, so that the column need not be converted.
func shifted(sql string, d time.Duration, key, column dialect.Type) string {
	const day = 24 * time.Hour
	if d != 0 {
		name, unit := "SECOND", time.Second
		if d%day == 0 || slices.Contains([]dialect.Kind{key.Kind, column.Kind}, dialect.Date) {
			name, unit = "DAY", day
		}
		n := (d.Abs() + unit - 1) / unit
		if d < 0 {
			n = -n
		}
		sql = fmt.Sprintf("DATEADD('%s', %d, %s)", name, int64(n), sql)
	}
	if key.Kind != column.Kind {
		return cast(sql, column.Kind.Type())
	}
	return sql
}
