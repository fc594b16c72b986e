package firn_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/firn/firn/pipeline"
)

// text returns the files that the patterns match, one after another.
func text(t *testing.T, patterns ...string) string {
	t.Helper()
	var all strings.Builder
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			all.Write(content)
		}
	}
	return strings.ReplaceAll(all.String(), "\r\n", "\n")
}

func blocks(t *testing.T, page, language string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(text(t, page), -1) {
		found = append(found, match[1])
	}
	if len(found) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return found
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

func TestTheReadmesSnippetsAreThoseOfTestedFiles(t *testing.T) {
	for language, source := range map[string]string{
		"go":  text(t, "example_test.go", "pipeline/example_test.go"),
		"sql": text(t, "pipeline/testdata/golden/daily_revenue.*.sql"),
	} {
		for _, block := range blocks(t, "README.md", language) {
			rest, found := squeeze(source), false
			for piece := range strings.SplitSeq(block, "…") {
				if _, rest, found = strings.Cut(rest, squeeze(piece)); !found {
					t.Fatalf("the README has drifted at:\n%s", piece)
				}
			}
		}
	}
}

func TestTheManualsDefinitionCompilesToTheGoldenScript(t *testing.T) {
	definition, err := pipeline.ParseDefinition([]byte(blocks(t, "docs/definitions.md", "json")[0]))
	if err != nil {
		t.Fatal(err)
	}
	bundle, err := definition.Pipeline.Compile(definition.Strategy)
	if err != nil {
		t.Fatal(err)
	}
	if got := bundle.SQL(); got != text(t, "pipeline/testdata/golden/daily_revenue.stream.sql") {
		t.Errorf("it compiles to:\n%s", got)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	link, notInAnchor := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile("[^\\w#\n -]")
	for _, page := range append(pages, "README.md") {
		for _, match := range link.FindAllStringSubmatch(text(t, page), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" {
				anchors := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(text(t, target)), ""), " ", "-")
				if !strings.Contains(anchors, "#-"+anchor+"\n") {
					t.Errorf("%s: %s has no heading %s", page, target, anchor)
				}
			}
		}
	}
}
