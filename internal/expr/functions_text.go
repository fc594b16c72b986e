package expr

import (
	"slices"

	"github.com/firn/firn/dialect"
)

func textFunctions() []*operator {
	position := dialect.Decimal(9, 0)
	one, two := []class{text}, []class{text, text}
	table := []*operator{
		{name: "||", params: two, precedence: concatLevel, print: printInfix},
		{name: "CONCAT", params: one, variadic: true, expand: expandConcat},
		{name: "CONCAT_WS", params: two, variadic: true},
		{name: "UPPER", params: one},
		{name: "LOWER", params: one},
		{name: "INITCAP", params: one},
		{name: "REVERSE", params: one},
		{name: "TRIM", params: two, optional: 1},
		{name: "LTRIM", params: two, optional: 1},
		{name: "RTRIM", params: two, optional: 1},
		{name: "SUBSTR", synonyms: []string{"SUBSTRING"}, params: []class{text, number, number}, optional: 1},
		{name: "LEFT", params: []class{text, number}},
		{name: "RIGHT", params: []class{text, number}},
		{name: "LPAD", params: []class{text, number, text}, optional: 1, traits: Fallible},
		{name: "RPAD", params: []class{text, number, text}, optional: 1, traits: Fallible},
		{name: "REPLACE", params: []class{text, text, text}, optional: 1},
		{name: "SPLIT_PART", params: []class{text, text, number}},
		{name: "MD5", synonyms: []string{"MD5_HEX"}, params: one},
		{name: "REGEXP_SUBSTR", params: []class{text, text, number, number, text, number}, optional: 4, mayFail: matchesByColumn},
		{name: "REGEXP_REPLACE", params: []class{text, text, text, number, number, text}, optional: 4, mayFail: matchesByColumn},
		{name: "UUID_STRING", traits: Random},

		{name: "LENGTH", synonyms: []string{"LEN"}, params: one, result: returns(CountType)},
		{name: "POSITION", synonyms: []string{"CHARINDEX"}, params: []class{text, text, number}, optional: 1, result: returns(position)},
		{name: "CONTAINS", params: two, result: returns(boolean)},
		{name: "STARTSWITH", params: two, result: returns(boolean)},
		{name: "ENDSWITH", params: two, result: returns(boolean)},
		{name: "REGEXP_LIKE", synonyms: []string{"RLIKE"}, params: []class{text, text, text}, optional: 1, result: returns(boolean), mayFail: matchesByColumn},
	}
	for _, op := range table {
		op.strict = true
		if op.result == nil {
			// A computed length would only be a way to fail: Snowflake stores no padding.
			op.result = returns(varchar)
		}
	}
	return table
}

func expandConcat(args []*Expr) (*Expr, error) {
	var c composer
	joined := args[0]
	for _, arg := range args[1:] {
		joined = c.call("||", joined, arg)
	}
	return c.result(joined)
}

// matchesByColumn reports whether a pattern or its options vary. Constant ones fail always or never.
func matchesByColumn(e *Expr) bool {
	return slices.ContainsFunc(e.Args[1:], func(arg *Expr) bool { return arg.Has(Columns | Aggregates) })
}
