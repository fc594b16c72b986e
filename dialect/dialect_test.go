package dialect_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/syntax"
)

func TestNamesFoldAndQuoteAsInSnowflake(t *testing.T) {
	for text, want := range map[string]string{
		" Raw_Orders$1 ":     "raw_orders$1",
		`"RAW_ORDERS"`:       "raw_orders",
		`"raw_orders"`:       `"raw_orders"`,
		"order":              `"ORDER"`,
		`"1ST"`:              `"1ST"`,
		`"a ""b"".c"`:        `"a ""b"".c"`,
		`"ÅR"`:               `"ÅR"`,
		`Sales."mart".Daily`: `sales."mart".daily`,
		"sales..daily":       "sales.public.daily",
	} {
		name, err := dialect.ParseName(text)
		if err != nil || name.String() != want {
			t.Errorf("%s reads as %s, %v; want %s", text, name, err, want)
		}
	}
}

func TestBadNamesSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "a name is missing",
		`""`:                     "a name is missing",
		"a.":                     "a name is missing",
		"a.b.c.d":                "more parts",
		"daily-revenue":          "unexpected '-'",
		"t; DROP TABLE t":        "unexpected ';'",
		"år":                     "unexpected 'å'",
		`"open`:                  "closing double quote",
		"\"two\nlines\"":         "line break",
		"\"\xff\"":               "UTF-8",
		strings.Repeat("a", 256): "256 characters",
	} {
		if _, err := dialect.ParseName(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
	if _, err := dialect.ParseIdent("a.b"); err == nil {
		t.Error("an identifier took a qualifier")
	}
}

func TestDerivedNamesAreDistinctStableAndWithinTheLimit(t *testing.T) {
	derive := func(last string) string {
		return dialect.Exact(strings.Repeat("Å", dialect.MaxIdentLength-1) + last).Derive("_state").Stored()
	}
	a, b := derive("A"), derive("B")
	if a == b || utf8.RuneCountInString(a) != dialect.MaxIdentLength {
		t.Errorf("the names are\n%s\n%s", a, b)
	}
	if want := strings.Repeat("Å", 232) + "_D82FBC7807D1E7E0_STATE"; a != want {
		t.Errorf("got %s, want %s", a, want)
	}
}

func TestTypesAreReadByAnyName(t *testing.T) {
	for text, want := range map[string]string{
		"int":                               "NUMBER(38,0)",
		"Decimal ( 12 , 2 )":                "NUMBER(12,2)",
		"NUMERIC(5)":                        "NUMBER(5,0)",
		"double  precision":                 "FLOAT",
		"CHAR":                              "VARCHAR(1)",
		"VARCHAR(16777216)":                 "VARCHAR",
		"timestamp(9)":                      "TIMESTAMP_NTZ",
		"TIMESTAMP(3) WITH LOCAL TIME ZONE": "TIMESTAMP_LTZ(3)",
	} {
		if got, err := dialect.ParseType(text); err != nil || got.String() != want {
			t.Errorf("%s reads as %s, %v; want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"MONEY":       "none of NUMBER",
		"NUMBER(39)":  "from 1 to 38",
		"NUMBER(2,3)": "from 0 to 2",
		"NUMBER(2":    "parenthesis",
		"NUMBER(x)":   "not a whole number",
		"DATE(1)":     "at most 0",
		"VARCHAR(0)":  "at least 1",
		"TIME(10)":    "from 0 to 9",
	} {
		if _, err := dialect.ParseType(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func TestADeclaredTypeHoldsOnlyWhatItCannotRound(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"NUMBER(12,2)", "NUMBER(10,2)"}:   true,
		{"NUMBER(12,2)", "NUMBER(13,2)"}:   false,
		{"NUMBER(12,2)", "NUMBER(12,3)"}:   false,
		{"NUMBER(12,2)", "FLOAT"}:          false,
		{"VARCHAR", "VARCHAR(8)"}:          true,
		{"VARCHAR(8)", "VARCHAR"}:          false,
		{"TIMESTAMP_NTZ", "DATETIME(3)"}:   true,
		{"DATETIME(3)", "TIMESTAMP_NTZ"}:   false,
		{"TIMESTAMP_NTZ", "TIMESTAMP_LTZ"}: false,
	} {
		declared, _ := dialect.ParseType(pair[0])
		actual, _ := dialect.ParseType(pair[1])
		if declared.Holds(actual) != want {
			t.Errorf("that %s holds %s is %t", declared, actual, !want)
		}
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{"", `it's "x"; $$ in C:\`, `\'`, "a\r\n\t\x00\x7f\u0085b", "-- /*", "雪"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip()
		}
		tree, err := syntax.ParseExpr(dialect.Quote(text))
		if literal, ok := tree.(*syntax.Literal); !ok || literal.Value != text {
			t.Errorf("the literal %s reads as %v, %v", dialect.Quote(text), tree, err)
		}
		if text == "" || len(text) > dialect.MaxIdentLength || strings.ContainsFunc(text, unicode.IsControl) {
			return
		}
		if id, err := dialect.ParseIdent(dialect.Exact(text).String()); id.Stored() != text {
			t.Errorf("the name %s reads as %s, %v", dialect.Exact(text), id, err)
		}
	})
}
