package store

import (
	"context"
	"maps"
)

// Txn is an open transaction. Its changes wait beside the tables until Commit,
// so it sees what others commit, and a failed statement costs it nothing.
// The caller lets only one transaction at a time update or delete from a table.
type Txn struct {
	store  *Store
	stages map[*Table]*stage
}

// Begin opens a transaction.
func (s *Store) Begin() *Txn { return &Txn{store: s, stages: map[*Table]*stage{}} }

func (x *Txn) pending(t *Table) *stage {
	if x == nil {
		return nil
	}
	return x.stages[t]
}

// open returns the stage that collects the changes to t.
func (x *Txn) open(ctx context.Context, t *Table) (*stage, error) {
	if st := x.stages[t]; st != nil {
		return st, nil
	}
	st, err := t.stage(ctx, x.store.newName("pending"), t.deleting(t.located(nil))+" WHERE false")
	if err != nil {
		return nil, err
	}
	x.stages[t] = st
	t.open++
	return st, nil
}

// fold adds one statement's changes to those before it.
func (x *Txn) fold(ctx context.Context, t *Table, st *stage) error {
	into, err := x.open(ctx, t)
	if err != nil {
		return err
	}
	maps.Copy(into.assigned, st.assigned)
	set := list(t.columns, func(_ int, c Column) string { return "new_" + c.Name + " = s.new_" + c.Name })
	_, err = x.store.write(ctx, "MERGE INTO %s AS p USING %s AS s ON s.loc = coalesce(p.loc, -1 - p.rowid) "+
		"WHEN MATCHED AND p.op = %[3]d AND s.op = %[4]d THEN DELETE "+
		"WHEN MATCHED THEN UPDATE SET op = if(p.op = %[3]d, p.op, s.op), %[5]s "+
		"WHEN NOT MATCHED THEN INSERT", into.name, st.name, opInsert, opDelete, set)
	return err
}

// Commit applies all the changes as version v, or none, and ends the transaction.
func (x *Txn) Commit(ctx context.Context, v Version) error {
	defer x.Rollback()
	if len(x.stages) == 0 {
		return nil
	}
	for t := range x.stages {
		if err := t.sweep(ctx); err != nil {
			return err
		}
	}
	commits := map[*Table]commit{}
	err := x.store.atomically(ctx, func(ctx context.Context) error {
		for t, st := range x.stages {
			if t.dropped {
				continue
			}
			_, err := x.store.count(ctx, st, false)
			if err == nil && st.counts.Total() > 0 {
				commits[t], err = t.apply(ctx, st, v)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for t, c := range commits {
		t.record(c)
	}
	return nil
}

// Rollback drops the changes and ends the transaction.
func (x *Txn) Rollback() {
	for t, st := range x.stages {
		x.store.discard(st.name)
		t.open--
	}
	clear(x.stages)
}
