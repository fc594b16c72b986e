package task_test

import (
	"testing"
	"time"

	"github.com/firn/firn/internal/ddl/ddltest"
	"github.com/firn/firn/task"
)

func TestCreate(t *testing.T) {
	serverless := task.Task{
		Name: "db.s.t", InitialSize: task.XSmall, Timeout: 90 * time.Second, SuspendAfterFailures: task.NeverSuspend,
		Session:          []task.Parameter{task.Bool("autocommit", true), task.Int("WEEK_START", 1), task.Text("QUERY_TAG", "it's")},
		ErrorIntegration: "pager", Comment: `C:\`, Retries: 2, MinTriggerInterval: time.Minute, TargetCompletion: 24 * time.Hour,
		When: "SYSTEM$STREAM_HAS_DATA('s')", Body: "CALL p();", OrReplace: true,
	}
	child := task.Task{Name: "s.c", Warehouse: "WH", After: []string{"s.a", "b"}, Body: "CALL p()", IfNotExists: true}
	nightly := task.Task{Name: "t", Cron: " 0  6 * * MON-FRI Europe/Oslo", Body: "CALL p()"}
	literals := task.Task{Name: "t", Body: "CALL p('one\ntwo', $$three\nfour$$,\n'a;b$$c')"}
	ddltest.Statements(t, map[string]func() (string, error){
		`CREATE OR REPLACE TASK db.s.t
  USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE = 'XSMALL'
  AUTOCOMMIT = TRUE,
  WEEK_START = 1,
  QUERY_TAG = 'it''s'
  USER_TASK_TIMEOUT_MS = 90000
  SUSPEND_TASK_AFTER_NUM_FAILURES = 0
  ERROR_INTEGRATION = pager
  COMMENT = 'C:\\'
  TASK_AUTO_RETRY_ATTEMPTS = 2
  USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS = 60
  TARGET_COMPLETION_INTERVAL = '24 HOURS'
  WHEN SYSTEM$STREAM_HAS_DATA('s')
AS
  CALL p()`: serverless.CreateSQL,
		"CREATE TASK IF NOT EXISTS s.c\n  WAREHOUSE = wh\n  AFTER s.a, b\nAS\n  CALL p()":      child.CreateSQL,
		"CREATE TASK t\n  SCHEDULE = 'USING CRON 0 6 * * MON-FRI Europe/Oslo'\nAS\n  CALL p()": nightly.CreateSQL,
		"CREATE TASK t\nAS\n  CALL p('one\ntwo', $$three\nfour$$,\n  'a;b$$c')":                literals.CreateSQL,
	})
}

func TestCommands(t *testing.T) {
	bare := task.Task{Name: "T"}
	ddltest.Statements(t, map[string]func() (string, error){
		"ALTER TASK t RESUME":                bare.ResumeSQL,
		"ALTER TASK t SUSPEND":               bare.SuspendSQL,
		"EXECUTE TASK t":                     bare.ExecuteSQL,
		"EXECUTE TASK t AWAIT":               bare.ExecuteAndWaitSQL,
		"DROP TASK IF EXISTS t":              bare.DropSQL,
		"ALTER TASK t REMOVE WHEN":           bare.ModifyWhenSQL,
		"ALTER TASK t MODIFY WHEN TRUE":      task.Task{Name: "t", When: "TRUE -- always"}.ModifyWhenSQL,
		"ALTER TASK t MODIFY AS\n  CALL p()": task.Task{Name: "t", Body: "CALL p()"}.ModifyBodySQL,
	})
	_, err := task.Task{Name: "t u"}.ModifyBodySQL()
	ddltest.Faults(t, err, "t u", "Body")
}

func TestAlterUnsetsWhatIsZero(t *testing.T) {
	wanted := task.Task{
		Name: "t", Warehouse: "wh", Every: 90 * time.Second, SuspendAfterFailures: 3,
		Session: []task.Parameter{task.Bool("AUTOCOMMIT", true), task.Int("WEEK_START", 1)},
	}
	got, err := wanted.AlterSQL()
	ddltest.Equal(t, []string{`ALTER TASK t UNSET
  USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE,
  USER_TASK_TIMEOUT_MS,
  ERROR_INTEGRATION,
  COMMENT,
  TASK_AUTO_RETRY_ATTEMPTS,
  USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS,
  TARGET_COMPLETION_INTERVAL`, `ALTER TASK t SET
  WAREHOUSE = wh
  SCHEDULE = '90 SECONDS'
  AUTOCOMMIT = TRUE,
  WEEK_START = 1
  SUSPEND_TASK_AFTER_NUM_FAILURES = 3`}, got, err)

	got, err = wanted.AlterSQL("timezone", task.Comment, "AUTOCOMMIT")
	ddltest.Equal(t, []string{"ALTER TASK t UNSET COMMENT, TIMEZONE", "ALTER TASK t SET\n  AUTOCOMMIT = TRUE"}, got, err)

	_, err = wanted.AlterSQL("a = 1")
	ddltest.Faults(t, err, "not the name of a parameter")
}

func TestEveryFaultIsReportedAtOnce(t *testing.T) {
	ddltest.Faults(t, task.Task{}.Validate(), "Name", "Body")
	for _, c := range []struct {
		task task.Task
		want []string
	}{
		{task.Task{Every: 9 * time.Second, Timeout: -1, Retries: 31}, []string{"Every 9s", "Timeout -1ns", "Retries 31"}},
		{task.Task{Every: 193 * time.Hour, SuspendAfterFailures: -2, InitialSize: 9}, []string{"8 days or less", "SuspendAfterFailures -2", "Size(9)"}},
		{task.Task{Every: 10500 * time.Millisecond, Cron: "* * * * * UTC"}, []string{"use 10s", "Every is set too"}},
		{task.Task{Warehouse: "w h", InitialSize: task.Small, TargetCompletion: time.Minute}, []string{"w h", "InitialSize SMALL", "TargetCompletion 1m0s"}},
		{task.Task{When: "TRUE; x", ErrorIntegration: "a.b"}, []string{"requires it", "When: a semicolon", "ErrorIntegration"}},
		{task.Task{Every: time.Hour, MinTriggerInterval: time.Minute}, []string{"only a triggered task"}},
		{task.Task{After: []string{"T", "other.u"}, Every: time.Hour, Retries: 1}, []string{"itself", "another schema", "Every", "Retries"}},
		{
			task.Task{Session: []task.Parameter{
				task.Bool("AUTOCOMMIT", false), task.Text("SEARCH_PATH", "x"), task.Text("comment", "x"),
				task.Int("A", 1), task.Int("a", 2), task.Int(`"b"`, 1), {},
			}},
			[]string{"must commit", "SEARCH_PATH", "use its field", "twice", `\"b\"`, `Session ""`},
		},
	} {
		c.task.Name, c.task.Body = "s.t", "CALL p()"
		ddltest.Faults(t, c.task.Validate(), c.want...)
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]task.Size{"": 0, "x-small": task.XSmall, "MEDIUM": task.Medium, "XXLarge": task.XXLarge} {
		got, err := task.ParseSize(text)
		ddltest.Equal(t, want, got, err)
	}
	_, err := task.ParseSize("huge")
	ddltest.Faults(t, err, "huge: there is no such size")
}
