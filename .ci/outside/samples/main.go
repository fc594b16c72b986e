// Samples prints a script with every form of statement that packages stream
// and task write, one option at a time, for check_sqlfluff.py.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/stream"
	"github.com/firn/firn/task"
)

func main() {
	printStreams()
	printTasks()
}

func printStreams() {
	for _, s := range []stream.Stream{
		{OrReplace: true, AppendOnly: true, ShowInitialRows: true, Comment: `it's C:\`},
		{IfNotExists: true, SourceKind: dialect.ViewSource},
		{SourceKind: dialect.DynamicTableSource},
	} {
		s.Name, s.Source = `db.s."Odd name"`, "db.s.orders"
		printEach(s.CreateSQL, s.SetCommentSQL, s.DropSQL)
	}
}

func printTasks() {
	when := must(stream.HasData("db.s.a", "db.s.b"))
	for _, t := range []task.Task{
		{Warehouse: "wh", Every: time.Minute, When: when, Comment: `it's C:\`, OrReplace: true},
		{Warehouse: "wh", Cron: "0 6 * * MON-FRI Europe/Oslo", Timeout: time.Hour, IfNotExists: true},
		{Session: []task.Parameter{task.Bool("AUTOCOMMIT", true), task.Int("WEEK_START", 1), task.Text("TIMEZONE", "UTC")}},
		{InitialSize: task.XSmall},
		{SuspendAfterFailures: task.NeverSuspend},
		{ErrorIntegration: "pager"},
		{Retries: 3},
		{Warehouse: "wh", When: when, MinTriggerInterval: time.Minute},
		{When: when, TargetCompletion: time.Hour},
		{Warehouse: "wh", After: []string{"db.s.a"}},
		{Warehouse: "wh", After: []string{"db.s.a", "db.s.b"}},
	} {
		t.Name, t.Body = "db.s.refresh", "CALL db.s.p()"
		printEach(t.CreateSQL, t.ModifyBodySQL, t.ModifyWhenSQL, t.ResumeSQL, t.SuspendSQL, t.ExecuteSQL, t.ExecuteAndWaitSQL, t.DropSQL)
		for _, sql := range must(t.AlterSQL()) {
			fmt.Println(sql + ";")
		}
	}
}

func printEach(renderers ...func() (string, error)) {
	for _, render := range renderers {
		fmt.Println(must(render()) + ";")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
