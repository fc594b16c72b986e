package deploy_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firn/firn/pipeline"
)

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

// reset puts the lab at the start of the transition.
func (tr transition) reset(l lab) {
	l.Helper()
	l.must(pipeline.Drop(l.Context(), l.db, tr.to))
	if tr.from != nil {
		l.apply(tr.from)
		l.exec("GRANT SELECT ON " + l.kindOf(tr.target) + " " + tr.target + " TO ROLE analyst")
	}
}

// rehearse runs the transition undisturbed, and returns what it leaves and how many writes it takes.
func (tr transition) rehearse(l lab) (objects []string, writes int) {
	l.Helper()
	l.apply(tr.to) // so that the lease table exists, as it will in every later round
	tr.reset(l)
	ok(pipeline.Apply(l.Context(), tap{db: l.db, after: func(string) error { writes++; return nil }}, tr.to, tr.options()...))(l)
	return l.objects(), writes
}

func (tr transition) check(l lab, objects []string) {
	l.Helper()
	l.refresh(tr.to)
	l.equals(tr.target, tr.query)
	l.settled(tr.to)
	same(l, "objects", l.objects(), objects)
	same(l, "readers", l.selectors(tr.target), []string{"ANALYST"})
}

// Reads change nothing, so failing at one leaves what failing before the next write leaves.
// TestApplyStopsAtWhicheverStatementFails fails those too.
func TestApplyConvergesAfterACrashAtEveryWrite(t *testing.T) {
	for _, tr := range transitions(t) {
		t.Run(tr.name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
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
					l.exec("UPDATE firn__lease SET expires_at = CURRENT_TIMESTAMP()") // quicker than waiting
					l.apply(tr.to, tr.options()...)
					tr.check(l, objects)
				}
			}
		})
	}
}

// crashing is a connection that dies for good at a write. The source changes before each write.
func (l lab) crashing(at int, tookEffect bool) tap {
	writes, dead := 0, false
	return tap{db: l.db, before: func(statement string) error {
		if !dead && !isRead(statement) {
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
	for _, tr := range transitions(t) {
		t.Run(tr.name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			objects, writes := tr.rehearse(l)
			for at := 1; at < writes-1; at++ { // after the last step there is nothing to cancel
				t.Logf("cancel after write %d", at)
				tr.reset(l)
				ctx, cancel := context.WithCancel(t.Context())
				sent := 0
				_, err := pipeline.Apply(ctx, tap{db: l.db, after: func(string) error {
					if sent++; sent == at {
						cancel()
					}
					return nil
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
}

func TestAStalledApplyHarmsNothingWhenItWakes(t *testing.T) {
	const thirdQuery = "SELECT k, MIN(v) AS total FROM t GROUP BY k"
	for _, tr := range transitions(t) {
		if tr.target != "totals" {
			continue
		}
		t.Run(tr.name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			_, writes := tr.rehearse(l)
			for _, strategy := range []pipeline.Strategy{streamed, dynamic} {
				next := tr
				next.to, next.query = totals(t, thirdQuery, with(strategy, shared{revision: 2, readers: []string{"analyst"}})), thirdQuery
				l.apply(next.to, pipeline.AllowRebuild())
				objects := l.objects()
				for at := 2; at <= writes; at++ { // the first write takes the lease
					t.Logf("stall before write %d, overtaken by a %T", at, strategy)
					tr.reset(l)
					_, err := pipeline.Apply(t.Context(), l.stalling(at, func() { l.apply(next.to, pipeline.AllowRebuild()) }), tr.to, tr.options()...)
					if err != nil {
						wantError(t, err, pipeline.ErrLeaseLost)
					}
					l.exec("INSERT INTO t VALUES (3, 'a', -1), (4, 'a', -2)")
					l.refresh(next.to)
					l.equals("totals", thirdQuery)
					// It may have got one statement through. The next Apply mends that, with no rebuild.
					l.apply(next.to)
					next.check(l, objects)
				}
			}
		})
	}
}

// stalling is a connection that sleeps past the lease before a write, while meanwhile runs.
func (l lab) stalling(at int, meanwhile func()) tap {
	writes := 0
	return tap{db: l.db, before: func(statement string) error {
		if isRead(statement) {
			return nil
		}
		if writes++; writes == at {
			l.advance(pastLease)
			meanwhile()
		}
		return nil
	}}
}

func TestAStalledApplySucceedsIfItsSuccessorDidTheSameWork(t *testing.T) {
	for _, tr := range transitions(t) {
		t.Run(tr.name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			objects, writes := tr.rehearse(l)
			for at := 2; at <= writes; at++ {
				t.Logf("stall before write %d", at)
				tr.reset(l)
				ok(pipeline.Apply(t.Context(), l.stalling(at, func() { l.apply(tr.to, tr.options()...) }), tr.to, tr.options()...))(t)
				tr.check(l, objects)
			}
		})
	}
}

func TestAGenerationPublishedUnderTheSweepIsSpared(t *testing.T) {
	l, b := newLab(t), totals(t, maxQuery, streamed)
	l.apply(totals(t, sumQuery, streamed))
	var stalled string
	_, err := pipeline.Apply(t.Context(), tap{db: l.db, before: func(statement string) error {
		if strings.HasPrefix(statement, "CREATE OR REPLACE VIEW") {
			stalled = statement
			return errCut
		}
		return nil
	}}, b, pipeline.AllowRebuild())
	wantError(t, err, errCut)

	// The statement arrives just as the next deployer has begun to drop its generation.
	ok(pipeline.Apply(t.Context(), tap{db: l.db, after: func(statement string) error {
		if strings.HasPrefix(statement, "DROP TASK") && stalled != "" {
			l.exec(stalled)
			stalled = ""
		}
		l.holds("a 5")
		return nil
	}}, b, pipeline.AllowRebuild()))(t)
	l.settled(b)
	same(t, "the stream", l.find("SHOW STREAMS"), "TOTALS__FIRN2_STREAM")
}

func TestEightAppliesAtOnceLeaveOneGeneration(t *testing.T) {
	for _, tr := range transitions(t) {
		t.Run(tr.name, func(t *testing.T) {
			l := newLab(t)
			objects, _ := tr.rehearse(l)
			tr.reset(l)
			if tr.from == nil {
				l.exec("DROP TABLE firn__lease")
			}
			results, errs := make([]*pipeline.Result, 8), make([]error, 8)
			var replicas sync.WaitGroup
			for i := range results {
				replicas.Go(func() { results[i], errs[i] = pipeline.Apply(t.Context(), l.db, tr.to, tr.options()...) })
			}
			replicas.Wait()
			l.must(errors.Join(errs...))
			writers := 0
			for _, result := range results {
				if !result.Empty() {
					writers++
				}
			}
			same(t, "replicas that wrote", writers, 1)
			tr.check(l, objects)
		})
	}
}

func TestADeadDeployersLeaseIsWaitedFor(t *testing.T) {
	l, b := newLab(t), totals(t, sumQuery, streamed)
	_, err := pipeline.Apply(t.Context(), l.crashing(4, true), b)
	wantError(t, err, errCut)

	tries := 0
	ok(pipeline.Apply(t.Context(), tap{db: l.db, before: func(statement string) error {
		if strings.Contains(statement, "GREATEST(generation") {
			if tries++; tries == 3 {
				l.advance(pastLease)
			}
		}
		return nil
	}}, b))(t)
	same(t, "tries for the lease", tries, 3)
	l.settled(b)
}

func TestAnyHistoryEndsWithTheTargetEqualToItsSelect(t *testing.T) {
	queries := []string{sumQuery, maxQuery,
		"WITH pairs AS (SELECT k, v, COUNT(*) AS n FROM t GROUP BY k, v) SELECT k, MAX(n) AS total FROM pairs GROUP BY k"}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			l, random := newLab(t), rand.New(rand.NewPCG(seed, 0))
			var query string
			var b *pipeline.Bundle
			redefine := func() {
				query = queries[random.IntN(len(queries))]
				strategy := []pipeline.Strategy{streamed, dynamic}[random.IntN(2)]
				b = totals(t, query, with(strategy, shared{every: time.Duration(1+random.IntN(2)) * 2 * day}))
			}
			// refusable is for operations that a crash or a long pause may rule out.
			refusable := func(err error) {
				if refusal := (*pipeline.RefusalError)(nil); !errors.As(err, &refusal) {
					l.must(err)
				}
			}
			converge := func() {
				l.apply(b, pipeline.AllowRebuild())
				l.refresh(b)
				l.equals("totals", query)
			}
			redefine()
			for range 40 {
				k, v := fmt.Sprintf("NULLIF('k%d', 'k0')", random.IntN(3)), random.IntN(4)
				l.exec([]string{
					fmt.Sprintf("INSERT INTO t VALUES (%d, %s, %d), (9, 'a', NULL)", v, k, v),
					fmt.Sprintf("UPDATE t SET k = %s, v = v + 1 WHERE id = %d", k, v),
					fmt.Sprintf("DELETE FROM t WHERE v = %d", v),
				}[random.IntN(3)])
				switch action := random.IntN(8); action {
				case 0, 1:
					redefine()
					_, err := pipeline.Apply(t.Context(), l.crashing(1+random.IntN(30), action == 0), b, pipeline.AllowRebuild())
					if err != nil {
						wantError(t, err, errCut)
					}
					l.advance(pastLease)
				case 2:
					refusable(pipeline.Suspend(t.Context(), l.db, b))
				case 3:
					refusable(pipeline.Resume(t.Context(), l.db, b))
				case 4:
					for _, task := range l.shown("SHOW TASKS", "name") {
						l.exec("ALTER TASK " + task + " SUSPEND")
					}
				case 5:
					l.advance(time.Duration(1+random.IntN(20)) * day)
				case 6:
					err := pipeline.Refresh(t.Context(), l.db, b)
					if refusable(err); err == nil {
						l.equals("totals", query)
					}
				case 7:
					converge()
				}
			}
			converge()
			l.must(pipeline.Resume(t.Context(), l.db, b))
			l.settled(b)
			l.must(pipeline.Drop(t.Context(), l.db, b))
			same(t, "objects after Drop", l.objects(), nil)
		})
	}
}
