package store

import (
	"fmt"
	"slices"

	"github.com/firn/firn/local/internal/translate"
)

// The columns that the methods below give beside the table's own.
const (
	RowID    = "row_id"    // BIGINT: the same for as long as the row lives
	Inserted = "inserted"  // BOOLEAN: false if the change takes the row away
	IsUpdate = "is_update" // BOOLEAN: the change is one half of an update
)

// Rows returns the table as txn sees it, in a form that can stand in FROM.
// A nil txn sees what is committed.
func (t *Table) Rows(txn *Txn) string {
	if txn.pending(t) == nil {
		return t.name
	}
	return t.located(txn)
}

// located is Rows with [RowID] and loc, by which a change finds the row again:
// its position in the table or, counting down from -1, among txn's inserts.
func (t *Table) located(txn *Txn) string {
	committed := fmt.Sprintf("SELECT %s, rowid AS loc, %s AS %s FROM %s", t.names(""), t.identity(), RowID, t.name)
	st := txn.pending(t)
	if st == nil {
		return "(" + committed + ")"
	}
	return fmt.Sprintf("(%s WHERE rowid NOT IN (SELECT loc FROM %s WHERE op <> %d) "+
		"UNION ALL SELECT %s, coalesce(loc, -1 - rowid), %s FROM %[2]s WHERE op <> %[6]d)",
		committed, st.name, opInsert, t.names("new_"), RowID, opDelete)
}

// At returns the rows at a version that the table [Table.Remembers], with [RowID].
func (t *Table) At(v Version) string {
	current := fmt.Sprintf("SELECT %s, %s AS %s FROM %s", t.names(""), t.identity(), RowID, t.name)
	if v >= t.changed {
		return "(" + current + ")"
	}
	return fmt.Sprintf("(%s WHERE %s NOT IN (SELECT %s FROM %s WHERE born > %s) "+
		"UNION ALL SELECT %s, %[3]s FROM %[4]s WHERE born <= %[5]s AND died > %[5]s AND died < %[7]s)",
		current, t.identity(), RowID, t.log.name, v, t.names(""), Latest)
}

// Span is the history after From, up to and including To.
type Span struct {
	From, To Version
	// AppendOnly keeps only inserts, with the values that they had then, even of rows deleted since.
	AppendOnly bool
}

func (t *Table) commits(s Span) []commit {
	if t.log == nil {
		return nil
	}
	return t.log.between(s.From, s.To)
}

// HasChanges reports whether anything was written in a span, even if it was undone there.
func (t *Table) HasChanges(s Span) bool {
	return slices.ContainsFunc(t.commits(s), func(c commit) bool { return c.inserted > 0 || !s.AppendOnly })
}

// Changes returns the net change over a span that the table [Table.Remembers],
// with [RowID], [Inserted] and [IsUpdate].
func (t *Table) Changes(s Span) string {
	const shape = "SELECT %s, " + RowID + ", %s AS " + Inserted + ", %s AS " + IsUpdate + " FROM %s WHERE %s"
	commits := t.commits(s)
	if len(commits) == 0 {
		return "(" + fmt.Sprintf(shape, t.names(""), "true", "false", t.At(Latest), "false") + ")"
	}
	from, to := s.From, commits[len(commits)-1].version
	// DuckDB guesses that a filter leaves a fifth of the rows, so there is none where the whole log is wanted.
	whole := len(commits) == len(t.log.commits) && t.log.stale == 0
	if s.AppendOnly {
		wanted := fmt.Sprintf("fresh AND born > %s AND born <= %s", from, to)
		return "(" + fmt.Sprintf(shape, t.names(""), "true", "false", t.log.name, wanted) + ")"
	}
	wanted := fmt.Sprintf("CASE WHEN born > %[1]s THEN born <= %[2]s AND died > %[2]s ELSE died > %[1]s AND died <= %[2]s END", from, to)
	if whole && !slices.ContainsFunc(commits, func(c commit) bool { return c.logged > c.inserted }) {
		wanted = "true"
	}
	inserted := fmt.Sprintf("born > %s", from)
	isUpdate := fmt.Sprintf("CASE WHEN %s THEN %s < %s ELSE gone > %s END", inserted, RowID, translate.Varying(commits[0].firstRow), to)
	net := fmt.Sprintf(shape, t.names(""), inserted, isUpdate, t.log.name, wanted)
	if slices.ContainsFunc(commits[1:], func(c commit) bool { return c.revisited }) {
		net = fmt.Sprintf("WITH net AS NOT MATERIALIZED (%s) SELECT * FROM net WHERE %s NOT IN "+
			"(SELECT %[2]s FROM net WHERE %s GROUP BY %[2]s, %[4]s HAVING count(*) = 2)", net, RowID, IsUpdate, t.names(""))
	}
	return "(" + net + ")"
}
