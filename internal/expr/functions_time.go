package expr

import (
	"fmt"
	"strings"
	"time"

	"github.com/firn/firn/dialect"
)

// timeFunctions is dates and timestamps. None may depend on the session, as a
// backfill runs with the caller's settings and a task with the account's: weeks
// start on Monday, and an instant has no calendar until a zone is named.
func timeFunctions() []*operator {
	ltz := dialect.TimestampLTZ.Type()
	precision := []class{wholeConstant}
	return []*operator{
		{name: "DATE_TRUNC", params: []class{unit, wallClock}, result: typeOfArgument(1), strict: true, print: printTruncation, copies: 2},
		{name: "TIME_SLICE", params: []class{wallClock, wholeConstant, unit, textConstant}, optional: 1, prepare: checkSlice, result: firstType, strict: true},
		{name: "LAST_DAY", params: []class{wallClock, unit}, optional: 1, prepare: checkLastDay, result: returns(date), strict: true},
		{name: "DATEADD", synonyms: []string{"TIMEADD", "TIMESTAMPADD"}, params: []class{unit, number, moment}, prepare: checkShift, result: shiftedType, strict: true, mayFail: shiftsByColumn},
		{name: "DATEDIFF", synonyms: []string{"TIMEDIFF", "TIMESTAMPDIFF"}, params: []class{unit, moment, moment}, prepare: checkDifference, expand: countWeeks, result: differenceType, strict: true},
		{name: "CONVERT_TIMEZONE", params: []class{text, anything, anything}, optional: 1, prepare: checkConversion, result: convertedType, strict: true, mayFail: zoneFromColumn},
		{name: "DATE_FROM_PARTS", synonyms: []string{"DATEFROMPARTS"}, params: []class{number, number, number}, result: returns(date), strict: true, traits: Fallible},

		{name: "DATE_PART", params: []class{field, orTime(moment)}, prepare: checkField, expand: extractField, result: returns(CountType), strict: true},
		dateField("YEAR", 4), dateField("QUARTER", 2), dateField("MONTH", 2), dateField("DAY", 2, "DAYOFMONTH"),
		timeField("HOUR"), timeField("MINUTE"), timeField("SECOND"),
		dateField("DAYOFYEAR", 4), dateField("DAYOFWEEKISO", 2),
		dateField("WEEKISO", 2, "WEEK", "WEEKOFYEAR"), dateField("YEAROFWEEKISO", 4, "YEAROFWEEK"),
		{name: "DAYOFWEEK", params: []class{wallClock}, expand: func(args []*Expr) (*Expr, error) {
			var c composer // Snowflake's default numbering: Sunday is 0
			return c.result(c.call("MOD", c.call("DAYOFWEEKISO", args[0]), Int(7)))
		}},
		{name: "DAYNAME", params: []class{wallClock}, result: returns(varchar), strict: true},
		{name: "MONTHNAME", params: []class{wallClock}, result: returns(varchar), strict: true},

		{name: "CURRENT_TIMESTAMP", synonyms: []string{"LOCALTIMESTAMP", "GETDATE", "SYSTIMESTAMP"}, params: precision, optional: 1, result: returns(ltz), traits: Clock},
		{name: "CURRENT_DATE", result: returns(date), traits: Clock},
		{name: "SYSDATE", result: returns(ntz), traits: Clock},
	}
}

func typeOfArgument(i int) func([]*Expr) dialect.Type {
	return func(args []*Expr) dialect.Type { return args[i].Type }
}

func dateField(name string, digits int, synonyms ...string) *operator {
	return &operator{name: name, synonyms: synonyms, params: []class{wallClock}, result: returns(dialect.Decimal(digits, 0)), strict: true}
}

func timeField(name string) *operator {
	op := dateField(name, 2)
	op.params = []class{orTime(wallClock)}
	return op
}

// orTime takes a TIME too.
func orTime(other class) class {
	return func(function string, arg *Expr) (*Expr, error) {
		if arg.Type.Kind == dialect.Time {
			return arg, nil
		}
		return other(function, arg)
	}
}

// moment takes a date or a timestamp.
func moment(function string, arg *Expr) (*Expr, error) {
	switch {
	case IsTemporal(arg.Type):
		return arg, nil
	case arg.op == stringOp:
		return Cast(arg, ntz)
	case arg.Type.Kind == dialect.Time:
		return nil, errArgument(function, "a date or timestamp", arg, "use its HOUR, MINUTE and SECOND, or RAW_SQL")
	}
	return nil, errArgument(function, "a date or timestamp", arg, "cast it, as in x::TIMESTAMP_NTZ")
}

// wallClock takes a moment whose calendar fields are the same in every session.
func wallClock(function string, arg *Expr) (*Expr, error) {
	arg, err := moment(function, arg)
	if err == nil && !hasOwnCalendar(arg) {
		return nil, errSessionZone(function + " of " + brief(arg))
	}
	return arg, err
}

// hasOwnCalendar reports whether the day and hour of e are settled. A stored
// TIMESTAMP_TZ does not count: two that are equal may fall on different days,
// and grouping keeps either. The clock is let through, as only a dynamic table
// may read it, and then in one place.
func hasOwnCalendar(e *Expr) bool {
	switch {
	case !isZoned(e.Type), e.Has(Clock):
		return true
	case e.op.name == "DATE_TRUNC", e.op.name == "DATEADD":
		return hasOwnCalendar(e.Args[len(e.Args)-1])
	}
	return e.op.name == "CONVERT_TIMEZONE"
}

func printTruncation(p printer, e *Expr) string {
	if partOf(e.Args[0]).name != "WEEK" || p.asDefined {
		return printCall(p, e)
	}
	// DATE_TRUNC('WEEK') follows the session's WEEK_START.
	return fmt.Sprintf("DATEADD('DAY', 1 - DAYOFWEEKISO(%s), DATE_TRUNC('DAY', %[1]s))", p.print(e.Args[1]))
}

func checkSlice(args []*Expr) ([]*Expr, error) {
	length, _ := args[1].IntValue()
	switch part := partOf(args[2]); {
	case isZoned(args[0].Type):
		return nil, errArgument("TIME_SLICE", "a DATE or TIMESTAMP_NTZ", args[0], "cast it to TIMESTAMP_NTZ")
	case length < 1:
		return nil, refuse("TIME_SLICE takes a length of 1 or more, not "+brief(args[1]), "")
	case part.name == "WEEK":
		return nil, refuse("TIME_SLICE by weeks depends on the session's WEEK_START", "use DATE_TRUNC('WEEK', x), or slices of 7 days")
	case part.longest < time.Second, part.longest < day && isDate(args[0]):
		return nil, refuse(fmt.Sprintf("TIME_SLICE cannot cut a %s by %s", args[0].Type, part.name), "use a longer unit")
	case len(args) == 3 || strings.EqualFold(args[3].text, "START"):
		return args[:3], nil
	case strings.EqualFold(args[3].text, "END"):
		return append(args[:3], String("END")), nil
	}
	return nil, refuse("TIME_SLICE takes 'START' or 'END', not "+brief(args[3]), "")
}

func checkLastDay(args []*Expr) ([]*Expr, error) {
	if len(args) == 2 && partOf(args[1]).longest <= 7*day {
		return nil, refuse("LAST_DAY takes MONTH, QUARTER or YEAR here, as weeks depend on the session", "use DATEADD('DAY', 6, DATE_TRUNC('WEEK', x))")
	}
	return args, nil
}

func checkShift(args []*Expr) ([]*Expr, error) {
	// Hours are the same length everywhere. Days are not, where the clocks change.
	if partOf(args[0]).longest >= day && !hasOwnCalendar(args[2]) {
		return nil, errSessionZone("adding calendar units to " + brief(args[2]))
	}
	return args, nil
}

func shiftsByColumn(e *Expr) bool { return e.Args[1].Has(Columns) }

func shiftedType(args []*Expr) dialect.Type {
	if isDate(args[2]) && partOf(args[0]).longest < day {
		return ntz
	}
	return args[2].Type.Kind.Type()
}

func checkDifference(args []*Expr) ([]*Expr, error) {
	from, to := args[1], args[2]
	if from.Has(Clock) || to.Has(Clock) {
		return args, nil
	}
	// DATEDIFF counts boundaries, and zones disagree on where hours begin.
	settled := partOf(args[0]).longest < time.Hour || hasOwnCalendar(from) && hasOwnCalendar(to)
	if !settled || isZoned(from.Type) != isZoned(to.Type) {
		return nil, errSessionZone("DATEDIFF of " + brief(from) + " and " + brief(to))
	}
	return args, nil
}

func countWeeks(args []*Expr) (*Expr, error) {
	if partOf(args[0]).name != "WEEK" {
		return nil, nil
	}
	var c composer
	days := c.call("DATEDIFF", String("DAY"), c.call("DATE_TRUNC", args[0], args[1]), c.call("DATE_TRUNC", args[0], args[2]))
	return c.result(c.keep(Cast(c.call("/", days, Int(7)), days.Type)))
}

func differenceType(args []*Expr) dialect.Type {
	switch longest := partOf(args[0]).longest; {
	case longest >= time.Hour:
		return dialect.Decimal(9, 0)
	case longest >= time.Millisecond:
		return CountType
	}
	return dialect.Number.Type()
}

func checkConversion(args []*Expr) ([]*Expr, error) {
	last := len(args) - 1
	var c composer
	args[last] = c.keep(moment("CONVERT_TIMEZONE", args[last]))
	switch zoned := isZoned(args[last].Type); {
	case c.err != nil:
	case last == 1 && !zoned:
		c.err = refuse("CONVERT_TIMEZONE reads "+brief(args[1])+" in the session's time zone", "name the zone it is in: CONVERT_TIMEZONE('UTC', zone, x)")
	case last == 2 && zoned:
		c.err = refuse(brief(args[2])+" has a zone already", "name only the zone wanted: CONVERT_TIMEZONE(zone, x)")
	case last == 2:
		args[1] = c.keep(text("CONVERT_TIMEZONE", args[1]))
	}
	return args, c.err
}

func convertedType(args []*Expr) dialect.Type {
	if len(args) == 2 {
		return dialect.TimestampTZ.Type()
	}
	return ntz
}

func zoneFromColumn(e *Expr) bool {
	return e.Args[0].Has(Columns) || len(e.Args) == 3 && e.Args[1].Has(Columns)
}

func checkField(args []*Expr) ([]*Expr, error) {
	if part := partOf(args[0]); part.field == "" && part.longest > time.Nanosecond {
		return nil, refuse("DATE_PART cannot extract "+part.name, "divide the NANOSECOND part")
	}
	return args, nil
}

func extractField(args []*Expr) (*Expr, error) {
	if function := partOf(args[0]).field; function != "" {
		return Call(function, args[1])
	}
	_, err := moment("DATE_PART", args[1])
	return nil, err
}
