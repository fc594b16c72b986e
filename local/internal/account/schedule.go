package account

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firn/firn/internal/syntax"
	"github.com/firn/firn/local/internal/translate"
)

var errSchedule = errors.New("not a schedule")

// schedule gives the first run after a time, or the zero time if there is none.
type schedule func(after time.Time) time.Time

func parseSchedule(text string) (schedule, error) {
	words := strings.Fields(text)
	if len(words) > 2 && strings.EqualFold(words[0], "USING") && strings.EqualFold(words[1], "CRON") {
		return parseCron(words[2:])
	}
	every, err := parseInterval(text, time.Hour, 10*time.Second, 8*day)
	return func(after time.Time) time.Time { return after.Add(every) }, err
}

func parseCompletion(text string) (time.Duration, error) {
	return parseInterval(text, time.Hour, 10*time.Second, day)
}

var units = []struct {
	name   string
	length time.Duration
}{{"day", day}, {"hour", time.Hour}, {"minute", time.Minute}, {"second", time.Second}}

// parseInterval reads a number and a unit no longer than longestUnit.
func parseInterval(text string, longestUnit, least, most time.Duration) (time.Duration, error) {
	words := strings.Fields(strings.ToLower(text))
	if len(words) != 2 {
		return 0, errSchedule
	}
	n, err := strconv.ParseInt(words[0], 10, 64)
	for _, unit := range units {
		named := slices.Contains([]string{unit.name, unit.name + "s", unit.name[:1]}, words[1])
		if err == nil && named && unit.length <= longestUnit && n > 0 && n <= int64(most/unit.length) {
			if d := time.Duration(n) * unit.length; d >= least {
				return d, nil
			}
		}
	}
	return 0, errSchedule
}

const downstream = "DOWNSTREAM"

// targetLag keeps a lag as its number of seconds, or as DOWNSTREAM.
func targetLag(o syntax.Option) (string, bool) {
	if strings.EqualFold(o.Value, downstream) {
		return downstream, true
	}
	lag, err := parseInterval(o.Value, day, time.Minute, 36500*day)
	return strconv.FormatInt(int64(lag/time.Second), 10), err == nil
}

// spellLag prints a lag as SHOW does, such as "1 minute, 30 seconds".
func spellLag(lag time.Duration) string {
	if lag == 0 {
		return downstream
	}
	var parts []string
	for _, unit := range units {
		if n := int64(lag / unit.length); n == 1 {
			parts = append(parts, "1 "+unit.name)
		} else if n > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", n, unit.name))
		}
		lag %= unit.length
	}
	return strings.Join(parts, ", ")
}

// cron is the five fields of a cron expression, each as a set of bits, in a zone.
type cron struct {
	minutes, hours, days, months, weekdays uint64

	lastDay      bool   // L among the days of the month
	lastWeekdays uint64 // 5L: the month's last Friday
	eitherDay    bool   // both day fields are restricted, so that either may match
	zone         *time.Location
}

var (
	monthNames   = strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")
	weekdayNames = strings.Fields("SUN MON TUE WED THU FRI SAT")
)

func parseCron(fields []string) (schedule, error) {
	if len(fields) != 6 {
		return nil, errSchedule
	}
	c := cron{eitherDay: fields[2][0] != '*' && fields[4][0] != '*'}
	var errs [7]error
	c.minutes, errs[0] = cronField(fields[0], 0, 59, nil)
	c.hours, errs[1] = cronField(fields[1], 0, 23, nil)
	if c.lastDay = strings.EqualFold(fields[2], "L"); !c.lastDay {
		c.days, errs[2] = cronField(fields[2], 1, 31, nil)
	}
	c.months, errs[3] = cronField(fields[3], 1, 12, monthNames)
	switch weekday, last := strings.CutSuffix(strings.ToUpper(fields[4]), "L"); {
	case last && weekday == "":
		c.weekdays = 1 << time.Saturday
	case last:
		c.lastWeekdays, errs[4] = cronField(weekday, 0, 6, weekdayNames)
	default:
		c.weekdays, errs[5] = cronField(weekday, 0, 6, weekdayNames)
	}
	c.zone, errs[6] = translate.LoadZone(fields[5])
	return c.next, errors.Join(errs[:]...)
}

// cronField reads a list of values, ranges and steps. The first of names stands for low.
func cronField(field string, low, high int, names []string) (uint64, error) {
	value := func(text string) int {
		if i := slices.Index(names, strings.ToUpper(text)); i >= 0 {
			return low + i
		}
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
		return -1
	}
	var bits uint64
	for item := range strings.SplitSeq(field, ",") {
		span, stepText, stepped := strings.Cut(item, "/")
		from, to, step := low, high, 1
		if first, last, isRange := strings.Cut(span, "-"); isRange {
			from, to = value(first), value(last)
		} else if span != "*" {
			if from = value(span); !stepped {
				to = from
			}
		}
		if stepped {
			step = min(atoi(stepText), high+1)
		}
		if from < low || to > high || from > to || step < 1 {
			return 0, errSchedule
		}
		for n := from; n <= to; n += step {
			bits |= 1 << n
		}
	}
	return bits, nil
}

// next walks real time, so a local time that daylight saving repeats runs
// twice and one that it skips does not run, as in Snowflake.
func (c cron) next(after time.Time) time.Time {
	end := after.AddDate(9, 0, 0) // the longest wait is for 29 February
	for t := after.Truncate(time.Minute).Add(time.Minute).In(c.zone); t.Before(end); {
		switch {
		case !c.runsOn(t) || c.hours&(1<<t.Hour()) == 0:
			t = t.Add(time.Duration(60-t.Minute()) * time.Minute)
		case c.minutes&(1<<t.Minute()) == 0:
			t = t.Add(time.Minute)
		default:
			return t.UTC()
		}
	}
	return time.Time{}
}

func (c cron) runsOn(t time.Time) bool {
	year, month, date := t.Date()
	if c.months&(1<<month) == 0 {
		return false
	}
	left := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day() - date
	byDate := c.days&(1<<date) != 0 || c.lastDay && left == 0
	byWeekday := c.weekdays&(1<<t.Weekday()) != 0 || c.lastWeekdays&(1<<t.Weekday()) != 0 && left < 7
	if c.eitherDay {
		return byDate || byWeekday
	}
	return byDate && byWeekday
}

// timer is the state that tasks and alerts share: whether they are resumed, and their next run.
type timer struct {
	started  bool
	schedule schedule // nil without a SCHEDULE
	next     time.Time
}

// start resumes the timer. Intervals count from this moment.
func (t *timer) start(o options, now time.Time) {
	*t = timer{started: true}
	if o.has(optSchedule) {
		t.schedule, _ = parseSchedule(o[optSchedule]) // checked when it was set
		t.next = t.schedule(now)
	}
}

func (t *timer) state() string {
	if t.started {
		return "started"
	}
	return "suspended"
}
