package demotest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Blocks returns the fenced blocks in a language from a page of docs/. There must be one at least.
func Blocks(t *testing.T, page, language string) []string {
	t.Helper()
	fenced := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```$")
	var blocks []string
	for _, match := range fenced.FindAllStringSubmatch(read(t, "../../docs/"+page), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return blocks
}

// CheckSnippets fails the test unless each Go block of the page is, but for its
// white space, part of a file in the current directory.
func CheckSnippets(t *testing.T, page string) {
	t.Helper()
	files, _ := filepath.Glob("*.go") // the pattern is well formed
	var source string
	for _, file := range files {
		source += squeeze(read(t, file))
	}
	for _, block := range Blocks(t, page, "go") {
		if !strings.Contains(source, squeeze(block)) {
			t.Errorf("%s has a snippet that is not in this example:\n%s", page, block)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
