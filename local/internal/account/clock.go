package account

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/firn/firn/local/internal/store"
)

const day = 24 * time.Hour

// clock stands still between calls of Advance, but for a microsecond with each
// write. So every commit has its own time, which serves as its version.
type clock struct{ now time.Time }

func versionAt(t time.Time) store.Version { return store.Version(t.UnixMicro()) }

func (c *clock) version() store.Version { return versionAt(c.now) }

// tick returns a version later than all before it.
func (c *clock) tick() store.Version {
	c.now = c.now.Add(time.Microsecond)
	return c.version()
}

// stamp is tick on a whole millisecond, which is how SHOW prints times.
func (c *clock) stamp() time.Time {
	c.now = c.now.Truncate(time.Millisecond).Add(time.Millisecond)
	return c.now
}

func (c *clock) reach(t time.Time) { c.now = later(c.now, t.UTC().Truncate(time.Microsecond)) }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// job is an object that runs on the clock.
type job interface {
	object
	// due returns when it runs next, or the zero time if it will not.
	due(a *Account) time.Time
	// fire runs it. What goes wrong in the run belongs in its history; an
	// error means that the run was interrupted.
	fire(ctx context.Context, a *Account, due time.Time) error
}

// Advance moves the clock by d, running in order whatever falls due.
func (a *Account) Advance(ctx context.Context, d time.Duration) error {
	if d < 0 {
		return fmt.Errorf("cannot advance by %s: the clock only moves forward", d)
	}
	if err := a.advancing.lockContext(ctx); err != nil {
		return err
	}
	defer a.advancing.unlock()
	end := a.Now().Add(d)
	for {
		if more, err := a.step(ctx, end); err != nil || !more {
			return err
		}
	}
}

// step runs the first job that is due by end. Other sessions get their turn between steps.
func (a *Account) step(ctx context.Context, end time.Time) (more bool, err error) {
	if err := a.enter(ctx); err != nil {
		return false, err
	}
	defer a.lock.unlock()
	var first job
	var when time.Time
	for _, j := range a.jobs {
		if due := j.due(a); !due.IsZero() && !due.After(end) && (first == nil || due.Before(when)) {
			first, when = j, due
		}
	}
	if first == nil {
		a.clock.reach(end)
		a.expire()
		return false, nil
	}
	a.clock.reach(when.Add(-time.Microsecond)) // the job's first tick lands on its time
	return true, first.fire(ctx, a, when)
}

// expire lets go of what has aged out.
func (a *Account) expire() {
	for _, s := range a.streams {
		s.isStale(a.clock.now)
	}
	oldest := a.clock.now.Add(-historyAge)
	a.taskRuns.prune(oldest)
	a.refreshes.prune(oldest)
	a.alertRuns.prune(oldest)
}

func (a *Account) unschedule(j job) {
	a.jobs = slices.DeleteFunc(a.jobs, func(other job) bool { return other == j })
}
