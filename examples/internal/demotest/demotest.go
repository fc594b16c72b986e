// Package demotest lets a test see what an example prints, and what the manual quotes from it.
package demotest

import (
	"context"
	"os"
	"path/filepath"
	"testing"
)

// Output returns what run prints, and ends the test if run fails. It replaces
// os.Stdout meanwhile, so the test must not be parallel.
func Output(t *testing.T, run func(context.Context) error) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	stdout := os.Stdout
	os.Stdout = file
	err = run(t.Context())
	os.Stdout = stdout
	if err != nil {
		t.Fatal(err)
	}
	output, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}
