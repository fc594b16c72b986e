package syntax_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/syntax"
)

func TestPositionsSurviveAnyLineEnding(t *testing.T) {
	tokens, err := syntax.Scan("\ufeffa\u00a0'é' b\r\n-- c\r/* d\n*/ e // f\n$$g\n$$;")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, token := range tokens {
		got = append(got, fmt.Sprintf("%d:%d %s", token.Pos.Line, token.Pos.Column, token.Value))
	}
	want := []string{"1:1 A", "1:3 é", "1:7 B", "2:1 -- c", "3:1 /* d\n*/", "4:4 E", "4:6 // f", "5:1 g\n", "6:3 ;"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEscapes(t *testing.T) {
	for text, want := range map[string]string{
		`'it''s \'x\' \\'`:      `it's 'x' \`,
		`'\b\f\n\r\t\0\z\é'`:    "\b\f\n\r\t\x00zé",
		`'\041\x21\u26c4\xe9'`:  "!!⛄é",
		`'\uD83D\uDE00'`:        "😀",
		`$$a\n'; -- b$$`:        `a\n'; -- b`,
		`'/* not a comment */'`: "/* not a comment */",
	} {
		tokens, err := syntax.Scan(text)
		if err != nil || len(tokens) != 1 || tokens[0].Value != want {
			t.Errorf("%s: got %+v, %v; want %q", text, tokens, err, want)
		}
	}
}

func TestWhatDialectWritesReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("aZ_0$'\"\\;-/* xué")), 1, 12, -1).Draw(t, "text")
		column := dialect.Exact(text)
		x, err := syntax.ParseExpr(column.String() + " = " + dialect.Quote(text))
		if err != nil {
			t.Fatal(err)
		}
		if got, want := dump(x), fmt.Sprintf("(%s = %q)", column, text); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
