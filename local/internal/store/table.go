package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/firn/firn/local/internal/translate"
)

// Column is a stored column: a name that is safe in SQL, and a DuckDB type.
type Column struct{ Name, Type string }

// Table is a stored table.
type Table struct {
	store   *Store
	name    string
	columns []Column
	changed Version    // of the last commit
	log     *changeLog // nil unless someone needs the table's history
	rows    int64      // or uncounted
	dropped bool
	open    int   // transactions with changes to commit
	churn   int64 // rows written since dead rows were last counted
}

// CreateTable makes a table holding the rows of query, or none if it is empty.
func (s *Store) CreateTable(ctx context.Context, columns []Column, query string, v Version) (*Table, error) {
	t := &Table{store: s, name: s.newName("t"), columns: columns, changed: v}
	var err error
	if t.rows, err = t.rewrite(ctx, query); err != nil {
		return nil, err
	}
	return t, nil
}

// rewrite replaces the storage of a table that has no log.
func (t *Table) rewrite(ctx context.Context, query string) (int64, error) {
	if query == "" {
		definitions := list(t.columns, func(_ int, c Column) string { return c.Name + " " + c.Type })
		return t.store.write(ctx, "CREATE OR REPLACE TABLE %s (%s)", t.name, definitions)
	}
	typed := list(t.columns, func(_ int, c Column) string {
		return fmt.Sprintf("CAST(%[1]s AS %s) AS %[1]s", c.Name, c.Type)
	})
	return t.store.write(ctx, "CREATE OR REPLACE TABLE %s AS SELECT %s FROM (%s) AS q (%s)", t.name, typed, query, t.names(""))
}

// Drop frees the table. Open transactions lose their changes to it.
func (t *Table) Drop() {
	t.dropped = true
	t.store.discard(t.name)
	if t.log != nil {
		t.store.discard(t.log.name)
		t.log = nil
	}
}

// Changed returns the version of the last commit that changed the table.
func (t *Table) Changed() Version { return t.changed }

// uncounted stands for the number of rows after a statement that did not tell it.
const uncounted = -1

// Count returns the number of committed rows.
func (t *Table) Count(ctx context.Context) (int64, error) {
	if t.rows == uncounted {
		n, err := t.store.Count(ctx, t.name)
		if err != nil {
			return 0, err
		}
		t.rows = n
	}
	return t.rows, nil
}

// names lists the columns, each after prefix.
func (t *Table) names(prefix string) string {
	return list(t.columns, func(_ int, c Column) string { return prefix + c.Name })
}

// identity is the expression that names a row for life. A row that was last
// written before the log began goes by its position.
func (t *Table) identity() string {
	if t.log == nil {
		return "rowid"
	}
	return "coalesce(" + RowID + ", rowid)"
}

// AddColumn adds a column that holds value, an expression, in every row. As
// with the other alterations, no transaction may have changes to the table.
func (t *Table) AddColumn(ctx context.Context, c Column, value string) error {
	err := t.alter(ctx, fmt.Sprintf("ADD COLUMN %s %s DEFAULT %s", c.Name, c.Type, translate.Inline(value)))
	if err == nil {
		t.columns = append(slices.Clip(t.columns), c)
	}
	return err
}

// DropColumn drops the column at index i.
func (t *Table) DropColumn(ctx context.Context, i int) error {
	err := t.alter(ctx, "DROP COLUMN "+t.columns[i].Name)
	if err == nil {
		t.columns = slices.Delete(t.columns, i, i+1)
	}
	return err
}

// SetType converts the column at index i.
func (t *Table) SetType(ctx context.Context, i int, duckType string) error {
	if t.columns[i].Type == duckType {
		return nil
	}
	err := t.alter(ctx, fmt.Sprintf("ALTER COLUMN %s TYPE %s", t.columns[i].Name, duckType))
	if err == nil {
		t.columns[i].Type = duckType
	}
	return err
}

// alter changes the table and its log alike.
func (t *Table) alter(ctx context.Context, action string) error {
	return t.store.atomically(ctx, func(ctx context.Context) error {
		if t.log != nil {
			if err := t.store.run(ctx, "ALTER TABLE %s %s", t.log.name, action); err != nil {
				return err
			}
		}
		return t.store.run(ctx, "ALTER TABLE %s %s", t.name, action)
	})
}

// compactAfter is how many rows may be written between counts of the dead ones.
const compactAfter = 100_000

// compact copies a table once a third of its rows are dead, since DuckDB keeps
// deleted rows in memory. It must come before the statement's own work, which
// finds rows by position.
func (t *Table) compact(ctx context.Context) error {
	if t.churn < compactAfter || t.open > 0 {
		return nil
	}
	t.churn = 0
	var wasteful bool
	check := "SELECT coalesce(2 * max(rowid) > 3 * count(*), true) FROM " + t.name
	if err := t.store.scan(ctx, check, &wasteful); err != nil || !wasteful {
		return err
	}
	kept := t.names("")
	if t.log != nil {
		kept += ", " + t.identity() + " AS " + RowID
	}
	_, err := t.store.write(ctx, "CREATE OR REPLACE TABLE %[1]s AS SELECT %s FROM %[1]s", t.name, kept)
	return err
}
