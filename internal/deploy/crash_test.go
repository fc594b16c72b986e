package deploy_test

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/pipeline"
)

var thorough = flag.Bool("thorough", false, "try every combination of a stall and its successor, and more random histories")

// transition is an Apply of one bundle over another.
type transition struct {
	name     string
	from, to *pipeline.Bundle // from is nil for a first deploy
	target   string
	query    string // what the target should equal afterwards
	rebuilds bool
	gap      bool // the target's name is briefly vacant
}

func transitions(t *testing.T) []transition {
	full := shared{readers: []string{"analyst"}, monitor: mail}
	graph := with(streamed, full).(pipeline.StreamTask)
	graph.Then = []pipeline.FollowUp{{Name: "next", SQL: "SELECT 1"}}
	before, after := streamed, graph
	before.Retries, after.Retries, after.Every = 1, 2, time.Hour
	sum := func(s pipeline.Strategy) *pipeline.Bundle { return totals(t, sumQuery, s) }
	return []transition{
		{name: "first stream", to: sum(graph), target: "totals", query: sumQuery},
		{name: "first dynamic", to: sum(with(dynamic, full)), target: "totals", query: sumQuery},
		{name: "alter stream", from: sum(before), to: sum(after), target: "totals", query: sumQuery},
		{name: "replace task", from: sum(after), to: sum(with(streamed, full)), target: "totals", query: sumQuery},
		{name: "alter dynamic", from: sum(dynamic), to: sum(with(dynamic, shared{every: time.Hour, revision: 1})), target: "totals", query: sumQuery},
		{name: "rebuild stream", from: totals(t, maxQuery, streamed), to: sum(streamed), target: "totals", query: sumQuery, rebuilds: true},
		{name: "rebuild dynamic", from: totals(t, maxQuery, dynamic), to: sum(dynamic), target: "totals", query: sumQuery, rebuilds: true},
		{name: "to dynamic", from: sum(streamed), to: sum(dynamic), target: "totals", query: sumQuery, rebuilds: true, gap: true},
		{name: "to stream", from: sum(dynamic), to: sum(streamed), target: "totals", query: sumQuery, rebuilds: true, gap: true},
		{name: "cascade", from: chain(t, "SUM(v + 1)", streamed, streamed), to: chain(t, "SUM(v)", streamed, streamed),
			target: "grand", query: grandOfSource, rebuilds: true},
	}
}

func (tr transition) options() []pipeline.Option {
	if tr.rebuilds {
		return []pipeline.Option{pipeline.AllowRebuild()}
	}
	return nil
}

// eachTransition runs a test on each transition, in a lab of its own.
func eachTransition(t *testing.T, test func(*testing.T, lab, transition)) {
	t.Parallel()
	for _, tr := range transitions(t) {
		t.Run(tr.name, func(t *testing.T) {
			t.Parallel()
			test(t, newLab(t), tr)
		})
	}
}

// reset puts the lab at the start of the transition.
func (tr transition) reset(l lab) {
	l.Helper()
	l.exec("CREATE OR REPLACE SCHEMA local.public", source, "INSERT INTO t VALUES (1, 'a', 5)")
	if tr.from != nil {
		l.exec(split(tr.from.SQL())...)
		l.exec("GRANT SELECT ON " + l.kindOf(tr.target) + " " + tr.target + " TO ROLE analyst")
	}
}

// isWrite leaves out reads and renewals of the lease. They change nothing that a later Apply
// sees, and TestApplyStopsAtWhicheverStatementFails fails each of them.
func isWrite(statement string) bool {
	return !isRead(statement) && !strings.Contains(statement, "SET expires_at")
}

// rehearse runs the transition undisturbed, and returns what it leaves and how many writes it
// takes. The first two create and take the lease, and the last releases it.
func (tr transition) rehearse(l lab) (objects []string, writes int) {
	l.Helper()
	tr.reset(l)
	ok(pipeline.Apply(l.Context(), tap{db: l.db, after: func(statement string) error {
		if isWrite(statement) {
			writes++
		}
		return nil
	}}, tr.to, tr.options()...))(l)
	l.settled(tr.to)
	return l.objects(), writes
}

func (tr transition) check(l lab, objects []string) {
	l.Helper()
	l.refresh(tr.to)
	l.equals(tr.target, tr.query)
	l.must(l.refused(tr.to))
	same(l, "objects", l.objects(), objects)
	same(l, "readers", l.selectors(tr.target), []string{"ANALYST"})
}

func TestApplyConvergesAfterACrashAtEveryWrite(t *testing.T) {
	eachTransition(t, func(t *testing.T, l lab, tr transition) {
		objects, writes := tr.rehearse(l)
		for at := 1; at <= writes; at++ {
			for _, tookEffect := range []bool{false, true} {
				t.Logf("crash at write %d, which took effect: %t", at, tookEffect)
				tr.reset(l)
				_, err := pipeline.Apply(t.Context(), l.crashing(at, tookEffect), tr.to, tr.options()...)
				wantError(t, err, errCut)
				if tr.from != nil && !tr.gap {
					l.rows("SELECT * FROM " + tr.target)
				}
				if at > 1 {
					l.exec("UPDATE firn__lease SET expires_at = CURRENT_TIMESTAMP()") // quicker than waiting
				}
				l.apply(tr.to, tr.options()...)
				tr.check(l, objects)
			}
		}
	})
}

// crashing is a connection that dies for good at a write. The source changes before each write.
func (l lab) crashing(at int, tookEffect bool) tap {
	writes, dead := 0, false
	return tap{db: l.db, before: func(statement string) error {
		if !dead && isWrite(statement) {
			writes++
			l.exec(fmt.Sprintf("INSERT INTO t VALUES (2, 'k%d', %d)", writes%3, writes))
			dead = writes == at && !tookEffect
		}
		if dead {
			return errCut
		}
		return nil
	}, after: func(string) error {
		if dead = writes == at; dead {
			return errCut
		}
		return nil
	}}
}

func TestACancelledApplyClearsUpAndFreesTheLease(t *testing.T) {
	eachTransition(t, func(t *testing.T, l lab, tr transition) {
		objects, writes := tr.rehearse(l)
		for at := 1; at < writes; at++ {
			t.Logf("cancel after write %d, and lose its reply", at)
			tr.reset(l)
			ctx, cancel := context.WithCancel(t.Context())
			sent := 0
			_, err := pipeline.Apply(ctx, tap{db: l.db, after: func(statement string) error {
				if !isWrite(statement) {
					return nil
				}
				if sent++; sent != at {
					return nil
				}
				cancel()
				return ctx.Err()
			}}, tr.to, tr.options()...)
			cancel()
			wantError(t, err, context.Canceled)
			if tr.from != nil {
				l.rows("SELECT * FROM " + tr.target)
			}
			l.apply(tr.to, tr.options()...) // the clock stands still, so a lease left taken would block this
			tr.check(l, objects)
		}
	})
}
