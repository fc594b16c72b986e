package deploy

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/firn/firn/dynamic"
	"github.com/firn/firn/task"
)

// Refresh brings each target up to date, in order. It changes no object, so it takes no lease,
// and starts again if a rebuild has replaced what it ran.
func Refresh(ctx context.Context, db DB, b *Bundle) error {
	for {
		plan, graphs, err := planRefresh(ctx, db, b)
		if err != nil {
			return err
		}
		failure := runRefresh(ctx, db, plan.Steps, graphs)
		if again, err := plan.world.overtaken(ctx, db, plan.targets); !again {
			return cmp.Or(failure, err)
		}
	}
}

// planRefresh also returns, for each step, the tasks that it runs.
func planRefresh(ctx context.Context, db DB, b *Bundle) (plan *Plan, graphs [][]*object, err error) {
	plan, err = settled(ctx, db, operation(b, func(p *planner, decisions []*decision) {
		graphs = nil
		for _, d := range decisions {
			runner := p.runner(d)
			if runner == nil {
				continue
			}
			reasons, stale := p.diagnose(d)
			p.refuseRebuild(d, reasons, stale)
			if d.live.taskWasEdited() {
				p.refusals.add(d.name, ErrNotDeployed, "its task's MERGE or condition was replaced; call Apply")
			}
			sql, err := dynamic.Table{Name: runner.name.String()}.RefreshSQL()
			var graph []*object
			if runner.kind == kindTask {
				sql, err = task.Task{Name: runner.name.String()}.ExecuteAndWaitSQL()
				graph = append([]*object{runner}, d.live.followUps...)
			}
			p.add(Run, runner.ref, p.sql(sql, err), "refresh the target, and wait")
			graphs = append(graphs, graph)
		}
	}))
	return plan, graphs, err
}

func runRefresh(ctx context.Context, db DB, steps []Step, graphs [][]*object) error {
	for i, step := range steps {
		if err := runWhenIdle(ctx, db, step.SQL, graphs[i]); err != nil {
			return &StepError{Step: step, Done: steps[:i], Err: err}
		}
	}
	return nil
}

// runWhenIdle sends a statement that runs a graph of tasks. EXECUTE TASK ... AWAIT does not
// queue behind a scheduled run: it fails, with no documented code. So the history tells that
// failure from the task's own.
func runWhenIdle(ctx context.Context, db DB, sql string, graph []*object) error {
	var blamed time.Time // when the last run that may have been in the way was due
	for poll := firstPoll; ; poll = min(2*poll, lastPoll) {
		_, err := db.ExecContext(ctx, sql)
		if err == nil || graph == nil {
			return err
		}
		switch runs := latestRuns(ctx, db, graph); {
		case slices.ContainsFunc(runs, isExecuting):
		case len(runs) == 0 || slices.ContainsFunc(runs, hasFailed) || runs[0].ScheduledAt.Equal(blamed):
			return err
		default:
			blamed = runs[0].ScheduledAt // it may have ended since, but explains only one failure
		}
		if err := sleep(ctx, poll); err != nil {
			return err
		}
	}
}

func isExecuting(r task.Run) bool { return r.State == task.Executing }

func hasFailed(r task.Run) bool {
	return r.State == task.Failed || r.State == task.FailedAndSuspended || r.State == task.Canceled
}

// latestRuns returns each task's run that is under way or else its last, as far as they can be read.
func latestRuns(ctx context.Context, db DB, graph []*object) (latest []task.Run) {
	for _, t := range graph {
		runs, _ := task.History(ctx, db, t.name.String(), task.HistoryOptions{Limit: historyDepth})
		runs = slices.DeleteFunc(runs, func(r task.Run) bool { return r.State == task.Scheduled })
		if len(runs) > 0 {
			latest = append(latest, runs[max(0, slices.IndexFunc(runs, isExecuting))])
		}
	}
	return latest
}
