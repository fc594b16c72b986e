package translate

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Error is a failure as Snowflake would number it.
type Error struct {
	Code     int
	SQLState string
	Message  string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%06d (%s): %s", e.Code, e.SQLState, e.Message)
}

// code is a kind of [Error].
type code struct {
	number int
	state  string
}

var (
	notImplemented    = code{2, "0A000"}
	badIdentifier     = code{904, "42000"}
	tooFewArguments   = code{938, "22023"}
	tooManyArguments  = code{939, "22023"}
	badGrouping       = code{979, "42601"}
	badStatement      = code{1003, "42000"}
	badConversion     = code{1007, "22023"}
	badArgument       = code{1044, "42P13"}
	badValuesClause   = code{2014, "22000"}
	wrongColumnCount  = code{2020, "21S01"}
	wrongColumnType   = code{2023, "22000"}
	ambiguousName     = code{2028, "42601"}
	unknownFunction   = code{2140, "42601"}
	tooManyRows       = code{90150, "22000"}
	badValue          = code{100000, "22000"} // Snowflake has many numbers for these
	badTimestamp      = code{100035, "22007"}
	badBoolean        = code{100037, "22018"}
	badNumber         = code{100038, "22018"}
	badDate           = code{100040, "22007"}
	badFloatOperation = code{100044, "22P01"}
	outOfRange        = code{100046, "22003"}
	badPattern        = code{100048, "2201B"}
	divisionByZero    = code{100051, "22012"}
	badJSON           = code{100069, "22P02"}
	badVariantCast    = code{100071, "22000"}
	textTooLong       = code{100078, "22000"}
	duplicateMatch    = code{100090, "42P18"}
	badZone           = code{100094, "22000"}
	duplicateKey      = code{100103, "22000"}
	badTime           = code{100108, "22007"}
	badBinary         = code{100115, "22000"}
)

func (c code) errorf(format string, args ...any) *Error {
	return &Error{Code: c.number, SQLState: c.state, Message: fmt.Sprintf(format, args...)}
}

// An error of a Go function crosses DuckDB as text, in the form of [Error.Error].
var crossedError = regexp.MustCompile(`(?s)API error: (\d{6}) \((\w{5})\): (.*)`)

// duckErrors recognises DuckDB's own failures by how their text starts.
var duckErrors = []struct {
	pattern *regexp.Regexp
	code    code
	message string
}{
	{regexp.MustCompile(`^[\w ]+: Division by zero`), divisionByZero, "Division by zero"},
	{regexp.MustCompile(`^[\w ]+: MERGE INTO command cannot affect`), duplicateMatch, "Duplicate row detected during DML action"},
	{regexp.MustCompile(`^[\w ]+: More than one row returned by a subquery`), tooManyRows, "Single-row subquery returns more than one row."},
	{regexp.MustCompile(`^(?:Out of Range|Conversion) Error: (.*(?:DECIMAL|INT\d+).*)`), outOfRange, "Number out of representable range: $1"},
	{regexp.MustCompile(`^(?:Out of Range|Conversion|Invalid Input|Syntax) Error: (.*)`), badValue, "Invalid value: $1"},
}

// Classify returns an [*Error] for a failure of translated SQL in DuckDB that
// Snowflake has a number for. Any other error is returned unchanged.
func Classify(err error) error {
	var known *Error
	if err == nil || errors.As(err, &known) {
		return err
	}
	text, _, _ := strings.Cut(err.Error(), "\n\nLINE ")
	if m := crossedError.FindStringSubmatch(text); m != nil {
		return &Error{Code: atoi(m[1]), SQLState: m[2], Message: m[3]}
	}
	for _, e := range duckErrors {
		if at := e.pattern.FindStringSubmatchIndex(text); at != nil {
			return e.code.errorf("%s", e.pattern.ExpandString(nil, e.message, text, at))
		}
	}
	return err
}

// atoi reads digits that this package wrote or has already matched.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func itoa(n int) string { return strconv.Itoa(n) }
