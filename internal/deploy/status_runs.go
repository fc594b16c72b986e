package deploy

import (
	"time"

	"github.com/firn/firn/task"
)

// historyDepth is how many runs are searched for the last that succeeded.
const historyDepth = 100

func (o *observer) examineRuns(d *decision, h *Health) {
	last, caughtUp := o.lastRun(d.live.task, h)
	h.LastRun = last
	if last != nil && last.Error != "" {
		h.problem("its last run failed: %s", last.Error)
		h.warnOfStaleness(staleWarning)
	}
	if h.Pending && !caughtUp.IsZero() {
		h.Lag = o.now.Sub(caughtUp)
	}
	for _, child := range d.live.followUps {
		if last, _ := o.lastRun(child, h); last != nil && last.Error != "" {
			h.problem("the last run of %s failed: %s", child.ref, last.Error)
		}
	}
}

// lastRun returns a task's last finished run, and the last time that it is known to have
// caught up or, failing that, the earliest time that it is known not to have.
func (o *observer) lastRun(t *object, h *Health) (last *LastRun, caughtUp time.Time) {
	runs, err := task.History(o.ctx, o.db, t.name.String(), task.HistoryOptions{Limit: historyDepth})
	if err != nil {
		o.noHistory(h, err)
		return nil, time.Time{}
	}
	caughtUp = t.task.CreatedOn
	for _, run := range runs {
		if run.State == task.Scheduled || run.State == task.Executing {
			continue
		}
		good := run.State == task.Succeeded || run.State == task.Skipped
		if last == nil {
			last = &LastRun{At: run.ScheduledAt, State: string(run.State), QueryID: run.QueryID, Error: failure(good, run.ErrorMessage, string(run.State))}
		}
		if caughtUp = run.ScheduledAt; good {
			break
		}
	}
	return last, caughtUp
}

func failure(good bool, message, state string) string {
	switch {
	case good:
		return ""
	case message == "":
		return state
	}
	return message
}

// noHistory lets Status go on in a session that has no warehouse.
func (o *observer) noHistory(h *Health, err error) {
	if o.err == nil && o.ctx.Err() != nil {
		o.err = err
	}
	h.warn("its history could not be read: %v", err)
}
