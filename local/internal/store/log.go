package store

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/firn/firn/local/internal/translate"
)

// Latest is later than every commit.
const Latest Version = math.MaxInt64

// firstRowID is above any position, so that a new row's identity is above that
// of every older row.
const firstRowID = 1 << 40

// changeLog holds every state that a row has had since the version floor,
// except for rows that have not changed since. Beside the table's columns and
// [RowID] it has:
//
//	born   the version that wrote this state, or 0 if that was before floor
//	died   the version that replaced or deleted it, or Latest
//	gone   the version that deleted the row, or Latest
//	fresh  whether an insert wrote it
//
// Writers keep these up to date, so the net change between two versions is a
// filter, with no join or sort.
type changeLog struct {
	name    string
	floor   Version
	commits []commit // those after floor, in order
	nextRow int64
	stale   int64 // about how many rows only trimmed commits need
}

// commit sums up what one version did to a table.
type commit struct {
	version  Version
	firstRow int64 // the rows with a lower identity are older
	inserted int64
	deleted  int64
	logged   int64 // rows added to the log or changed in it
	// revisited is set if it updated rows and touched some that the log already
	// had, which may have brought one back to an earlier value.
	revisited bool
}

// Track makes the table's history readable from its last commit onward.
func (t *Table) Track(ctx context.Context) error {
	if t.log != nil {
		return nil
	}
	log := &changeLog{name: t.store.newName("log"), floor: t.changed, nextRow: firstRowID}
	err := t.store.atomically(ctx, func(ctx context.Context) error {
		if err := t.store.run(ctx, "ALTER TABLE %s ADD COLUMN %s BIGINT", t.name, RowID); err != nil {
			return err
		}
		return t.store.run(ctx, "CREATE TABLE %s AS SELECT *, 0::BIGINT AS born, 0::BIGINT AS died, "+
			"0::BIGINT AS gone, false AS fresh FROM %s LIMIT 0", log.name, t.name)
	})
	if err == nil {
		t.log = log
	}
	return err
}

// Remembers reports whether the table can be read as it was at v.
func (t *Table) Remembers(v Version) bool {
	return v >= t.changed || t.log != nil && v >= t.log.floor
}

// sweepAtOnce is the number of stale rows that are not left for the next write to sweep.
const sweepAtOnce = 250_000

// Forget gives up the history before v. With [Latest] it stops keeping any.
func (t *Table) Forget(ctx context.Context, v Version) error {
	log := t.log
	if log == nil {
		return nil
	}
	if v == Latest && t.open == 0 {
		if err := t.store.run(context.WithoutCancel(ctx), "ALTER TABLE %s DROP COLUMN %s", t.name, RowID); err != nil {
			return err
		}
		t.store.discard(log.name)
		t.log = nil
		return nil
	}
	n := log.upTo(v)
	for _, c := range log.commits[:n] {
		log.floor = c.version
		log.stale += c.logged
	}
	log.commits = slices.Delete(log.commits, 0, n)
	if log.stale < sweepAtOnce {
		return nil
	}
	return t.sweep(ctx)
}

// sweep rebuilds the log without its stale rows, once they are half of it.
func (t *Table) sweep(ctx context.Context) error {
	log := t.log
	if log == nil || log.stale == 0 {
		return nil
	}
	var needed int64
	for _, c := range log.commits {
		if needed += c.logged; needed > log.stale {
			return nil
		}
	}
	keep := fmt.Sprintf("born > %[1]s OR (died > %[1]s AND died < %s)", log.floor, Latest)
	if needed == 0 {
		keep = "false"
	}
	err := t.store.run(context.WithoutCancel(ctx), "CREATE OR REPLACE TABLE %[1]s AS SELECT * FROM %[1]s WHERE %s", log.name, keep)
	if err == nil {
		log.stale = 0
	}
	return err
}

// upTo returns how many commits are at or before v.
func (l *changeLog) upTo(v Version) int {
	return sort.Search(len(l.commits), func(i int) bool { return l.commits[i].version > v })
}

// between returns the commits after from, up to and including to.
func (l *changeLog) between(from, to Version) []commit {
	return l.commits[l.upTo(from):l.upTo(max(from, to))]
}

// record notes a commit once it has succeeded.
func (t *Table) record(c commit) {
	if t.rows != uncounted {
		t.rows += c.inserted - c.deleted
	}
	if t.log == nil {
		t.changed = c.version
		return
	}
	if c.logged == 0 {
		return
	}
	t.changed = c.version
	c.firstRow = t.log.nextRow
	t.log.nextRow += c.inserted
	t.log.commits = append(t.log.commits, c)
}

// logged lists the log's columns in the order in which writers supply them.
func (t *Table) logged() string {
	return t.names("") + ", " + RowID + ", born, died, gone, fresh"
}

// insertLogged returns the statement that adds the rows of query to both the table and its log.
func (t *Table) insertLogged(query string, v Version) string {
	stored := t.names("") + ", " + RowID
	return fmt.Sprintf("WITH added AS (INSERT INTO %s (%s) SELECT *, %s + row_number() OVER () FROM (%s) RETURNING *) "+
		"INSERT INTO %s (%s) SELECT %[2]s, %[7]s, %[8]s, %[8]s, true FROM added",
		t.name, stored, translate.Varying(t.log.nextRow-1), query, t.log.name, t.logged(), v, Latest)
}

// logRetractions logs the updates and deletes of a stage. An update to equal values leaves no trace.
func (t *Table) logRetractions(ctx context.Context, st *stage, c *commit) error {
	log, v := t.log, c.version
	differs := "false"
	for i, column := range t.columns {
		if st.assigned[i] {
			differs += fmt.Sprintf(" OR new_%[1]s IS DISTINCT FROM old_%[1]s", column.Name)
		}
	}
	effective := fmt.Sprintf("(SELECT * FROM %s WHERE op = %d OR (op = %d AND (%s)))", st.name, opDelete, opUpdate, differs)
	var known int64
	if len(log.commits) > 0 || log.stale > 0 {
		var err error
		known, err = t.store.exec(ctx, "UPDATE %s AS l SET died = least(l.died, %s), gone = CASE s.op WHEN %d THEN %[2]s ELSE l.gone END "+
			"FROM %[4]s AS s WHERE l.%[5]s = s.%[5]s", log.name, v, opDelete, effective, RowID)
		if err != nil {
			return err
		}
	}
	unknown := "true"
	if known > 0 {
		unknown = fmt.Sprintf("%[1]s NOT IN (SELECT %[1]s FROM %s WHERE died = %s)", RowID, log.name, v)
	}
	before := fmt.Sprintf("SELECT %s, %s, 0, %s, CASE op WHEN %d THEN %[3]s ELSE %[5]s END, false FROM %s WHERE %s",
		t.names("old_"), RowID, v, opDelete, Latest, effective, unknown)
	after := fmt.Sprintf("SELECT %s, %s, %s, %s, %[4]s, false FROM %s WHERE op = %d",
		t.names("new_"), RowID, v, Latest, effective, opUpdate)
	added, err := t.store.exec(ctx, "INSERT INTO %s (%s) %s UNION ALL %s", log.name, t.logged(), before, after)
	c.logged += known + added
	c.revisited = known > 0 && st.counts.Updated > 0
	return err
}
