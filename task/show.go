package task

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/ddl"
	"github.com/firn/firn/internal/show"
)

// Querier is what this package needs of a *sql.DB, *sql.Conn or *sql.Tx.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Info is what SHOW TASKS says about a task, which leaves out the timeout,
// retries, failure limit and session parameters. NULL reads as the zero value.
type Info struct {
	Name      dialect.Name
	CreatedOn time.Time
	Owner     dialect.Ident
	Comment   string
	// Warehouse is zero for a serverless task.
	Warehouse dialect.Ident
	// Schedule is the text as it was written. Every or Cron holds what it means.
	Schedule         string
	Every            time.Duration
	Cron             string
	TargetCompletion time.Duration
	ErrorIntegration dialect.Ident
	After            []dialect.Name
	When             string
	Body             string
	// Suspended is true of any task that is not started.
	Suspended bool
	// LastSuspendedOn and LastSuspendedReason, such as USER_SUSPENDED or
	// SUSPENDED_DUE_TO_ERRORS, may still be set after the task is resumed.
	LastSuspendedOn     time.Time
	LastSuspendedReason string
	// LastCommittedOn is when the task's present version took effect.
	LastCommittedOn time.Time
}

// List returns the tasks in a schema, written as schema or database.schema;
// empty is the session's. It sends one statement and needs no warehouse.
func List(ctx context.Context, db Querier, schema string) ([]Info, error) {
	return tasks.List(ctx, db, schema)
}

// Lookup returns the task that has exactly this name, if the role can see one.
func Lookup(ctx context.Context, db Querier, name string) (info Info, found bool, err error) {
	return tasks.Lookup(ctx, db, name)
}

var tasks = show.Objects[Info]{
	Plural: "TASKS",
	Needed: []string{"comment", "warehouse", "schedule", "state"},
	Decode: func(r *show.Row) Info {
		info := Info{
			Name:                r.Name(),
			CreatedOn:           r.Time("created_on"),
			Owner:               r.Ident("owner"),
			Comment:             r.Text("comment"),
			Warehouse:           r.Ident("warehouse"),
			Schedule:            r.Optional("schedule"),
			ErrorIntegration:    r.Ident("error_integration"),
			After:               predecessors(r.Text("predecessors")),
			When:                r.Text("condition"),
			Body:                r.Text("definition"),
			Suspended:           r.Keyword("state") != "STARTED",
			LastSuspendedOn:     r.Time("last_suspended_on"),
			LastSuspendedReason: r.Optional("last_suspended_reason"),
			LastCommittedOn:     r.Time("last_committed_on"),
		}
		info.Every, info.Cron = parseSchedule(info.Schedule)
		info.TargetCompletion, _ = ddl.ParseSpan(r.Text("target_completion_interval"))
		return info
	},
}

// predecessors reads a JSON array of names, or else a plain list of them.
func predecessors(text string) []dialect.Name {
	var items []string
	if json.Unmarshal([]byte(text), &items) != nil {
		items = []string{text}
	}
	var names []dialect.Name
	for _, item := range items {
		names = append(names, show.ParseNames(item)...)
	}
	return names
}
