package deploy

import (
	"context"
	"slices"

	"github.com/firn/firn/dynamic"
	"github.com/firn/firn/task"
)

// Refresh brings each target up to date, in order. It changes no object, so it takes no lease.
func Refresh(ctx context.Context, db DB, b *Bundle) error {
	var graphs [][]*object // for each step, the tasks that it runs
	plan, err := settled(ctx, db, operation(b, func(p *planner, decisions []*decision) {
		graphs = nil
		for _, d := range decisions {
			runner := p.runner(d)
			if runner == nil {
				continue
			}
			reasons, stale := p.diagnose(d)
			p.refuseRebuild(d, reasons, stale)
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
	if err != nil {
		return err
	}
	for i, step := range plan.Steps {
		if err := runWhenIdle(ctx, db, step.SQL, graphs[i]); err != nil {
			return &StepError{Step: step, Done: plan.Steps[:i], Err: err}
		}
	}
	return nil
}

// runWhenIdle sends a statement that runs a graph of tasks. EXECUTE TASK ... AWAIT does not
// queue behind a scheduled run: it fails, with no documented code. So the history tells that
// failure from the task's own.
func runWhenIdle(ctx context.Context, db DB, sql string, graph []*object) error {
	retried := false
	for poll := firstPoll; ; poll = min(2*poll, lastPoll) {
		_, err := db.ExecContext(ctx, sql)
		if err == nil || graph == nil {
			return err
		}
		switch states := latestStates(ctx, db, graph); {
		case slices.Contains(states, task.Executing):
		case retried || len(states) == 0 || slices.ContainsFunc(states, hasFailed):
			return err
		default:
			retried = true // the run that was in the way may have ended since
		}
		if err := sleep(ctx, poll); err != nil {
			return err
		}
	}
}

func hasFailed(state task.RunState) bool {
	return state == task.Failed || state == task.FailedAndSuspended || state == task.Canceled
}

// latestStates returns the state of each task's latest run that has begun, as far as it can be read.
func latestStates(ctx context.Context, db DB, graph []*object) (states []task.RunState) {
	for _, t := range graph {
		runs, _ := task.History(ctx, db, t.name.String(), task.HistoryOptions{Limit: historyDepth})
		runs = slices.DeleteFunc(runs, func(r task.Run) bool { return r.State == task.Scheduled })
		if slices.ContainsFunc(runs, func(r task.Run) bool { return r.State == task.Executing }) {
			return []task.RunState{task.Executing}
		}
		if len(runs) > 0 {
			states = append(states, runs[0].State)
		}
	}
	return states
}
