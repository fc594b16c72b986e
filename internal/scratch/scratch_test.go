package scratch_test

import (
	"context"
	"database/sql"
	"testing"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/scratch"
	"github.com/firn/firn/local"
)

func openDB(t *testing.T) *sql.DB {
	t.Helper()
	engine, err := local.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	return engine.DB()
}

func TestCloseLeavesNoTraceEvenAfterCancelling(t *testing.T) {
	db := openDB(t)
	db.SetMaxOpenConns(1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	schema, err := scratch.Create(ctx, db, "TRIAL")
	if err != nil {
		t.Fatal(err)
	}
	read := "SELECT n FROM " + schema.Name(dialect.Exact("T")).String()
	for _, statement := range []string{"CREATE TABLE t (n INT)", read} {
		if _, err := schema.ExecContext(ctx, statement); err != nil {
			t.Fatal(err)
		}
	}

	cancel()
	if err := schema.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := db.ExecContext(t.Context(), read); err == nil {
		t.Error("the table is still there")
	}
	var current string
	if err := db.QueryRowContext(t.Context(), "SELECT CURRENT_SCHEMA()").Scan(&current); err != nil || current != "PUBLIC" {
		t.Errorf("the pool's next session is in %q (%v), want PUBLIC", current, err)
	}
}

func TestSchemasWithOnePrefixAreApart(t *testing.T) {
	db := openDB(t)
	for range 2 {
		schema, err := scratch.Create(t.Context(), db, "TRIAL")
		if err != nil {
			t.Fatal(err)
		}
		defer schema.Close()
		if _, err := schema.ExecContext(t.Context(), "CREATE TABLE t (n INT)"); err != nil {
			t.Error(err)
		}
	}
}
