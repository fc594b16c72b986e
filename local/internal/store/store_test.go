package store

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firn/firn/local/internal/translate"
)

func open(t *testing.T) *Store {
	t.Helper()
	s, err := Open(t.Context(), func(context.Context, *sql.Conn) error { return nil })
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// No such SQL gets past the translator. This is the second line of defence.
func TestFilesAndExtensionsAreOff(t *testing.T) {
	s, dir := open(t), t.TempDir()
	in := filepath.Join(dir, "in.csv")
	check(t, os.WriteFile(in, []byte("a\n1\n"), 0o600))
	for _, statement := range []string{
		"FROM read_csv('" + in + "')", "COPY (SELECT 1) TO '" + in + "'", "ATTACH '" + filepath.Join(dir, "other.db") + "'",
		"LOAD '" + filepath.Join(dir, "x.duckdb_extension") + "'",
	} {
		if err := s.run(t.Context(), "%s", statement); err == nil || !strings.Contains(err.Error(), "Permission Error") {
			t.Errorf("%s\n got %v, want a permission error", statement, err)
		}
	}
	on, err := s.Count(t.Context(), `duckdb_settings() WHERE value = 'false'
		AND name IN ('enable_external_access', 'autoinstall_known_extensions', 'autoload_known_extensions')`)
	if check(t, err); on != 3 {
		t.Errorf("%d of the 3 settings that reach the network are off", on)
	}
}

func TestConsumedHistoryAndDeletedRowsAreFreed(t *testing.T) {
	const batch, rounds = 40_000, 12
	s, ctx := open(t), t.Context()
	table, err := s.CreateTable(ctx, []Column{{"n", "BIGINT"}}, "", 0)
	check(t, err)
	check(t, table.Track(ctx))
	for round := range Version(rounds) {
		v := 2 * round
		_, err := table.Insert(ctx, Write{Version: v + 1}, fmt.Sprintf("FROM range(%d, %d)", round*batch, (round+1)*batch))
		check(t, err)
		older := translate.Change{TargetAlias: "x", On: fmt.Sprintf("x.n < %d", round*batch), Clauses: []translate.Clause{{Action: translate.DeleteRow}}}
		_, err = table.Modify(ctx, Write{Version: v + 2}, Modification{Change: older})
		check(t, err)
		changes, err := s.Count(ctx, table.Changes(Span{From: v, To: Latest}))
		if check(t, err); changes != int64(min(round+1, 2)*batch) {
			t.Fatalf("round %d has %d changes", round, changes)
		}
		check(t, table.Forget(ctx, v+2))
	}
	var held int64 // deleted rows too
	check(t, s.scan(ctx, "SELECT sum(estimated_size)::BIGINT FROM duckdb_tables()", &held))
	if held > 7*batch {
		t.Errorf("DuckDB holds %d rows for a table of %d", held, batch)
	}
}
