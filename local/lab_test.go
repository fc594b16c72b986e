package local_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/local"
)

const day = 24 * time.Hour

// start is a Monday, 04:00 in the default time zone.
var start = time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC)

// Snowflake's error numbers.
const (
	notImplemented = 2
	noHistory      = 707
	badIdentifier  = 904
	badSyntax      = 1003
	alreadyExists  = 2002
	missing        = 2003
	divisionByZero = 100051
)

// lab is one session of an engine. Its methods end the test on any surprise.
type lab struct {
	testing.TB
	engine *local.Engine
	conn   *sql.Conn
}

// open starts an engine and runs the setup statements.
func open(t testing.TB, setup ...string) *lab {
	t.Helper()
	l := openWith(t, local.StartAt(start))
	l.exec(setup...)
	return l
}

func openWith(t testing.TB, opts ...local.Option) *lab {
	t.Helper()
	engine, err := local.Open(opts...)
	check(t, err)
	t.Cleanup(func() { check(t, engine.Close()) })
	return (&lab{TB: t, engine: engine}).session()
}

// session opens another session of the same engine.
func (l *lab) session() *lab {
	l.Helper()
	conn, err := l.engine.DB().Conn(l.Context())
	check(l, err)
	l.Cleanup(func() { check(l, conn.Close()) })
	return &lab{l.TB, l.engine, conn}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (l *lab) exec(statements ...string) {
	l.Helper()
	for _, statement := range statements {
		if _, err := l.conn.ExecContext(l.Context(), statement); err != nil {
			l.Fatalf("%s\n%v", statement, err)
		}
	}
}

func (l *lab) advance(d time.Duration) {
	l.Helper()
	check(l, l.engine.Advance(l.Context(), d))
}

// rows returns a result as "a, b; c, d".
func (l *lab) rows(query string, args ...any) string {
	l.Helper()
	text, err := read(l.Context(), l.conn, query, args...)
	if err != nil {
		l.Fatalf("%s\n%v", query, err)
	}
	return text
}

func (l *lab) want(query, want string, args ...any) {
	l.Helper()
	if got := l.rows(query, args...); got != want {
		l.Fatalf("%s\n got %s\nwant %s", query, got, want)
	}
}

// wantShown checks some columns of a SHOW or DESCRIBE.
func (l *lab) wantShown(show, columns, want string) {
	l.Helper()
	l.want(fmt.Sprintf(`%s ->> SELECT "%s" FROM $1`, show, strings.ReplaceAll(columns, ", ", `", "`)), want)
}

// refuse expects each statement to fail with an error of the given number.
func (l *lab) refuse(number int, statements ...string) {
	l.Helper()
	for _, statement := range statements {
		if _, err := l.conn.ExecContext(l.Context(), statement); numberOf(err) != number {
			l.Errorf("%s\n got %v\nwant error %d", statement, err, number)
		}
	}
}

func numberOf(err error) int {
	if failure := (*local.Error)(nil); errors.As(err, &failure) {
		return failure.Number
	}
	return 0
}

type queryer interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func read(ctx context.Context, db queryer, query string, args ...any) (string, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return "", err
	}
	cells, targets := make([]string, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = (*cell)(&cells[i])
	}
	var lines []string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return "", err
		}
		lines = append(lines, strings.Join(cells, ", "))
	}
	return strings.Join(lines, "; "), rows.Err()
}

// cell is a value on one line. A time is to the second, on the wall clock of its zone.
type cell string

func (c *cell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		*c = "NULL"
	case time.Time:
		*c = cell(strings.TrimSuffix(v.Format(time.DateTime), " 00:00:00"))
	default:
		*c = cell(strings.Join(strings.Fields(fmt.Sprint(v)), " "))
	}
	return nil
}
