package ddl_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/firn/firn/internal/ddl"
	"github.com/firn/firn/internal/ddl/ddltest"
	"github.com/firn/firn/internal/fault"
)

func TestStatementKeepsTextAndDropsWhatEndsIt(t *testing.T) {
	for sql, want := range map[string]string{
		" CALL p();\r\n":                       "CALL p()",
		"CALL p() -- it's done; really":        "CALL p()",
		"CALL p(); /* ( */ ; // '":             "CALL p()",
		"-- why\nCALL p()":                     "-- why\nCALL p()",
		`SELECT 'a;b$$c', 'it''s', '\';', ";"`: `SELECT 'a;b$$c', 'it''s', '\';', ";"`,
		"SELECT $$;')$$, a$$b, é":              "SELECT $$;')$$, a$$b, é",
		"begin CALL p(); end;":                 "EXECUTE IMMEDIATE $$\nbegin CALL p(); end\n$$",
		"BEGIN CALL p('$$'); END":              "EXECUTE IMMEDIATE 'BEGIN CALL p(''$$''); END'",
	} {
		var faults fault.List
		got := ddl.Statement(&faults, "Body", sql)
		ddltest.Equal(t, want, got, faults.Err())
	}
}

func TestSQLThatWouldBreakItsStatementIsRefused(t *testing.T) {
	for sql, want := range map[string]string{
		"":                        "no SQL",
		" ; -- nothing":           "no SQL",
		"CALL p(); CALL q()":      "more than one statement",
		"BEGIN; CALL p(); COMMIT": "more than one statement",
		`SELECT 'a\'`:             "string literal in it is never closed",
		`SELECT "a`:               "quoted name",
		"SELECT $$a":              "$$ literal",
		"SELECT 1 /*/":            "comment",
		"a) OR (b":                "parentheses",
		"f(a":                     "parentheses",
	} {
		var faults fault.List
		ddl.Statement(&faults, "Body", sql)
		ddltest.Faults(t, faults.Err(), want)
	}
	var faults fault.List
	ddl.Fragment(&faults, "When", "BEGIN a; END")
	ddltest.Faults(t, faults.Err(), "When: a semicolon")
}

func TestParseSpan(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1 minute, 30 seconds": 90 * time.Second,
		"5 MINUTE":             5 * time.Minute,
		"5 m":                  5 * time.Minute,
		"2 days, 1 hour":       49 * time.Hour,
		"DOWNSTREAM":           0,
		"":                     0,
		"-1 hours":             0,
		"3 weeks":              0,
		"9999999999999 days":   0,
	} {
		if got, ok := ddl.ParseSpan(text); got != want || ok != (want != 0) {
			t.Errorf("%q gives %v, %t; want %v", text, got, ok, want)
		}
	}
}

func TestSpanReadsBack(t *testing.T) {
	units := rapid.SampledFrom([]time.Duration{time.Second, time.Minute, time.Hour, ddl.Day})
	rapid.Check(t, func(t *rapid.T) {
		want := time.Duration(rapid.IntRange(1, 5000).Draw(t, "count")) * units.Draw(t, "unit")
		text := ddl.Span(want, units.Draw(t, "largest"))
		if got, _ := ddl.ParseSpan(text); got != want {
			t.Fatalf("%v is spelled %q, which reads as %v", want, text, got)
		}
	})
}
