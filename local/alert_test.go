package local_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/firn/firn/local"
)

const alertStates = "SELECT state FROM TABLE(INFORMATION_SCHEMA.ALERT_HISTORY()) ORDER BY scheduled_time"

func TestAResumedAlertNotifiesWhileItsConditionHolds(t *testing.T) {
	l := open(t, createT, "INSERT INTO t VALUES (1, 'a')", `CREATE ALERT watch WAREHOUSE = wh SCHEDULE = '10 MINUTE' IF (EXISTS (SELECT * FROM t))
		THEN CALL SYSTEM$SEND_EMAIL('mail', 'a@example.com, b@example.com', 'Rows', 'There are ' || (SELECT COUNT(*) FROM t))`)
	l.advance(time.Hour) // a new alert is suspended
	l.exec("ALTER ALERT watch RESUME")
	l.advance(10 * time.Minute)
	l.exec("DELETE FROM t")
	l.advance(10 * time.Minute)
	l.want(alertStates, "TRIGGERED; CONDITION_FALSE")
	want := []local.Notification{{
		Time: start.Add(70 * time.Minute), Integration: "MAIL", Recipients: []string{"a@example.com", "b@example.com"}, Subject: "Rows", Body: "There are 1",
	}}
	sameSecond := cmp.Comparer(func(a, b time.Time) bool { return a.Unix() == b.Unix() })
	if diff := cmp.Diff(want, l.engine.Notifications(), sameSecond); diff != "" {
		t.Errorf("notifications (-want +got):\n%s", diff)
	}
}

func TestAnAlertsFailuresGoIntoItsHistory(t *testing.T) {
	l := open(t, "CREATE ALERT watch SCHEDULE = '1 MINUTE' IF (EXISTS (SELECT * FROM t)) THEN CALL SYSTEM$SEND_EMAIL('mail', 'nobody', 's', 'b')",
		"EXECUTE ALERT watch", "CREATE TABLE t AS SELECT 1 AS id", "EXECUTE ALERT watch")
	l.want(alertStates, "CONDITION_FAILED; ACTION_FAILED")
	if sent := l.engine.Notifications(); len(sent) != 0 {
		t.Errorf("got the notifications %+v, want none", sent)
	}
}

func TestAnAlertsActionCanReadTheRowsOfItsCondition(t *testing.T) {
	l := open(t, createT, createRuns, noting("job", ""), `CREATE ALERT watch SCHEDULE = '1 MINUTE'
		IF (EXISTS (SHOW TASKS ->> SELECT "name" FROM $1 WHERE "state" = 'suspended'))
		THEN INSERT INTO t SELECT 1, "name" FROM TABLE(RESULT_SCAN(SNOWFLAKE.ALERT.GET_CONDITION_QUERY_UUID()))`, "EXECUTE ALERT watch")
	l.want("SELECT v FROM t", "JOB")
}
