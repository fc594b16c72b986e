package pipelinetest

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const updateVariable = "FIRN_UPDATE_GOLDEN"

// Golden fails the test, with a diff, unless got is the text of the file at
// path. Line ends may be LF or CRLF, and the last may be missing.
//
// With FIRN_UPDATE_GOLDEN=1 in the environment it writes the file instead. It
// does so too if your tests define a boolean -update flag and it is set; this
// package defines no flag.
func Golden(t testing.TB, path, got string) {
	t.Helper()
	want, err := os.ReadFile(path)
	switch {
	case err == nil && cmp.Equal(lines(string(want)), lines(got)):
	case updating():
		if err := write(path, got); err != nil {
			t.Errorf("updating a golden file: %v", err)
			return
		}
		t.Logf("wrote %s", path)
	case errors.Is(err, fs.ErrNotExist):
		t.Errorf("%s does not exist; run the test with %s=1 to write it", path, updateVariable)
	case err != nil:
		t.Errorf("reading a golden file: %v", err)
	default:
		t.Errorf("%s differs (-file +got):\n%s\nIf the change is meant, run the test with %s=1.",
			path, cmp.Diff(lines(string(want)), lines(got)), updateVariable)
	}
}

func lines(text string) []string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func updating() bool {
	if f := flag.Lookup("update"); f != nil && f.Value.String() == "true" {
		return true
	}
	on, _ := strconv.ParseBool(os.Getenv(updateVariable))
	return on
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(strings.TrimSuffix(text, "\n")+"\n"), 0o644)
}
