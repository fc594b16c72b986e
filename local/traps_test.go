package local_test

import (
	"testing"
	"time"
)

func TestOnlyCommittedDMLAdvancesAStream(t *testing.T) {
	l := openStream(t, "CREATE TABLE sink (id INT NOT NULL)", "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
	const both = "1, a, INSERT, false; 2, b, INSERT, false"
	l.want(pending, both)
	l.want(pending, both)

	l.exec("BEGIN", "INSERT INTO sink SELECT id FROM s", "ROLLBACK")
	l.want(pending, both)
	l.refuse(100072, "INSERT INTO sink SELECT NULL FROM s")
	l.want(pending, both)

	l.exec("BEGIN", "INSERT INTO sink SELECT id FROM s WHERE id = 1")
	l.session().want(pending, both)
	l.exec("COMMIT")
	l.want(pending, "") // row 2 is gone too, whatever the WHERE
	l.want("SELECT id FROM sink", "1")
}

func TestANewTaskIsSuspended(t *testing.T) {
	const create = "CREATE OR REPLACE TASK job WAREHOUSE = wh SCHEDULE = '1 MINUTE' AS INSERT INTO runs VALUES (1)"
	l := open(t, "CREATE TABLE runs (n INT)", create)
	l.advance(time.Hour)
	l.wantShown("SHOW TASKS", "state", "suspended")
	l.want("SELECT COUNT(*) FROM runs", "0")

	l.exec("ALTER TASK job RESUME")
	l.advance(3 * time.Minute)
	l.wantShown("SHOW TASKS", "state", "started")
	l.want("SELECT COUNT(*) FROM runs", "3")

	l.exec(create)
	l.advance(time.Hour)
	l.wantShown("SHOW TASKS", "state", "suspended")
	l.want("SELECT COUNT(*) FROM runs", "3")
}

func TestAnUnreadStreamGoesStale(t *testing.T) {
	l := openStream(t, "INSERT INTO t VALUES (1, 'a')")
	l.advance(13 * day)
	l.wantShown("SHOW STREAMS", "stale, stale_after", "false, 2026-01-19 04:00:00")
	l.want(pending, "1, a, INSERT, false")
	l.want(hasData, "true")

	l.advance(2 * day) // neither the SELECT nor the question put it off
	l.wantShown("SHOW STREAMS", "stale", "true")
	l.want(pending, "")

	l.exec("ALTER TABLE t SET MAX_DATA_EXTENSION_TIME_IN_DAYS = 90")
	l.wantShown("SHOW STREAMS", "stale", "true")
}
