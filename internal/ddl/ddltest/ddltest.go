// Package ddltest holds what the tests of streams, tasks, dynamic tables and
// alerts share.
package ddltest

import (
	"database/sql"
	"database/sql/driver"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/firn/firn/dialect"
)

// Statements checks that each function renders the text that is its key.
func Statements(t *testing.T, renderers map[string]func() (string, error)) {
	t.Helper()
	for want, render := range renderers {
		got, err := render()
		Equal(t, want, got, err)
	}
}

// Run renders each statement and runs it, and ends the test on any error.
func Run(t *testing.T, db *sql.DB, renderers ...func() (string, error)) {
	t.Helper()
	for _, render := range renderers {
		statement, err := render()
		if err == nil {
			_, err = db.ExecContext(t.Context(), statement)
		}
		if err != nil {
			t.Fatalf("%v\nin:\n%s", err, statement)
		}
	}
}

// Equal checks that a call succeeded and gave what was wanted.
func Equal[T any](t *testing.T, want, got T, err error) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(dialect.Ident{})); err != nil || diff != "" {
		t.Errorf("error %v, diff (-want +got):\n%s", err, diff)
	}
}

// Faults checks that err has exactly one line for each of the texts, and holds them all.
func Faults(t *testing.T, err error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error; want %q", texts)
		return
	}
	missing := func(text string) bool { return !strings.Contains(err.Error(), text) }
	if strings.Count(err.Error(), "\n") != len(texts)-1 || slices.ContainsFunc(texts, missing) {
		t.Errorf("want one fault for each of %q; got:\n%v", texts, err)
	}
}

// Row is a result's values by column.
type Row map[string]driver.Value

// Answer returns a database that expects exactly this query, once, and gives
// these rows. Their columns come in alphabetical order, not in Snowflake's.
func Answer(t *testing.T, query string, rows ...Row) *sql.DB {
	t.Helper()
	db, mock, err := sqlmock.New(sqlmock.QueryMatcherOption(sqlmock.QueryMatcherEqual))
	if err != nil {
		t.Fatal(err)
	}
	all := Row{}
	for _, row := range rows {
		maps.Copy(all, row)
	}
	columns := slices.Sorted(maps.Keys(all))
	result := sqlmock.NewRows(columns)
	for _, row := range rows {
		values := make([]driver.Value, len(columns))
		for i, column := range columns {
			values[i] = row[column]
		}
		result.AddRow(values...)
	}
	mock.ExpectQuery(query).WillReturnRows(result).RowsWillBeClosed()
	t.Cleanup(func() {
		if err := mock.ExpectationsWereMet(); err != nil {
			t.Error(err)
		}
		db.Close()
	})
	return db
}

// Name returns the name of an object in DB.S, as it is stored.
func Name(object string) dialect.Name {
	return dialect.Name{Database: dialect.Exact("DB"), Schema: dialect.Exact("S"), Object: dialect.Exact(object)}
}
