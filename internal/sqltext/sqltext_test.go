package sqltext_test

import (
	"strings"
	"testing"

	"github.com/firn/firn/internal/sqltext"
)

func TestIndentLeavesQuotedTextAlone(t *testing.T) {
	// Each ~ is an indent that the result has and the input lacks.
	for _, marked := range []string{
		"~a\n\n~b\n",
		"~'one\ntwo'\n~c",
		"~'it\\'s\n' || 'a''\n'\n~c",
		"~$$one\n'$$\n~a$$b\n~c",
		"~\"one\ntwo\"\n~c",
		"~a -- it's\n~b // it's\n~c /* it's */\n~d",
		"~'never closed\nb",
	} {
		if got, want := sqltext.Indent(strings.ReplaceAll(marked, "~", "")), strings.ReplaceAll(marked, "~", "  "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAClauseBreaksOnlyWhenItIsLong(t *testing.T) {
	long := strings.Repeat("x", 80)
	for got, want := range map[string]string{
		sqltext.List("SELECT", nil):                     "",
		sqltext.List("SELECT", []string{"a", "b"}):      "SELECT a, b",
		sqltext.List("SELECT", []string{"a", long}):     "SELECT\n  a,\n  " + long,
		sqltext.Tuple([]string{"a", long}):              "(\n  a,\n  " + long + "\n)",
		sqltext.Chain("ON", "AND", []string{"a", long}): "ON a\n  AND " + long,
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
