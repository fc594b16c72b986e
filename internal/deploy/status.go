package deploy

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/dynamic"
	"github.com/firn/firn/internal/ddl"
	"github.com/firn/firn/internal/show"
	"github.com/firn/firn/stream"
)

// The states of a target.
const (
	Running   = "running"
	Paused    = "paused"
	Suspended = "suspended"
	Broken    = "broken"
	Missing   = "missing"
)

// Health is the condition of one target. Package pipeline documents the fields.
type Health struct {
	Pipeline           dialect.Name
	State              string
	Superseded         bool
	Problems, Warnings []string
	LastRun            *LastRun
	Pending            bool
	Lag, TargetLag     time.Duration
	StaleIn            time.Duration
}

// LastRun is the last refresh that finished.
type LastRun struct {
	At      time.Time
	State   string
	Error   string
	QueryID string
}

func (h *Health) problem(format string, args ...any) {
	h.Problems = append(h.Problems, fmt.Sprintf(format, args...))
}

func (h *Health) warn(format string, args ...any) {
	h.Warnings = append(h.Warnings, fmt.Sprintf(format, args...))
}

// Status judges each target. Without history it sends nothing that needs a warehouse.
func Status(ctx context.Context, db DB, b *Bundle, history bool) (healths []Health, err error) {
	// A deployer may replace a generation between two reads, so bad news is read twice.
	for range 2 {
		healths, err = status(ctx, db, b, history)
		if err == nil && !slices.ContainsFunc(healths, func(h Health) bool { return len(h.Problems) > 0 }) {
			break
		}
	}
	return healths, err
}

func status(ctx context.Context, db DB, b *Bundle, history bool) ([]Health, error) {
	o, targets, err := observe(ctx, db, b)
	if err != nil {
		return nil, err
	}
	decisions, refusals := o.claimAll(targets)
	o.sourceColumns(o.sources(decisions, every))

	refused := make(map[dialect.Name]Refusal, len(refusals))
	for _, r := range refusals {
		refused[r.Pipeline] = r
	}
	var healths []Health
	for _, d := range decisions {
		h := Health{Pipeline: d.name, State: Missing, Superseded: d.superseded, TargetLag: d.interval()}
		switch refusal, isRefused := refused[d.name]; {
		case isRefused:
			h.problem("%v: %s", refusal.Cause, refusal.Reasons[0])
		case d.live.exists():
			o.examine(d, &h, history)
		case d.superseded:
			continue // a stage that the newer revision does without
		default:
			h.problem("%v", ErrNotDeployed)
		}
		healths = append(healths, h)
	}
	return healths, o.err
}

func (o *observer) examine(d *decision, h *Health, history bool) {
	broken, stale := o.diagnose(d)
	for _, reason := range broken {
		h.problem("%s; it needs a rebuild", reason)
	}
	if !d.superseded {
		h.Problems = append(h.Problems, o.sourceFaults(d.target)...)
	}
	if target := d.live.target; target == nil || target.name != d.name {
		h.problem("nothing has its name; Apply restores that")
	}
	runner := d.live.runner()
	if runner == nil {
		h.problem("its task is missing; Apply restores it")
	}
	if d.live.taskWasEdited() {
		h.problem("its task's MERGE or condition was replaced; Apply restores it")
	}
	if h.State = Broken; len(h.Problems) == 0 {
		h.State = Running
	}
	if runner == nil {
		return
	}
	o.examineSchedule(d, h)
	if runner.kind == kindDynamic {
		o.examineDynamic(d, h, history)
	} else {
		if !stale { // asking a stale stream whether it has data can make it look fresh
			o.examineStreams(d, h)
		}
		if history {
			o.examineRuns(d, h)
		}
	}
	o.examineLag(d, h)
}

func (o *observer) examineSchedule(d *decision, h *Health) {
	state, runner := Running, d.live.runner()
	switch {
	case runner.paused() || runner.suspended && runner.kind == kindDynamic && d.held:
		state = Paused
		h.warn("it is paused")
	case runner.suspended && runner.task != nil && runner.task.LastSuspendedReason != "":
		state = Suspended
		h.problem("%s is suspended: %s", runner.ref, runner.task.LastSuspendedReason)
	case runner.suspended:
		state = Suspended
		h.problem("%s is suspended", runner.ref)
	}
	if h.State == Running {
		h.State = state
	}
	for _, child := range d.live.followUps {
		if child.suspended {
			h.problem("%s is suspended", child.ref)
		}
		if len(child.task.After) == 0 {
			h.problem("%s follows no task; Apply restores that", child.ref)
		}
	}
	if len(d.live.followUps) < len(d.followUps) && !d.superseded {
		h.problem("the task of a follow-up step is missing; Apply restores it")
	}
	if alert := d.live.alert; state == Running && (alert == nil && d.monitor != nil && !d.superseded || alert != nil && alert.suspended) {
		h.warn("its alert is missing or suspended; Apply restores it")
	}
}

// staleWarning is how long before a target that is not refreshing goes stale Status warns of it.
const staleWarning = 7 * ddl.Day

func (h *Health) warnOfStaleness(margin time.Duration) {
	warning := fmt.Sprintf("it goes stale in %s, after which only a rebuild mends it", describe(h.StaleIn))
	if h.StaleIn > 0 && h.StaleIn < margin && !slices.Contains(h.Warnings, warning) {
		h.Warnings = append(h.Warnings, warning)
	}
}

func (o *observer) examineStreams(d *decision, h *Health) {
	var names []string
	for _, s := range d.live.streams {
		names = append(names, s.name.String())
		if left := s.stream.StaleAfter.Sub(o.now); !s.stream.StaleAfter.IsZero() && (h.StaleIn == 0 || left < h.StaleIn) {
			h.StaleIn = left
		}
	}
	// A running task moves the date on with each run, so a short retention alone is no cause for alarm.
	if d.live.task.suspended {
		h.warnOfStaleness(staleWarning)
	} else {
		h.warnOfStaleness(maxGrace)
	}
	if hasData, err := stream.HasData(names...); err == nil {
		pending := query(o, "SELECT "+hasData+" AS pending", []string{"pending"}, func(r *show.Row) bool { return r.Bool("pending") })
		h.Pending = slices.Contains(pending, true)
	}
}

func (o *observer) examineDynamic(d *decision, h *Health, history bool) {
	info := d.live.target.dynamic
	h.TargetLag = info.TargetLag
	if info.DataTimestamp.IsZero() {
		h.problem("it has not been filled yet")
	} else {
		h.Lag = o.now.Sub(info.DataTimestamp)
	}
	if idle := o.idleFor(d.live); idle > 0 {
		if retention, _, known := o.shortestRetention(d.target); known {
			h.StaleIn = max(0, retention-idle)
			h.warnOfStaleness(staleWarning)
		}
	}
	if !d.superseded {
		h.Warnings = append(h.Warnings, neverRefreshed([]*target{d.target})...)
	}
	if !history {
		return
	}
	refreshes, err := dynamic.History(o.ctx, o.db, info.Name.String(), dynamic.HistoryOptions{Limit: historyDepth, Within: historyReach})
	if err != nil {
		o.noHistory(h, err)
	}
	for _, r := range refreshes {
		if r.State == dynamic.Scheduled || r.State == dynamic.Executing || r.State == dynamic.Skipped {
			continue
		}
		h.LastRun = &LastRun{At: r.DataTimestamp, State: string(r.State), QueryID: r.QueryID,
			Error: failure(r.State == dynamic.Succeeded, r.StateMessage, string(r.State))}
		if h.LastRun.Error != "" {
			h.problem("its last refresh failed: %s", h.LastRun.Error)
		}
		return
	}
}

// examineLag judges a running target. A triggered task's lag is only an upper bound, as its
// last run may be long before the change that is pending; and a newer revision has its own schedule.
func (o *observer) examineLag(d *decision, h *Health) {
	overdue := d.overdue()
	if d.superseded {
		if live := d.live.task; live != nil {
			h.TargetLag = live.task.Every
		}
		overdue = defaultOverdue(h.TargetLag)
	}
	switch {
	case h.State != Running || overdue == 0 || h.Lag <= overdue:
	case d.isTriggered() && !d.superseded:
		h.warn("changes are pending, and its last run was %s ago", describe(h.Lag))
	default:
		h.problem("it is %s behind its sources, and is overdue after %s", describe(h.Lag), describe(overdue))
	}
}
