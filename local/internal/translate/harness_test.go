package translate_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/syntax"
	"github.com/firn/firn/local/internal/translate"
)

// database is the least that can run a translated query.
type database struct {
	*testing.T
	conn    *sql.Conn
	session translate.Session
	tables  map[dialect.Ident]translate.Relation
	binds   []driver.Value
}

func open(t *testing.T) *database {
	t.Helper()
	db, err := sql.Open("duckdb", "")
	check(t, err)
	conn, err := db.Conn(context.Background())
	check(t, err)
	t.Cleanup(func() { check(t, errors.Join(conn.Close(), db.Close())) })
	check(t, translate.Install(t.Context(), conn))
	zone, err := translate.LoadZone("America/Los_Angeles")
	check(t, err)
	now := time.Date(2026, time.March, 1, 2, 30, 0, 123456000, time.UTC)
	return &database{T: t, conn: conn, session: translate.Session{Now: now, Zone: zone}, tables: map[dialect.Ident]translate.Relation{}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (d *database) Session() translate.Session { return d.session }

func (d *database) Table(table syntax.Table) (translate.Relation, error) {
	if ref, ok := table.(*syntax.TableRef); ok && d.tables[ref.Name.Object].SQL != "" {
		return d.tables[ref.Name.Object], nil
	}
	return translate.Relation{}, errors.New("no such table")
}

func (d *database) Function(*syntax.Call) (translate.Scalar, bool, error) {
	return translate.Scalar{}, false, nil
}

func (d *database) Bind(b *syntax.Bind) (driver.Value, error) { return d.binds[b.Number-1], nil }

func (d *database) Variable(*syntax.Variable) (driver.Value, dialect.Type, error) {
	return nil, dialect.Type{}, errors.New("no such variable")
}

func (d *database) Sequence(dialect.Name) (string, bool) { return "", false }

func (d *database) translate(query string) (translate.Relation, error) {
	q, err := syntax.ParseQuery(query)
	if err != nil {
		return translate.Relation{}, err
	}
	return translate.Query(d, q)
}

// create stores a query's rows as the table DB.S.name.
func (d *database) create(name, query string) {
	d.Helper()
	r, err := d.translate(query)
	check(d.T, err)
	table := fmt.Sprintf("table%d", len(d.tables))
	_, err = d.conn.ExecContext(d.Context(), "CREATE OR REPLACE TABLE "+table+" AS "+translate.Inline(r.SQL))
	check(d.T, err)
	r.SQL = table
	r.Name, err = dialect.ParseName("db.s." + name)
	check(d.T, err)
	d.tables[r.Name.Object] = r
}

// run returns rows as "a, b; c, d". It fails the test if DuckDB's type for a
// column is not the storage of its Snowflake type.
func (d *database) run(query string) (string, []translate.Column, error) {
	d.Helper()
	r, err := d.translate(query)
	if err != nil {
		return "", nil, err
	}
	text, values := translate.Parameters(r.SQL)
	rows, err := d.conn.QueryContext(d.Context(), text, values...)
	if err != nil {
		return "", nil, translate.Classify(err)
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	check(d.T, err)
	cells := make([]any, len(types))
	for i, c := range r.Columns {
		cells[i] = new(any)
		if got, want := types[i].DatabaseTypeName(), translate.Storage(c.Type); got != want {
			d.Errorf("%s: DuckDB gives column %d as %s, want %s", query, i+1, got, want)
		}
	}
	var lines []string
	for rows.Next() {
		check(d.T, rows.Scan(cells...))
		texts := make([]string, len(cells))
		for i, c := range r.Columns {
			v, err := translate.Decode(*cells[i].(*any), c.Type, d.session.Zone)
			check(d.T, err)
			texts[i] = show(v, c.Type.Kind)
		}
		lines = append(lines, strings.Join(texts, ", "))
	}
	return strings.Join(lines, "; "), r.Columns, translate.Classify(rows.Err())
}

func show(v driver.Value, kind dialect.Kind) string {
	at, _ := v.(time.Time)
	switch {
	case v == nil:
		return "NULL"
	case kind == dialect.Date:
		return at.Format(time.DateOnly)
	case kind == dialect.Time:
		return at.Format("15:04:05.999999")
	case kind == dialect.TimestampNTZ:
		return at.Format("2006-01-02 15:04:05.999999")
	case kind.IsTimestamp():
		return at.Format("2006-01-02 15:04:05.999999 -0700")
	case kind >= dialect.Variant:
		return strings.Join(strings.Fields(v.(string)), "")
	}
	return fmt.Sprint(v)
}

// outcomes maps a query, or a select list, to its rows.
type outcomes map[string]string

func asQuery(text string) string {
	for _, start := range []string{"SELECT ", "WITH ", "(SELECT "} {
		if strings.HasPrefix(text, start) {
			return text
		}
	}
	return "SELECT " + text
}

func (d *database) expect(cases outcomes) {
	d.Helper()
	for query, want := range cases {
		if got, _, err := d.run(asQuery(query)); err != nil || got != want {
			d.Errorf("%s\n got %s, error %v\nwant %s", query, got, err, want)
		}
	}
}

// expectTypes compares the Snowflake types of the columns, between spaces.
func (d *database) expectTypes(cases outcomes) {
	d.Helper()
	for query, want := range cases {
		_, columns, err := d.run(asQuery(query))
		types := make([]string, len(columns))
		for i, c := range columns {
			types[i] = c.Type.String()
		}
		if got := strings.Join(types, " "); err != nil || got != want {
			d.Errorf("%s\n got %s, error %v\nwant %s", query, got, err, want)
		}
	}
}

// refuse expects each query to fail with a Snowflake code.
func (d *database) refuse(code int, queries ...string) {
	d.Helper()
	for _, query := range queries {
		got, _, err := d.run(asQuery(query))
		if e := new(translate.Error); !errors.As(err, &e) || e.Code != code {
			d.Errorf("%s\n got %s, error %v\nwant error %d", query, got, err, code)
		}
	}
}
