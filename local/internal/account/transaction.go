package account

import (
	"context"
	"time"

	"github.com/firn/firn/local/internal/store"
)

// transaction is an explicit one, or one that AUTOCOMMIT = FALSE began.
type transaction struct {
	changes  *store.Txn
	start    store.Version // where it reads every stream up to
	consumed map[*stream]bool
	written  map[*table]bool
	locks    []*lock
	waiting  *transaction // for whose lock it waits
	done     chan struct{}
}

// lock keeps other transactions from updating a table, or consuming a stream.
type lock struct{ holder *transaction }

// blocked says that a statement did nothing, and can be tried again once a transaction has ended.
type blocked struct {
	by *transaction
	on object
}

func (b *blocked) Error() string { return b.on.head().String() + " is locked" }

// acquire takes the lock of an object until the transaction ends. Outside a
// transaction it is enough that nobody else has it.
func (s *Session) acquire(l *lock, on object) error {
	switch {
	case l.holder == s.txn:
	case l.holder != nil:
		return &blocked{l.holder, on}
	default:
		l.holder = s.txn
		s.txn.locks = append(s.txn.locks, l)
	}
	return nil
}

func (s *Session) waitFor(ctx context.Context, b *blocked) error {
	if s.txn != nil {
		for other := b.by; other != nil; other = other.waiting {
			if other == s.txn {
				return codeLockWait.errorf("Statement was aborted because a deadlock was detected on '%s'.", b.on.head())
			}
		}
		txn := s.txn
		txn.waiting = b.by
		defer func() { txn.waiting = nil }()
	}
	seconds := atoi(s.parameter(optLockTimeout))
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second,
		codeLockWait.errorf("Another transaction has locked '%s', and this lock was not released within %d seconds.", b.on.head(), seconds))
	defer cancel()
	return s.account.await(ctx, b.by.done)
}

// begin does nothing inside a transaction, as in Snowflake.
func (s *Session) begin() {
	if s.txn == nil {
		s.txn = &transaction{
			changes: s.account.store.Begin(), start: s.account.clock.version(),
			consumed: map[*stream]bool{}, written: map[*table]bool{}, done: make(chan struct{}),
		}
	}
}

func (s *Session) commit(ctx context.Context) error {
	txn := s.txn
	if txn == nil {
		return nil
	}
	defer s.rollback()
	s.account.writes++
	if err := txn.changes.Commit(context.WithoutCancel(ctx), s.account.clock.tick()); err != nil {
		return err
	}
	for stream := range txn.consumed {
		if err := stream.consume(s.account, txn.start); err != nil {
			return err
		}
	}
	return nil
}

// rollback ends the transaction, with whatever it has not committed.
func (s *Session) rollback() {
	txn := s.txn
	if txn == nil {
		return
	}
	txn.changes.Rollback()
	for _, l := range txn.locks {
		l.holder = nil
	}
	for t := range txn.written {
		delete(t.writers, txn)
	}
	close(txn.done)
	s.txn = nil
}

// pending returns the changes that only this session sees, if any.
func (s *Session) pending() *store.Txn {
	if s.txn == nil {
		return nil
	}
	return s.txn.changes
}
