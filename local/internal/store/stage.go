package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// What a staged row does.
const (
	opInsert = 1
	opUpdate = 2
	opDelete = 3
)

// ErrDuplicateMatch reports a MERGE whose source rows disagree about a target row.
var ErrDuplicateMatch = errors.New("several source rows match one target row")

// Counts says how many rows a statement affected.
type Counts struct{ Inserted, Updated, Deleted int64 }

// Total adds the counts up.
func (c Counts) Total() int64 { return c.Inserted + c.Updated + c.Deleted }

// stage is a table of changes that are worked out but not yet applied. Its
// columns are op, loc and [RowID], the last two NULL in an insert, and then each
// of the target's columns after the prefix new_, and again after old_.
type stage struct {
	name     string
	rows     int64 // when it was made
	counts   Counts
	assigned map[int]bool // the columns that its updates set
}

// stage runs a query of changes and keeps its rows.
func (t *Table) stage(ctx context.Context, name, query string) (*stage, error) {
	st := &stage{name: name, assigned: map[int]bool{}}
	var err error
	st.rows, err = t.store.write(ctx, "CREATE OR REPLACE TABLE %s (op, loc, %s, %s, %s) AS %s", st.name, RowID, t.names("new_"), t.names("old_"), query)
	return st, err
}

// count fills st.counts, and reports how many of its rows repeat a target row.
func (s *Store) count(ctx context.Context, st *stage, mayRepeat bool) (repeats int64, err error) {
	repeated := "0"
	if mayRepeat {
		repeated = "count(loc) - count(DISTINCT loc)"
	}
	query := fmt.Sprintf("SELECT count(*) FILTER (op = %d), count(*) FILTER (op = %d), count(*) FILTER (op = %d), %s FROM %s",
		opInsert, opUpdate, opDelete, repeated, st.name)
	err = s.scan(ctx, query, &st.counts.Inserted, &st.counts.Updated, &st.counts.Deleted, &repeats)
	return repeats, err
}

// settle leaves one change for each target row. If strict, only deletes may repeat.
func (s *Store) settle(ctx context.Context, st *stage, strict bool) error {
	if strict {
		n, err := s.Count(ctx, fmt.Sprintf("(SELECT loc FROM %s WHERE loc IS NOT NULL GROUP BY loc "+
			"HAVING count(*) > 1 AND bool_or(op = %d))", st.name, opUpdate))
		if err != nil {
			return err
		}
		if n > 0 {
			return ErrDuplicateMatch
		}
	}
	err := s.run(ctx, "DELETE FROM %[1]s WHERE loc IS NOT NULL AND rowid NOT IN (SELECT min(rowid) FROM %[1]s GROUP BY loc)", st.name)
	if err == nil {
		_, err = s.count(ctx, st, false)
	}
	return err
}

// nulls lists a NULL of each column's type.
func (t *Table) nulls() string {
	return list(t.columns, func(_ int, c Column) string { return "NULL::" + c.Type })
}

// inserting returns the changes that add the rows of query.
func (t *Table) inserting(query string) string {
	return fmt.Sprintf("SELECT %d, NULL::BIGINT, NULL::BIGINT, *, %s FROM (%s)", opInsert, t.nulls(), query)
}

// deleting returns the changes that remove some of [Table.located].
func (t *Table) deleting(located string) string {
	return fmt.Sprintf("SELECT %d, loc, %s, %s, %s FROM %s", opDelete, RowID, t.nulls(), t.names(""), located)
}

// apply makes a stage's changes, inside a DuckDB transaction.
func (t *Table) apply(ctx context.Context, st *stage, v Version) (commit, error) {
	c := commit{version: v, inserted: st.counts.Inserted, deleted: st.counts.Deleted}
	if t.log != nil && st.counts.Updated+st.counts.Deleted > 0 {
		if err := t.logRetractions(ctx, st, &c); err != nil {
			return c, err
		}
	}
	var statements []string
	if st.counts.Updated > 0 {
		var set []string
		for i, column := range t.columns {
			if st.assigned[i] {
				set = append(set, column.Name+" = s.new_"+column.Name)
			}
		}
		statements = append(statements, fmt.Sprintf("UPDATE %[1]s SET %s FROM %s AS s WHERE %[1]s.rowid = s.loc AND s.op = %[4]d",
			t.name, strings.Join(set, ", "), st.name, opUpdate))
	}
	if st.counts.Deleted > 0 {
		statements = append(statements, fmt.Sprintf("DELETE FROM %s WHERE rowid IN (SELECT loc FROM %s WHERE op = %d)",
			t.name, st.name, opDelete))
	}
	if st.counts.Inserted > 0 {
		c.logged += st.counts.Inserted
		statements = append(statements, t.insertion(fmt.Sprintf("SELECT %s FROM %s WHERE op = %d", t.names("new_"), st.name, opInsert), v))
	}
	for _, statement := range statements {
		if err := t.store.run(ctx, "%s", statement); err != nil {
			return c, err
		}
	}
	t.churn += st.counts.Deleted
	return c, nil
}

// insertion returns the statement that adds the rows of query for good.
func (t *Table) insertion(query string, v Version) string {
	if t.log != nil {
		return t.insertLogged(query, v)
	}
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT * FROM (%s)", t.name, t.names(""), query)
}
