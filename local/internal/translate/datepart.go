package translate

import (
	"fmt"
	"strings"

	"github.com/firn/firn/dialect"
)

// part is a date or time part. One that is also a unit of time has a length.
type part struct {
	name                 string
	months, days, micros int64
	digits               int    // of its value
	read                 string // DuckDB's function for it, if that agrees with Snowflake's
}

var (
	year   = &part{name: "year", months: 12, digits: 4, read: "year"}
	month  = &part{name: "month", months: 1, digits: 2, read: "month"}
	week   = &part{name: "week", days: 7, digits: 2}
	day    = &part{name: "day", days: 1, digits: 2, read: "day"}
	hour   = &part{name: "hour", micros: 3_600_000_000, digits: 2, read: "hour"}
	minute = &part{name: "minute", micros: 60_000_000, digits: 2, read: "minute"}
	second = &part{name: "second", micros: 1_000_000, digits: 2, read: "second"}

	millisecond = &part{name: "millisecond", micros: 1000}
	microsecond = &part{name: "microsecond", micros: 1}
	nanosecond  = &part{name: "nanosecond", digits: 9}
)

var parts = indexParts(map[string]*part{
	"y yy yyy yyyy yr years yrs":                            year,
	"mm mon mons months":                                    month,
	"w wk weeks weekofyear woy wy":                          week,
	"d dd days dayofmonth":                                  day,
	"h hh hr hours hrs":                                     hour,
	"m mi min minutes mins":                                 minute,
	"s sec seconds secs":                                    second,
	"ms msec milliseconds":                                  millisecond,
	"us usec microseconds":                                  microsecond,
	"ns nsec nanosec nsecond nanoseconds nanosecs nseconds": nanosecond,

	"q qtr qtrs quarters":                      {name: "quarter", months: 3, digits: 2, read: "quarter"},
	"weekday dow dw":                           {name: "dayofweek", digits: 2},
	"dayofweek_iso weekday_iso dow_iso dw_iso": {name: "dayofweekiso", digits: 2, read: "isodow"},
	"yearday doy dy":                           {name: "dayofyear", digits: 4, read: "dayofyear"},
	"week_iso weekofyeariso weekofyear_iso":    {name: "weekiso", digits: 2, read: "week"},
	"yearofweek":                               {name: "yearofweek", digits: 4},
	"yearofweekiso":                            {name: "yearofweekiso", digits: 4, read: "isoyear"},
	"epoch epoch_seconds":                      {name: "epoch_second", digits: 18},
	"epoch_milliseconds":                       {name: "epoch_millisecond", digits: 18},
	"epoch_microseconds":                       {name: "epoch_microsecond", digits: 18},
	"epoch_nanoseconds":                        {name: "epoch_nanosecond", digits: 38},
	"tzh":                                      {name: "timezone_hour", digits: 9},
	"tzm":                                      {name: "timezone_minute", digits: 9},
})

func indexParts(synonyms map[string]*part) map[string]*part {
	index := map[string]*part{}
	for names, p := range synonyms {
		for name := range strings.FieldsSeq(names + " " + p.name) {
			index[name] = p
		}
	}
	return index
}

// partFunctions are YEAR(x) and its kin.
func partFunctions() map[string]function {
	table := map[string]function{}
	for name := range strings.FieldsSeq("YEAR QUARTER MONTH WEEK WEEKOFYEAR WEEKISO DAY DAYOFMONTH DAYOFWEEK DAYOFWEEKISO " +
		"DAYOFYEAR YEAROFWEEK YEAROFWEEKISO HOUR MINUTE SECOND") {
		table[name] = scalar(1, 1, func(c *call) value { return c.extract(parts[strings.ToLower(name)], c.args[0]) })
	}
	return table
}

func (t *translator) partNamed(name string) *part {
	p, known := parts[strings.ToLower(name)]
	if !known {
		t.fail(badArgument, "['%s'] is not a valid date/time component", name)
		return day
	}
	return p
}

// part returns the part that argument i names.
func (c *call) part(i int) *part { return c.partNamed(c.word(i)) }

// isUnit reports whether p is a length of time that values of the kind can move by.
func (t *translator) isUnit(p *part, kind dialect.Kind) bool {
	ok := p.withinDay() || p.months+p.days > 0 && kind != dialect.Time
	if !ok {
		t.fail(badArgument, "['%s'] is not a valid unit for %s", p.name, kind)
	}
	return ok
}

func (p *part) withinDay() bool { return p.micros > 0 || p == nanosecond }

// interval returns count of the unit as a DuckDB INTERVAL.
func (p *part) interval(count string) string {
	switch {
	case p.months > 0:
		return fmt.Sprintf("to_months((%s * %d)::INTEGER)", count, p.months)
	case p.days > 0:
		return fmt.Sprintf("to_days((%s * %d)::INTEGER)", count, p.days)
	}
	return "to_microseconds(" + p.inMicros(count) + ")"
}

func (p *part) inMicros(count string) string {
	if p == nanosecond {
		return "(" + count + "::BIGINT // 1000)"
	}
	return fmt.Sprintf("(%s::BIGINT * %d)", count, p.micros)
}

// daysIntoWeek is 0 on the week's first day.
func (t *translator) daysIntoWeek(wall string) string {
	return fmt.Sprintf("((isodow(%s) + %d) %% 7)", wall, 7-max(t.session.WeekStart, 1))
}

// weekStart returns a DATE.
func (t *translator) weekStart(wall string) string {
	if t.session.WeekStart <= 1 {
		return "date_trunc('week', " + wall + ")::DATE"
	}
	return fmt.Sprintf("(%s::DATE - %s::INTEGER)", wall, t.daysIntoWeek(wall))
}

func (t *translator) extract(p *part, v value) value {
	v = t.temporal(v)
	wall := t.wall(v)
	if v.typ.Kind == dialect.Date {
		wall = v.sql
	}
	if p.digits == 0 || v.typ.Kind == dialect.Time && !p.withinDay() || v.typ.Kind == dialect.Date && p.withinDay() {
		return t.fail(badArgument, "%s has no part '%s'", v.typ.Kind, p.name)
	}
	// A week belongs to the year that holds its fourth day.
	midweek := "(" + t.weekStart(wall) + " + 3)"
	sql := p.read + "(" + wall + ")"
	switch p.name {
	case "week":
		sql = "((dayofyear(" + midweek + ") - 1) // 7 + 1)"
		if t.session.WeeksFromJanuary {
			sql = fmt.Sprintf("((%s - %s) // 7 + 1)", t.weekStart(wall), t.weekStart("date_trunc('year', "+wall+")"))
		}
	case "yearofweek":
		sql = "year(" + midweek + ")"
		if t.session.WeeksFromJanuary {
			sql = "year(" + wall + ")"
		}
	case "dayofweek":
		sql = "(" + t.daysIntoWeek(wall) + " + 1)"
		if t.session.WeekStart == 0 {
			sql = "dayofweek(" + wall + ")"
		}
	case "nanosecond":
		sql = "(microsecond(" + wall + ") % 1000000 * 1000)"
	case "epoch_second", "epoch_millisecond", "epoch_microsecond":
		sql = floorDivide(micros(v), fmt.Sprint(parts[strings.TrimPrefix(p.name, "epoch_")].micros))
	case "epoch_nanosecond":
		return stored(dialect.Number.Type(), "(%s::HUGEINT * 1000)", micros(v))
	case "timezone_hour":
		sql = "(" + t.offset(v) + " // 60)::BIGINT"
	case "timezone_minute":
		sql = "(" + t.offset(v) + " % 60)::BIGINT"
	}
	return integer(p.digits, "%s", sql)
}
