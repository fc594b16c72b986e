package ddl

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/firn/firn/internal/fault"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// Forever is the upper end of a [Range] that has none.
const Forever time.Duration = math.MaxInt64

var units = []struct {
	length time.Duration
	name   string
}{{Day, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}, {time.Millisecond, "millisecond"}}

// Span spells d, as in "90 seconds", in the largest unit up to largest that
// divides it.
func Span(d, largest time.Duration) string {
	for _, u := range units {
		switch {
		case u.length > largest || d%u.length != 0:
		case d == u.length:
			return "1 " + u.name
		default:
			return fmt.Sprintf("%d %ss", d/u.length, u.name)
		}
	}
	return d.String()
}

// ParseSpan reads a span as SHOW prints it: "5 MINUTE", "5 m" or
// "1 minute, 30 seconds".
func ParseSpan(text string) (d time.Duration, ok bool) {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(text, ",", " ")))
	if len(words) == 0 || len(words)%2 != 0 {
		return 0, false
	}
	for ; len(words) > 0; words = words[2:] {
		n, err := strconv.ParseInt(words[0], 10, 64)
		unit := unitNamed(words[1])
		if err != nil || unit == 0 || n < 0 || time.Duration(n) > (Forever-d)/unit {
			return 0, false
		}
		d += time.Duration(n) * unit
	}
	return d, true
}

func unitNamed(word string) time.Duration {
	for _, u := range units {
		if word == u.name || word == u.name+"s" || word == u.name[:1] {
			return u.length
		}
	}
	return 0
}

// Range is the durations that a setting takes: multiples of Step from Min to Max.
type Range struct{ Min, Max, Step time.Duration }

// Check records a fault if d is set and is not in the range.
func (r Range) Check(faults *fault.List, field string, d time.Duration) {
	switch {
	case d == 0:
	case d < r.Min:
		faults.Add(field, d.String(), "it is below Snowflake's minimum", "use "+Span(r.Min, Day)+" or more")
	case d > r.Max:
		faults.Add(field, d.String(), "it is above Snowflake's maximum", "use "+Span(r.Max, Day)+" or less")
	case d%r.Step != 0:
		faults.Add(field, d.String(), "it is not a multiple of "+Span(r.Step, Day), "use "+d.Truncate(r.Step).String())
	}
}
