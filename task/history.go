package task

import (
	"context"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/show"
)

// RunState is how far a run has got. Snowflake may add to the states named here.
type RunState string

// The states of a run.
const (
	Scheduled          RunState = "SCHEDULED"
	Executing          RunState = "EXECUTING"
	Succeeded          RunState = "SUCCEEDED"
	Skipped            RunState = "SKIPPED" // its WHEN was false
	Failed             RunState = "FAILED"
	FailedAndSuspended RunState = "FAILED_AND_AUTO_SUSPENDED"
	Canceled           RunState = "CANCELLED"
)

// Run is one run of a task. Times that it has not reached are zero.
type Run struct {
	State        RunState
	QueryID      string
	ErrorCode    string
	ErrorMessage string
	ScheduledAt  time.Time
	StartedAt    time.Time
	CompletedAt  time.Time
}

// HistoryOptions narrows a [History].
type HistoryOptions struct {
	// Limit is the most runs to return, up to 10,000. Zero is 100.
	Limit int
	// Within is how far to look back. Zero is all that Snowflake keeps, 7 days.
	Within time.Duration
	// ErrorsOnly leaves out the runs that did not fail and were not canceled.
	ErrorsOnly bool
}

// History returns a task's runs, newest first. The first may be one that is
// only scheduled. It is a query, so the session needs a warehouse.
func History(ctx context.Context, db Querier, name string, opts HistoryOptions) ([]Run, error) {
	of, err := dialect.ParseName(name)
	if err != nil {
		return nil, err
	}
	query, err := show.History{
		Function: "TASK_HISTORY", Of: of, Arguments: historyArguments(of),
		Start: "SCHEDULED_TIME_RANGE_START", OrderBy: "scheduled_time",
		Limit: opts.Limit, Within: opts.Within, ErrorsOnly: opts.ErrorsOnly,
	}.SQL()
	if err != nil {
		return nil, err
	}
	needed := []string{"state", "error_message", "scheduled_time", "completed_time"}
	return show.ReadNamed(ctx, db, query, of, needed, func(r *show.Row) Run {
		return Run{
			State:        RunState(r.Keyword("state")),
			QueryID:      r.Text("query_id"),
			ErrorCode:    r.Text("error_code"),
			ErrorMessage: r.Text("error_message"),
			ScheduledAt:  r.Time("scheduled_time"),
			StartedAt:    r.Time("query_start_time"),
			CompletedAt:  r.Time("completed_time"),
		}
	})
}

// historyArguments names the task in full where it can. The limit applies before
// any WHERE, so namesakes in other schemas could otherwise crowd it out.
func historyArguments(of dialect.Name) []string {
	arguments := []string{show.NameArgument("TASK_NAME", of.Object)}
	if !of.Database.IsZero() {
		arguments = append(arguments, show.NameArgument("DATABASE_NAME", of.Database), show.NameArgument("SCHEMA_NAME", of.Schema))
	}
	return arguments
}
