package account

import (
	"slices"
	"time"

	"github.com/firn/firn/dialect"
)

// Snowflake keeps a week of runs, and returns at most this many.
const (
	historyAge   = 7 * day
	historyLimit = 10_000
)

// The states of a run.
const (
	stateScheduled     = "SCHEDULED"
	stateSucceeded     = "SUCCEEDED"
	stateFailed        = "FAILED"
	stateSkipped       = "SKIPPED"
	stateCancelled     = "CANCELLED"
	stateAutoSuspended = "FAILED_AND_AUTO_SUSPENDED"
)

// run is what the entries of all histories have.
type run struct {
	serial    int
	at        time.Time // its scheduled time, or data timestamp
	completed time.Time
	state     string
	failure   *Error
}

func (r run) base() run { return r }

type entry interface{ base() run }

// histories holds the runs of each name, oldest first. They outlive their objects.
type histories[T entry] map[dialect.Name][]T

func (h histories[T]) add(name dialect.Name, e T) {
	runs := h[name]
	h[name] = append(runs[max(0, len(runs)+1-historyLimit):], e)
}

func (h histories[T]) prune(oldest time.Time) {
	for name, runs := range h {
		if keep := slices.IndexFunc(runs, func(e T) bool { return !e.base().at.Before(oldest) }); keep < 0 {
			delete(h, name)
		} else {
			h[name] = runs[keep:]
		}
	}
}

// historyFilter is the arguments that the history functions share.
type historyFilter struct {
	from, to  time.Time // to is zero for no limit
	limit     int
	errorOnly bool
	wants     func(dialect.Name) bool
}

func (f historyFilter) admits(r run) bool {
	return !r.at.Before(f.from) && (f.to.IsZero() || !r.at.After(f.to)) &&
		(!f.errorOnly || r.failure != nil && r.state != stateSkipped || r.state == stateCancelled)
}

// named is an entry with the name of its object.
type named[T entry] struct {
	name  dialect.Name
	entry T
}

// latest returns the newest entries that pass a filter, among h and some more.
func (h histories[T]) latest(f historyFilter, more []named[T]) []named[T] {
	found := slices.DeleteFunc(more, func(n named[T]) bool { return !f.wants(n.name) || !f.admits(n.entry.base()) })
	for name, runs := range h {
		if !f.wants(name) {
			continue
		}
		for i, n := len(runs)-1, 0; i >= 0 && n < f.limit && !runs[i].base().completed.Before(f.from); i-- {
			if f.admits(runs[i].base()) {
				found, n = append(found, named[T]{name, runs[i]}), n+1
			}
		}
	}
	slices.SortFunc(found, func(a, b named[T]) int {
		x, y := a.entry.base(), b.entry.base()
		if order := y.at.Compare(x.at); order != 0 {
			return order
		}
		return y.serial - x.serial
	})
	return found[:min(len(found), f.limit)]
}
