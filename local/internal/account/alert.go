package account

import (
	"context"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/syntax"
)

// alert runs an action whenever its condition returns a row.
type alert struct {
	header
	timer
	condition, action syntax.Body
	lastSuccess       time.Time // the scheduled time of the last run whose condition could be evaluated
	running           bool
}

// alertRun is a row of ALERT_HISTORY.
type alertRun struct {
	run
	condition, action string
	cause             string
	previous          time.Time // the alert's lastSuccess before it
	conditionQuery    string
}

func (sc *scope) newAlert(h header, st *syntax.CreateAlert) (object, error) {
	if err := checkAlertCondition(st.Condition); err != nil {
		return nil, err
	}
	al := &alert{header: h, condition: st.Condition, action: st.Action, lastSuccess: sc.now}
	sc.jobs = append(sc.jobs, al)
	return al, nil
}

func checkAlertCondition(condition syntax.Body) error {
	switch condition.Statement.(type) {
	case *syntax.Query, *syntax.Show, *syntax.ShowGrants, *syntax.CallProcedure, *syntax.Pipe:
		return nil
	default:
		return codeSyntax.compile("The condition of an alert must be a SELECT, SHOW or CALL.")
	}
}

func (al *alert) release(a *Account) { a.unschedule(al) }

func (sc *scope) alterAlert(al *alert, action syntax.Action) error {
	switch action := action.(type) {
	case *syntax.Suspend:
		al.timer = timer{}
	case *syntax.Resume:
		if !al.options.has(optSchedule) {
			return unsupported("alerts on new data, which have no SCHEDULE")
		}
		if !al.started {
			al.start(al.options, sc.now)
		}
	case *syntax.ModifyBody:
		al.action = action.Body
	case *syntax.ModifyCondition:
		if err := checkAlertCondition(action.Condition); err != nil {
			return err
		}
		al.condition = action.Condition
	default:
		before := al.options[optSchedule]
		if err := setOptions(&al.header, action); err != nil {
			return err
		}
		if al.started && al.options[optSchedule] != before {
			al.start(al.options, sc.now)
		}
	}
	return nil
}

func (al *alert) due(*Account) time.Time { return al.next }

func (al *alert) fire(ctx context.Context, a *Account, due time.Time) error {
	al.next = al.schedule(due)
	return a.runAlert(ctx, al, due, bySchedule)
}

func (sc *scope) executeAlert(name dialect.Name) (*Result, error) {
	al, err := find[*alert](sc, syntax.KindAlert, name)
	if err != nil {
		return nil, err
	}
	return status("Alert %s is scheduled to run immediately.", al.name.Stored()), sc.runAlert(sc.ctx, al, sc.clock.stamp(), "EXECUTE ALERT")
}

// runAlert records the run's outcome. An error means that it was interrupted.
func (a *Account) runAlert(ctx context.Context, al *alert, at time.Time, cause string) error {
	if al.running {
		return nil
	}
	al.running = true
	defer func() { al.running = false }()
	a.clock.tick()
	r := alertRun{condition: al.condition.Text, action: al.action.Text, cause: cause, previous: al.lastSuccess}
	r.serial, r.at = a.nextSerial(), at
	s := a.newSession(al.fullName())
	defer s.end()
	s.alert, s.role, s.warehouse = &r, al.owner, al.options[optWarehouse]

	found, err := s.run(ctx, al.condition.Statement, input{text: al.condition.Text})
	switch {
	case err != nil:
		r.state = "CONDITION_FAILED"
	case len(found.Rows) == 0:
		r.state, al.lastSuccess = "CONDITION_FALSE", at
	default:
		r.state, r.conditionQuery, al.lastSuccess = "TRIGGERED", found.QueryID, at
		if _, err = s.run(ctx, al.action.Statement, input{text: al.action.Text, countOnly: true}); err != nil {
			r.state = "ACTION_FAILED"
		}
	}
	stop := interruption(ctx, err)
	if stop != nil {
		r.state = stateCancelled
	} else if err != nil {
		r.failure = classify(err)
	}
	r.completed = a.clock.now
	a.alertRuns.add(al.fullName(), r)
	return stop
}
