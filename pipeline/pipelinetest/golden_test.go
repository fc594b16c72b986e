package pipelinetest_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firn/firn/pipeline/pipelinetest"
)

// Defining the flag would panic if importing pipelinetest had defined it already.
var update = flag.Bool("update", false, "rewrite golden files")

// recorder stands in for a user's test, and keeps the failures that it is told of.
type recorder struct {
	testing.TB
	failure, log string
}

func (r *recorder) Errorf(format string, args ...any) { r.failure += fmt.Sprintf(format, args...) }

func golden(t *testing.T, path, got string) (failure string) {
	r := &recorder{TB: t}
	pipelinetest.Golden(r, path, got)
	return r.failure
}

func fileWith(t *testing.T, text string) string {
	t.Helper()
	t.Setenv("FIRN_UPDATE_GOLDEN", "")
	path := filepath.Join(t.TempDir(), "want.sql")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("the file holds %q, %v; want %q", got, err, want)
	}
}

func TestGoldenIgnoresLineEnds(t *testing.T) {
	for _, text := range []string{"SELECT\n  1\n", "SELECT\r\n  1\r\n", "SELECT\n  1"} {
		if failure := golden(t, fileWith(t, text), "SELECT\n  1\n"); failure != "" {
			t.Errorf("%q: %s", text, failure)
		}
	}
}

func TestGoldenShowsTheLinesThatDiffer(t *testing.T) {
	path := fileWith(t, "SELECT\n  SUM(a)\n")
	failure := golden(t, path, "SELECT\n  MAX(a)\n")
	for _, want := range []string{path, "SUM(a)", "MAX(a)", "FIRN_UPDATE_GOLDEN=1"} {
		if !strings.Contains(failure, want) {
			t.Errorf("the failure lacks %q:\n%s", want, failure)
		}
	}
	wantFile(t, path, "SELECT\n  SUM(a)\n")
}

func TestGoldenFailsWithoutAFile(t *testing.T) {
	path := fileWith(t, "") + ".missing"
	if failure := golden(t, path, ""); !strings.Contains(failure, "does not exist") {
		t.Errorf("got %q", failure)
	}
}

func TestGoldenUpdates(t *testing.T) {
	for name, switchOn := range map[string]func(*testing.T){
		"by variable":        func(t *testing.T) { t.Setenv("FIRN_UPDATE_GOLDEN", "1") },
		"by the user's flag": func(t *testing.T) { *update = true; t.Cleanup(func() { *update = false }) },
	} {
		t.Run(name, func(t *testing.T) {
			old := fileWith(t, "old\n")
			switchOn(t)
			for _, path := range []string{old, filepath.Join(t.TempDir(), "testdata", "new.sql")} {
				if failure := golden(t, path, "new"); failure != "" {
					t.Error(failure)
				}
				wantFile(t, path, "new\n")
			}
			if failure := golden(t, filepath.Join(old, "under_a_file.sql"), "new"); failure == "" {
				t.Error("a file that could not be written went unreported")
			}
		})
	}
}
