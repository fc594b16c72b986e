package translate_test

import "testing"

func openWithTimes(t *testing.T) *database {
	d := open(t)
	d.create("t", `SELECT '2027-01-03'::DATE AS d, '2026-05-31 13:45:56.789'::TIMESTAMP AS ntz,
		'2026-03-09 03:00:00 +00:00'::TIMESTAMP_LTZ AS ltz, '2026-03-09 01:15:00 +05:30'::TIMESTAMP_TZ AS tz`)
	return d
}

func TestClock(t *testing.T) {
	open(t).expect(outcomes{
		"CURRENT_TIMESTAMP(), CURRENT_DATE, SYSDATE(), CURRENT_TIME(0)": "2026-02-28 18:30:00.123456 -0800, 2026-02-28, 2026-03-01 02:30:00.123456, 18:30:00",
	})
}

func TestDateFunctions(t *testing.T) {
	d := openWithTimes(t)
	d.expect(outcomes{
		"DATE_TRUNC('MONTH', d), DATE_TRUNC(quarter, ntz), DATE_TRUNC('hour', d), TRUNC(ntz, 'minute') FROM t":                                     "2027-01-01, 2026-04-01 00:00:00, 2027-01-03, 2026-05-31 13:45:00",
		"YEAR(d), QUARTER(ntz), DAYOFYEAR(ntz), SECOND(ntz), EXTRACT(hour FROM ntz), DATE_PART(epoch_second, d) FROM t":                            "2027, 2, 151, 56, 13, 1798934400",
		"DAYNAME(d), MONTHNAME(ntz), LAST_DAY(d), LAST_DAY(ntz, year), LAST_DAY(d, 'week') FROM t":                                                 "Sun, May, 2027-01-31, 2026-12-31, 2027-01-03",
		"DATE_FROM_PARTS(2026, 14, 0), TIMESTAMP_FROM_PARTS(2026, 1, 1, 25, 0, 0), TIME_FROM_PARTS(1, 2, 3)":                                       "2027-01-31, 2026-01-02 01:00:00, 01:02:03",
		"DATEADD(month, 1, ntz), DATEADD('hour', 1, d), d - 3, 1 + d, d - '2027-01-01'::DATE FROM t":                                               "2026-06-30 13:45:56.789, 2027-01-03 01:00:00, 2026-12-31, 2027-01-04, 2",
		"d + INTERVAL '1 year, 2 days', ntz - INTERVAL '90 minutes', ADD_MONTHS('2026-02-28'::DATE, 1) FROM t":                                     "2028-01-05, 2026-05-31 12:15:56.789, 2026-03-31",
		"DATEDIFF(year, ntz, d), DATEDIFF(month, d, ntz), DATEDIFF(week, d, d + 1), DATEDIFF(hour, '1969-12-31 23:59', '1970-01-01 00:01') FROM t": "1, -8, 1, 1",
		"TIME_SLICE(ntz, 10, 'MINUTE'), TIME_SLICE(ntz, 10, 'MINUTE', 'END'), TIME_SLICE(d, 5, 'MONTH'), TIME_SLICE(d, 1, 'WEEK') FROM t":          "2026-05-31 13:40:00, 2026-05-31 13:50:00, 2026-09-01, 2026-12-28",
		"TIME_SLICE('1969-12-31 23:55'::TIMESTAMP, 7, 'HOUR'), DATEADD(hour, 2, '23:00'::TIME)":                                                    "1969-12-31 17:00:00, 01:00:00",
		"ntz > '2026-05-31', ntz >= ntz::DATE, ntz < ntz::DATE + 1, DATEADD(day, NULL, d) FROM t":                                                  "true, true, true, NULL",
	})
	d.refuse(1044, "DATE_TRUNC('fortnight', d) FROM t", "TIME_SLICE(ltz, 1, 'HOUR') FROM t", "DATEADD(dayofweek, 1, d) FROM t", "HOUR(d) FROM t")
}

func TestWeeksFollowWeekStart(t *testing.T) {
	d := openWithTimes(t)
	const query = "DATE_TRUNC(week, d), DAYOFWEEK(d), WEEK(d), YEAROFWEEK(d), DAYOFWEEKISO(d), WEEKISO(d), YEAROFWEEKISO(d) FROM t"
	for start, want := range map[int]string{
		0: "2026-12-28, 0, 53, 2026, 7, 53, 2026",
		1: "2026-12-28, 7, 53, 2026, 7, 53, 2026",
		3: "2026-12-30, 5, 1, 2027, 7, 53, 2026",
		7: "2027-01-03, 1, 1, 2027, 7, 53, 2026",
	} {
		d.session.WeekStart = start
		d.expect(outcomes{query: want})
	}
}

func TestZones(t *testing.T) {
	d := openWithTimes(t)
	d.expect(outcomes{
		"DATE(ltz), DATE_TRUNC(day, ltz), HOUR(ltz), ltz::TIMESTAMP_NTZ FROM t":                                                  "2026-03-08, 2026-03-08 00:00:00 -0800, 20, 2026-03-08 20:00:00",
		"DATE(tz), DATE_TRUNC(hour, tz), tz::TIMESTAMP_LTZ, DATE_PART(tzm, tz) FROM t":                                           "2026-03-09, 2026-03-09 01:00:00 +0530, 2026-03-08 12:45:00 -0700, 30",
		"DATEADD(day, -1, ltz), DATEADD(hour, -24, ltz), DATEADD(month, 1, tz) FROM t":                                           "2026-03-07 20:00:00 -0800, 2026-03-07 19:00:00 -0800, 2026-04-09 01:15:00 +0530",
		"CONVERT_TIMEZONE('Asia/Tokyo', ltz), CONVERT_TIMEZONE('UTC', ntz), CONVERT_TIMEZONE('UTC', 'Europe/Paris', ntz) FROM t": "2026-03-09 12:00:00 +0900, 2026-05-31 20:45:56.789 +0000, 2026-05-31 15:45:56.789",
		"'2026-11-01 01:30'::TIMESTAMP_LTZ, '2026-03-08 02:30'::TIMESTAMP::TIMESTAMP_LTZ":                                        "2026-11-01 01:30:00 -0700, 2026-03-08 03:30:00 -0700",
		"DATE_TRUNC(hour, '2026-11-01 01:30 -08:00'::TIMESTAMP_LTZ)":                                                             "2026-11-01 01:00:00 -0800",
		"tz < ltz, tz = CONVERT_TIMEZONE('UTC', tz), ltz < '2026-03-09'::DATE FROM t":                                            "true, true, true",
	})
	d.refuse(100094, "CONVERT_TIMEZONE('Mars/Olympus', ltz) FROM t")
}

func TestOffsetsDoNotTellInstantsApart(t *testing.T) {
	d := open(t)
	d.create("t", "SELECT $1::TIMESTAMP_TZ AS at FROM VALUES ('2026-01-01 01:00 +01:00'), ('2026-01-01 00:00 Z'), (NULL)")
	d.expect(outcomes{
		"at, COUNT(*) FROM t GROUP BY at ORDER BY at":                                   "2026-01-01 00:00:00 +0000, 2; NULL, 1",
		"COUNT(DISTINCT at), (SELECT COUNT(*) FROM (SELECT DISTINCT at FROM t)) FROM t": "1, 2",
		"at FROM t EXCEPT SELECT '2026-01-01 02:00 +02:00'::TIMESTAMP_TZ":               "NULL",
		"COUNT(*) FROM (SELECT at FROM t UNION SELECT at FROM t)":                       "2",
		"COUNT(*) FROM t a JOIN t b ON a.at = b.at":                                     "4",
	})
}
