package deploy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/alert"
	"github.com/firn/firn/internal/ddl"
	"github.com/firn/firn/internal/fault"
	"github.com/firn/firn/internal/show"
	"github.com/firn/firn/internal/sqltext"
)

// Monitor describes the alert that watches a target.
type Monitor struct {
	Integration string
	Recipients  []string
	Every       time.Duration
	Overdue     time.Duration
	Warehouse   string
}

const (
	defaultCheckEvery = 30 * time.Minute
	minOverdue        = 15 * time.Minute
	// maxGrace is a quarter of the shortest retention. As a schedule's gap is at most three
	// quarters of it, a task is overdue before its streams go stale.
	maxGrace = 6 * time.Hour
	// historyReach is a little less than the 7 days that the history functions accept.
	historyReach = 7*ddl.Day - time.Hour
	// alertVersion rises when the alert's SQL changes, which replaces deployed alerts.
	alertVersion = 1
)

// interval is how far behind the target is meant to be at most, or zero if that is not set.
func (s *spec) interval() time.Duration {
	switch {
	case s.dynamic != nil:
		return s.dynamic.TargetLag
	case s.isTriggered():
		return cmp.Or(s.task.MinTriggerInterval, 30*time.Second)
	}
	return s.gap
}

// overdue is how long a target may go without a refresh, or zero for no limit.
func (s *spec) overdue() time.Duration {
	if s.monitor != nil && s.monitor.Overdue != 0 {
		return s.monitor.Overdue
	}
	return defaultOverdue(s.interval())
}

func defaultOverdue(interval time.Duration) time.Duration {
	if interval == 0 {
		return 0
	}
	return max(minOverdue, interval+min(2*interval, maxGrace))
}

func (s *spec) setMonitor(faults *fault.List, m Monitor) {
	m.Every, m.Recipients = cmp.Or(m.Every, defaultCheckEvery), slices.Clone(m.Recipients)
	s.monitor = &m

	var own fault.List
	_, err := alert.Email{Integration: m.Integration, Recipients: m.Recipients, Subject: "s", Body: "b"}.SQL()
	own.Include("", err)
	own.Include("", alert.Alert{Name: "a", Every: m.Every, Warehouse: m.Warehouse, Condition: "SELECT 1", Action: "SELECT 1"}.Validate())
	ddl.Range{Min: time.Minute, Max: 6 * ddl.Day, Step: time.Second}.Check(&own, "Overdue", m.Overdue)
	if m.Overdue > 0 && m.Overdue <= s.interval() {
		own.Add("Overdue", m.Overdue.String(), "a healthy pipeline goes up to "+describe(s.interval())+" between refreshes", "make it longer than that")
	}
	for _, f := range own {
		f.Field = "Monitor." + f.Field
		*faults = append(*faults, f)
	}
}

// watch makes the target's alert what the strategy asks for, which may be none.
func (p *planner) watch(d *decision, g generation, live *object) {
	on := ref{kindAlert, g.alert()}
	if d.monitor == nil {
		if live != nil {
			p.add(Drop, on, on.drop(), "the strategy has no Monitor")
		}
		return
	}
	m := d.marker(roleAlert, g)
	m.Renderer = alertVersion
	m.Settings = digestOfSet(
		"integration", stored(d.monitor.Integration), "recipients", strings.Join(d.monitor.Recipients, ","),
		"every", count(d.monitor.Every.Milliseconds()), "overdue", count(d.overdue().Milliseconds()),
		"warehouse", stored(d.monitor.Warehouse), "triggered", ddl.If(d.isTriggered(), "true"),
	)
	fresh := live == nil || live.marker.Settings != m.Settings || live.marker.Renderer < alertVersion
	if fresh {
		p.create(on, p.sql(alert.Alert{
			Name: on.name.String(), OrReplace: live != nil, Every: d.monitor.Every, Warehouse: d.monitor.Warehouse,
			Comment: m.comment(""), Condition: p.trouble(d.target, g), Action: p.sql(d.email().SQL()),
		}.CreateSQL()), "send an email while refreshes fail or have stopped")
	}
	if (fresh || live.suspended) && !d.paused() && !d.held {
		p.add(Alter, on, on.alter("RESUME"), "start the alert, which is suspended")
	}
}

func (t *target) email() alert.Email {
	body := "The last refresh of " + t.name.String() + " failed, or none has run in time. It may be suspended."
	if t.dynamic == nil {
		body += " If its streams go stale, only a rebuild mends it."
	}
	return alert.Email{
		Integration: t.monitor.Integration, Recipients: t.monitor.Recipients,
		Subject: "firn: " + t.name.String() + " is not refreshing", Body: body,
	}
}

// trouble returns a query that has a row while the target needs attention. It reads only the
// history of runs: a suspended target has none, and a stream nears staleness only for want of them.
func (p *planner) trouble(t *target, g generation) string {
	within := min(cmp.Or(t.overdue(), ddl.Day), historyReach)
	history := show.History{
		Function: "TASK_HISTORY", Of: t.name, Start: "SCHEDULED_TIME_RANGE_START", OrderBy: "scheduled_time",
		Arguments: []string{show.NameArgument("TASK_NAME", g.task().Object)}, Within: within, Limit: maxShowRows,
	}
	at, good, bad := "completed_time", "'SUCCEEDED', 'SKIPPED'", "'FAILED', 'FAILED_AND_AUTO_SUSPENDED'"
	coming, silent := "state = 'SCHEDULED' AND scheduled_time >= CURRENT_TIMESTAMP()", "last_good IS NULL AND coming = 0"
	switch {
	case t.dynamic != nil:
		history.Function, history.Start, history.OrderBy = "DYNAMIC_TABLE_REFRESH_HISTORY", "DATA_TIMESTAMP_START", "data_timestamp"
		history.Arguments = []string{show.NameArgument("NAME", t.name.Database, t.name.Schema, t.name.Object)}
		at, good, bad = "data_timestamp", "'SUCCEEDED'", "'FAILED', 'UPSTREAM_FAILED'"
		coming, silent = "", ddl.If(within == t.overdue(), "last_good IS NULL")
	case t.isTriggered():
		coming = "state IN ('SCHEDULED', 'EXECUTING')"
		silent += " AND (" + p.sql(t.hasData(g)) + ")" // with no changes, no run is due
	}

	summary := []string{
		fmt.Sprintf("MAX(IFF(state IN (%s), %s, NULL)) AS last_good", good, at),
		fmt.Sprintf("MAX(IFF(state IN (%s), %s, NULL)) AS last_bad", bad, at),
	}
	if coming != "" {
		summary = append(summary, "COALESCE(COUNT_IF("+coming+"), 0) AS coming")
	}
	conditions := []string{"last_bad >= COALESCE(last_good, last_bad)"}
	if silent != "" {
		conditions = append(conditions, "("+silent+")")
	}
	runs := sqltext.Lines(
		sqltext.List("SELECT", summary),
		"FROM "+sqltext.Parens(p.sql(history.SQL()))+" AS history",
		ddl.If(!t.name.Schema.IsZero(), "WHERE schema_name = "+dialect.Quote(t.name.Schema.Stored())),
	)
	return sqltext.Lines("SELECT 1", "FROM "+sqltext.Parens(runs)+" AS runs", sqltext.Chain("WHERE", "OR", conditions))
}
