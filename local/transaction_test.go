package local_test

import (
	"database/sql"
	"testing"
)

const (
	allOfT   = "SELECT * FROM t ORDER BY id"
	lockWait = 625
)

func TestATransactionIsUnseenUntilItCommits(t *testing.T) {
	l := open(t, createT, "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
	writes := []string{"BEGIN", "INSERT INTO t VALUES (3, 'c'), (4, 'd')", "UPDATE t SET v = UPPER(v)", "DELETE FROM t WHERE id IN (1, 4)"}
	l.exec(writes...)
	l.want(allOfT, "2, B; 3, C")
	l.session().want(allOfT, "1, a; 2, b")
	l.exec("TRUNCATE TABLE t", "ROLLBACK")
	l.want(allOfT, "1, a; 2, b")
	l.exec(append(writes, "COMMIT")...)
	l.session().want(allOfT, "2, B; 3, C")
}

func TestATransactionSeesNewCommitsInTablesButNotInStreams(t *testing.T) {
	l := openStream(t, "CREATE TABLE sink (id INT)", "INSERT INTO t VALUES (1, 'a')", "BEGIN")
	l.session().exec("INSERT INTO t VALUES (2, 'b')")
	l.want(allOfT, "1, a; 2, b")
	l.exec("INSERT INTO sink SELECT id FROM s", "INSERT INTO sink SELECT id FROM s", "COMMIT")
	l.want("SELECT id FROM sink", "1; 1")
	l.want(pending, "2, b, INSERT, false")
}

func TestAFailedStatementLeavesTheTransactionOpen(t *testing.T) {
	l := open(t, createT, "BEGIN", "INSERT INTO t VALUES (0, 'a'), (1, 'b')")
	l.refuse(divisionByZero, "UPDATE t SET id = 5 / id")
	l.exec("COMMIT", "ALTER SESSION SET TRANSACTION_ABORT_ON_ERROR = TRUE", "BEGIN", "DELETE FROM t")
	l.refuse(divisionByZero, "SELECT 1 / 0")
	l.exec("COMMIT")
	l.want(allOfT, "0, a; 1, b")
}

func TestDDLCommitsTheOpenTransaction(t *testing.T) {
	l := open(t, createT, "ALTER SESSION SET AUTOCOMMIT = FALSE", "INSERT INTO t VALUES (1, 'a')", "CREATE TABLE other (id INT)",
		"INSERT INTO t VALUES (2, 'b')", "ROLLBACK")
	l.want(allOfT, "1, a")
}

func TestUpdatesAndConsumersLockEachOtherOut(t *testing.T) {
	l := openStream(t, "INSERT INTO t VALUES (1, 'a')", "BEGIN", "UPDATE t SET id = id + 10 WHERE id IN (SELECT id FROM s)")
	other := l.session()
	other.exec("ALTER SESSION SET LOCK_TIMEOUT = 0", "INSERT INTO t VALUES (2, 'b')")
	other.refuse(lockWait, "DELETE FROM t", consume)

	waited := make(chan error)
	go func() {
		_, err := l.engine.DB().ExecContext(t.Context(), "UPDATE t SET id = id * 2")
		waited <- err
	}()
	l.exec("COMMIT")
	check(t, <-waited)
	l.want(allOfT, "4, b; 22, a")
}

func TestADeadlockFailsOneSide(t *testing.T) {
	a := open(t, createT, "CREATE TABLE u LIKE t", "BEGIN", "DELETE FROM t")
	b := a.session()
	b.exec("BEGIN", "DELETE FROM u")
	outcomes := make(chan int)
	for statement, l := range map[string]*lab{"DELETE FROM u": a, "DELETE FROM t": b} {
		go func() {
			_, err := l.conn.ExecContext(t.Context(), statement)
			if _, rollbackErr := l.conn.ExecContext(t.Context(), "ROLLBACK"); rollbackErr != nil {
				t.Error(rollbackErr)
			}
			outcomes <- numberOf(err)
		}()
	}
	if x, y := <-outcomes, <-outcomes; min(x, y) != 0 || max(x, y) != lockWait {
		t.Errorf("got the errors %d and %d, want one %d", x, y, lockWait)
	}
}

func TestBeginTxTakesOnlyTheOptionsThatGosnowflakeTakes(t *testing.T) {
	l := open(t, createT)
	db := l.engine.DB()
	for want, opts := range map[int]*sql.TxOptions{263000: {ReadOnly: true}, 263001: {Isolation: sql.LevelSerializable}} {
		if _, err := db.BeginTx(t.Context(), opts); numberOf(err) != want {
			t.Errorf("BeginTx(%+v) gave %v, want error %d", opts, err, want)
		}
	}
	for id, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
		tx, err := db.BeginTx(t.Context(), nil)
		check(t, err)
		_, err = tx.ExecContext(t.Context(), "INSERT INTO t (id) VALUES (?)", id)
		check(t, err)
		check(t, end(tx))
	}
	l.want(allOfT, "1, NULL")
}
