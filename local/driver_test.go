package local_test

import (
	"database/sql"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/firn/firn/local"
)

func TestBoundValuesComeBackTheSame(t *testing.T) {
	l := open(t, "CREATE TABLE t (i INT, d NUMBER(30,10), f FLOAT, s VARCHAR, b BOOLEAN, x BINARY, ts TIMESTAMP_NTZ, day DATE, absent INT)")
	const text = "it's \\ ?; -- :1 \x00 é"
	at := start.Add(123456 * time.Microsecond)
	_, err := l.conn.ExecContext(t.Context(), "INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		math.MinInt64, "12345678901234567890.5", math.Inf(-1), text, true, []byte{0, 255}, at, "2026-01-05", nil)
	check(t, err)
	got := make([]any, 9)
	targets := make([]any, len(got))
	for i := range got {
		targets[i] = &got[i]
	}
	check(t, l.conn.QueryRowContext(t.Context(), "SELECT * FROM t WHERE s = ? AND ts = ?", text, at).Scan(targets...))
	want := []any{"-9223372036854775808", "12345678901234567890.5000000000", math.Inf(-1), text, true, []byte{0, 255}, at, start.Truncate(day), nil}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPlaceholdersByPositionNumberAndName(t *testing.T) {
	l := open(t)
	l.want("SELECT ?, '?', ? -- ?", "1, ?, b", 1, "b")
	l.want("SELECT :2, :1, :2", "b, 1, b", 1, "b")
	l.want("SELECT :n * :n", "9", sql.Named("n", 3))
	l.refuse(2049, "SELECT ?", "SELECT :n")
}

func TestAPreparedStatementSeesEachRunsArgumentsAndData(t *testing.T) {
	l := open(t, createT)
	insert, err := l.conn.PrepareContext(t.Context(), "INSERT INTO t SELECT ? + ZEROIFNULL(MAX(id)), 'a' FROM t")
	check(t, err)
	defer insert.Close()
	for _, n := range []int{1, 1, 1, 10} {
		_, err := insert.ExecContext(t.Context(), n)
		check(t, err)
	}
	l.want("SELECT id FROM t ORDER BY id", "1; 2; 3; 13")
}

func TestDMLCountsItsRows(t *testing.T) {
	const merge = `MERGE INTO t USING (SELECT $1 AS id FROM VALUES (2), (3), (4), (5)) n ON t.id = n.id
		WHEN MATCHED AND v = 'x' THEN DELETE WHEN MATCHED THEN UPDATE SET v = 'x' WHEN NOT MATCHED THEN INSERT VALUES (n.id, 'n')`
	for _, l := range []*lab{open(t, createT), openStream(t), open(t, createT, "BEGIN")} {
		var counts []int64
		for _, statement := range []string{"INSERT INTO t (id) VALUES (1), (2), (3)", "UPDATE t SET v = 'x' WHERE id < 3", "DELETE FROM t WHERE id = 1", merge} {
			result, err := l.conn.ExecContext(t.Context(), statement)
			check(t, err)
			n, err := result.RowsAffected()
			check(t, err)
			counts = append(counts, n)
		}
		if diff := cmp.Diff([]int64{3, 2, 1, 4}, counts); diff != "" {
			t.Errorf("rows affected (-want +got):\n%s", diff)
		}
		l.want(merge, "1, 2, 1")
		l.refuse(100090, "MERGE INTO t USING (VALUES (2), (2)) n (id) ON t.id = n.id WHEN MATCHED THEN UPDATE SET v = 'y'")
	}
}

func TestColumnsAreDescribedAsByGosnowflake(t *testing.T) {
	rows, err := open(t).conn.QueryContext(t.Context(), `SELECT 1.5::NUMBER(9,2) AS price, 'a' AS "Name", 1 + 1`)
	check(t, err)
	defer rows.Close()
	types, err := rows.ColumnTypes()
	check(t, err)
	check(t, rows.Err())
	var got []string
	for _, c := range types {
		got = append(got, c.Name(), c.DatabaseTypeName(), c.ScanType().String())
	}
	if diff := cmp.Diff([]string{"PRICE", "FIXED", "float64", "Name", "TEXT", "string", "1 + 1", "FIXED", "int64"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheClockMovesOnlyForward(t *testing.T) {
	l := open(t)
	l.advance(36 * time.Hour)
	if err := l.engine.Advance(t.Context(), -time.Second); err == nil {
		t.Error("Advance took a negative duration")
	}
	if got, want := l.engine.Now(), start.Add(36*time.Hour); !got.Equal(want) {
		t.Errorf("the clock reads %s, want %s", got, want)
	}
	l.want("SELECT CURRENT_TIMESTAMP(), CURRENT_DATE(), SYSDATE()", "2026-01-06 16:00:00, 2026-01-06, 2026-01-07")
	if _, err := local.Open(local.StartAt(time.Time{})); err == nil {
		t.Error("Open took the zero time")
	}
}

func TestAClosedEngineGivesErrors(t *testing.T) {
	l := open(t, createT, "BEGIN", "INSERT INTO t VALUES (1, 'a')")
	check(t, l.engine.Close())
	_, sessionErr := l.conn.ExecContext(t.Context(), "COMMIT")
	for i, err := range []error{sessionErr, l.engine.DB().PingContext(t.Context()), l.engine.Advance(t.Context(), time.Second)} {
		if err == nil {
			t.Errorf("call %d succeeded", i+1)
		}
	}
}
