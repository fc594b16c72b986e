package local_test

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The engine checks firn's SQL, so it must share neither the code that writes that SQL nor its names.
func TestTheEngineKnowsSnowflakeAndNotFirn(t *testing.T) {
	const module = "github.com/firn/firn/"
	shared := []string{"dialect", "internal/syntax"}
	for seen := []string{"local"}; len(seen) > 0; seen = seen[1:] {
		pkg, err := build.ImportDir(filepath.Join("..", seen[0]), 0)
		check(t, err)
		for _, path := range pkg.Imports {
			name, own := strings.CutPrefix(path, module)
			if own && !strings.HasPrefix(name, "local/") && !slices.Contains(shared, name) {
				t.Errorf("%s imports %s", seen[0], name)
			} else if own {
				seen = append(seen, name)
			}
		}
	}
	check(t, filepath.WalkDir("internal", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if strings.Contains(strings.ToLower(strings.ReplaceAll(string(text), module, "")), "firn") {
			t.Errorf("%s mentions firn", path)
		}
		return err
	}))
}
