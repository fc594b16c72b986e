package translate

import (
	"slices"
	"strconv"
	"strings"
)

// varyingMark stands on both sides of a number from [Varying]. No other SQL has it: see [quote].
const varyingMark = "\x00"

// Varying writes a BIGINT that differs from one run of a statement to the next,
// such as the time. Before DuckDB sees the SQL, [Parameters] or [Inline] must.
func Varying(n int64) string {
	return "(" + varyingMark + strconv.FormatInt(n, 10) + varyingMark + "::BIGINT)"
}

// Inline leaves the varying numbers of sql in its text.
func Inline(sql string) string { return strings.ReplaceAll(sql, varyingMark, "") }

// Parameters takes the varying numbers out of sql, so that its text repeats and
// need be parsed only once. Equal numbers share a placeholder, as DuckDB finds a
// GROUP BY key by its spelling.
func Parameters(sql string) (text string, values []any) {
	pieces := strings.Split(sql, varyingMark)
	for i := 1; i < len(pieces); i += 2 {
		n, _ := strconv.ParseInt(pieces[i], 10, 64) // Varying wrote it
		if !slices.Contains(values, any(n)) {
			values = append(values, n)
		}
		pieces[i] = "$" + itoa(slices.Index(values, any(n))+1)
	}
	return strings.Join(pieces, ""), values
}
