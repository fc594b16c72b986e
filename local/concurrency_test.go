package local_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"
)

func TestManyGoroutinesLoseAndRepeatNothing(t *testing.T) {
	const writers, rounds = 8, 3
	l := open(t, "CREATE TABLE t (id INT, n INT)", "CREATE STREAM s ON TABLE t", "CREATE TABLE deltas (n INT)", "CREATE TABLE counter AS SELECT 0::INT AS n",
		dynamicTable("d", everyMinute, "SELECT SUM(n) AS n FROM t"), `CREATE TASK job WAREHOUSE = wh SCHEDULE = '1 MINUTE'
		AS INSERT INTO deltas SELECT SUM(IFF(METADATA$ACTION = 'INSERT', n, -n)) FROM s`, "ALTER TASK job RESUME")
	l.exec("ALTER ACCOUNT SET LOCK_TIMEOUT = 20") // so that a failure does not hang the others
	// One statement sees a table, its stream and the stream's consumer at one instant.
	const imbalance = `SELECT ZEROIFNULL(SUM(n)) FROM (SELECT -n AS n FROM t UNION ALL SELECT n FROM deltas
		UNION ALL SELECT IFF(METADATA$ACTION = 'INSERT', n, -n) FROM s)`
	db, ctx := l.engine.DB(), t.Context()
	round := func(id int) error {
		for _, statement := range []string{
			fmt.Sprintf("INSERT INTO t VALUES (%d, 1), (%[1]d, 100)", id),
			fmt.Sprintf("BEGIN BEGIN TRANSACTION; UPDATE t SET n = n * 2 WHERE id = %d; UPDATE counter SET n = n + 1; COMMIT; END", id),
			fmt.Sprintf("DELETE FROM t WHERE id = %d AND n = 200", id),
			"EXECUTE TASK job",
		} {
			if _, err := db.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		if got, err := read(ctx, db, imbalance); got != "0" {
			return errors.Join(err, fmt.Errorf("the imbalance is %q", got))
		}
		return l.engine.Advance(ctx, 20*time.Second)
	}
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for r := range rounds {
				if err := round(w*rounds + r); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
	l.advance(2 * time.Minute)
	l.want("SELECT (SELECT SUM(n) FROM deltas), (SELECT n FROM d), (SELECT n FROM counter)", "48, 48, 24")
}

func TestOpenRowsHoldNothingUp(t *testing.T) {
	l := open(t, createT, "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
	rows, err := l.engine.DB().QueryContext(t.Context(), allOfT)
	check(t, err)
	defer rows.Close()
	l.exec("DROP TABLE t")
	n := 0
	for rows.Next() {
		n++
	}
	if check(t, rows.Err()); n != 2 {
		t.Errorf("got %d rows, want 2", n)
	}
}

const endless = "SELECT MAX(HASH(SEQ8())), 'x' FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000000))"

func TestACancelledStatementChangesNothing(t *testing.T) {
	l := openStream(t, "INSERT INTO t VALUES (1, 'a')")
	for _, statement := range []string{endless, "INSERT INTO t SELECT id, v FROM s UNION ALL " + endless, "CREATE OR REPLACE TABLE t (id, v) AS " + endless} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if _, err := l.conn.ExecContext(ctx, statement); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s\n got %v, want the context's error", statement, err)
		}
		cancel()
	}
	l.want(pending, "1, a, INSERT, false")
	l.exec("CREATE TASK job WAREHOUSE = wh USER_TASK_TIMEOUT_MS = 50 AS " + endless)
	l.refuse(630, "EXECUTE TASK job AWAIT")
}
