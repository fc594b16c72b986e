package deploy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firn/firn/internal/delta"
	"github.com/firn/firn/stream"
	"github.com/firn/firn/task"
)

// hasData is the condition that any of a generation's streams holds changes.
func (t *target) hasData(g generation) (string, error) {
	names := make([]string, len(t.sources))
	for i := range t.sources {
		names[i] = g.stream(i).String()
	}
	return stream.HasData(names...)
}

// optionValues reads the settings of a task that its marker records: all but its warehouse and
// schedule, which SHOW gives reliably. One that is not set is empty.
var optionValues = map[task.Setting]func(task.Task) string{
	task.InitialSize:          func(t task.Task) string { return t.InitialSize.String() },
	task.TargetCompletion:     func(t task.Task) string { return count(int64(t.TargetCompletion.Seconds())) },
	task.MinTriggerInterval:   func(t task.Task) string { return count(int64(t.MinTriggerInterval.Seconds())) },
	task.Timeout:              func(t task.Task) string { return count(t.Timeout.Milliseconds()) },
	task.Retries:              func(t task.Task) string { return count(int64(t.Retries)) },
	task.SuspendAfterFailures: func(t task.Task) string { return count(int64(t.SuspendAfterFailures)) },
	task.ErrorIntegration:     func(t task.Task) string { return stored(t.ErrorIntegration) },
}

func (s *spec) options() map[task.Setting]string {
	options := map[task.Setting]string{}
	for setting, read := range optionValues {
		if value := read(s.task); value != "" {
			options[setting] = value
		}
	}
	return options
}

func (d *decision) taskMarker(g generation) marker {
	m := d.marker(roleTask, g)
	m.Renderer, m.Options, m.Paused = delta.RendererVersion, d.options(), d.paused()
	return m
}

func (p *planner) rootTask(d *decision, g generation, program delta.Program) task.Task {
	root := d.task
	root.Name, root.Body, root.When = g.task().String(), program.Merge, p.sql(d.hasData(g))
	root.Comment = d.taskMarker(g).comment("")
	return root
}

const taskReason = "merge the changes into the state, whenever there are any"

func (p *planner) buildTasks(d *decision, g generation, program delta.Program) {
	on, root := ref{kindTask, g.task()}, p.rootTask(d, g, program)
	first := len(p.steps)
	if p.script {
		p.stage(on, p.sql(root.CreateSQL()), taskReason)
	} else {
		ungated := root
		ungated.When = ""
		p.stage(on, p.sql(ungated.CreateSQL()), taskReason)
		p.add(Run, on, p.sql(root.ExecuteAndWaitSQL()), "run the task once for real: it has only its owner's role, and may fail where this session did not")
		p.add(Alter, on, p.sql(root.ModifyWhenSQL()), "start no warehouse unless a stream has data")
	}
	for _, child := range d.children(g) {
		p.stage(child.ref, p.sql(child.CreateSQL()), followUpReason)
		p.add(Alter, child.ref, child.alter("RESUME"), newTaskReason)
	}
	if !d.paused() {
		p.undos = append(p.undos, undo{sql: on.alter("SUSPEND")})
		p.add(Alter, on, on.alter("RESUME"), newTaskReason)
	}
	for i := first; i < len(p.steps); i++ {
		p.steps[i].unfenced = true
	}
}

const (
	followUpReason = "run a follow-up step after each merge"
	newTaskReason  = "start the task, since a new one is suspended"
)

// child is the task of a follow-up step.
type child struct {
	ref
	task.Task
	settings string
}

// children returns the follow-ups' tasks. Each comes after the one before it.
func (t *target) children(g generation) []child {
	children := make([]child, len(t.followUps))
	after := g.task()
	for i, step := range t.followUps {
		name, m := g.followUp(step.name), t.marker(roleFollowUp, g)
		m.Settings = digestOfSet(
			"position", count(int64(i+1)), "sql", step.sql, "warehouse", stored(t.task.Warehouse),
			"size", t.task.InitialSize.String(), "timeout", count(t.task.Timeout.Milliseconds()),
		)
		children[i] = child{ref{kindTask, name}, task.Task{
			Name: name.String(), After: []string{after.String()}, Body: step.sql, Comment: m.comment(""),
			Warehouse: t.task.Warehouse, InitialSize: t.task.InitialSize, Timeout: t.task.Timeout, Session: t.task.Session,
		}, m.Settings}
		after = name
	}
	return children
}

// convergeTasks alters the live graph of tasks, and leaves its root running unless it is paused.
func (p *planner) convergeTasks(d *decision, program delta.Program) {
	g, live := d.live.gen, d.live.task
	on := ref{kindTask, g.task()}
	running := live != nil && !live.suspended

	// The changes are planned behind a SUSPEND, which is taken out again if there are none.
	first := len(p.steps)
	if running {
		resume := []undo{{on.alter("RESUME"), on.String() + " may be left suspended; the next Apply resumes it"}}
		p.add(Alter, on, on.alter("SUSPEND"), "a task can change only while it is suspended").ifFailed = resume
		p.undos = resume
	}
	unchanged := len(p.steps)
	root := p.rootTask(d, g, program)
	switch {
	case live == nil:
		p.createGraph(d, root, "the task is missing")
	case !d.canAlter(live):
		root.OrReplace = true
		p.createGraph(d, root, "its settings changed in a way that ALTER TASK cannot follow")
	default:
		p.alterRoot(d, root)
		p.convergeChildren(d)
	}

	switch {
	case running && len(p.steps) == unchanged:
		p.steps = p.steps[:first]
	case running:
		p.add(Alter, on, on.alter("RESUME"), "start the task again")
	case !d.paused():
		p.restart(on, "it is suspended, and was not paused through firn")
	}
	p.undos = nil
}

// createGraph makes the live generation's tasks anew. Pending changes are in the streams, so none is lost.
func (p *planner) createGraph(d *decision, root task.Task, reason string) {
	// Children of the old root would pass for the new one's, were the run cut off after the CREATE.
	p.dropAll(d.live.followUps, "its root task is created anew")
	p.create(ref{kindTask, d.live.gen.task()}, p.sql(root.CreateSQL()), reason)
	p.createChildren(d.children(d.live.gen))
}

// canAlter reports whether ALTER TASK can give the live task the wanted settings. It cannot unset
// most options; and a serverless task with no schedule needs a completion interval, which a task
// with a warehouse rejects, so no order of statements leads from one to the other.
func (s *spec) canAlter(live *object) bool {
	wanted := s.options()
	for setting := range live.marker.Options {
		if _, known := optionValues[setting]; known && wanted[setting] == "" {
			return false
		}
	}
	return !s.isTriggered() || s.task.Warehouse != "" || s.hasSchedule(live) && live.task.Warehouse.IsZero()
}

// restart resumes a task that has been idle for some time. Its next scheduled run could come
// after its streams have gone stale, and would then erase the evidence, so one is queued now.
func (p *planner) restart(on ref, reason string) {
	p.add(Alter, on, on.alter("RESUME"), reason)
	p.add(Run, on, p.sql(task.Task{Name: on.name.String()}.ExecuteSQL()), "catch up without waiting for the schedule")
}

func (s *spec) hasSchedule(live *object) bool {
	return live.task.Every == s.task.Every && slices.Equal(strings.Fields(live.task.Cron), strings.Fields(s.task.Cron))
}

func (p *planner) alterRoot(d *decision, root task.Task) {
	live, m := d.live.task, d.taskMarker(d.live.gen)
	m.Renderer = max(m.Renderer, live.marker.Renderer)
	for setting, value := range live.marker.Options {
		if _, known := optionValues[setting]; !known {
			m.Options[setting] = value // a later release set it
		}
	}
	root.Comment = m.comment(live.note)
	switch {
	case live.marker.Renderer < m.Renderer:
		p.add(Alter, live.ref, p.sql(root.ModifyBodySQL()), "this release of firn renders the MERGE differently")
	case d.live.lostMerge():
		p.add(Alter, live.ref, p.sql(root.ModifyBodySQL()), "its MERGE was replaced")
	}
	if live.task.When == "" || d.live.lostCondition() {
		p.add(Alter, live.ref, p.sql(root.ModifyWhenSQL()), "its condition was removed or replaced")
	}

	settings := changedParts(live.marker.Options, m.Options)
	if !d.hasSchedule(live) {
		settings = append(settings, task.Schedule)
	}
	if !sameIdent(live.task.Warehouse, root.Warehouse) {
		settings = append(settings, task.Warehouse)
	}
	reason := "record the task's version and state"
	if len(settings) > 0 {
		reason = "its settings changed: " + strings.ToLower(strings.Trim(fmt.Sprint(settings), "[]"))
	}
	if !live.says(live.note, m) {
		settings = append(settings, task.Comment)
	}
	if len(settings) == 0 {
		return
	}
	statements, err := root.AlterSQL(settings...)
	p.check(err)
	for _, sql := range statements {
		p.add(Alter, live.ref, sql, reason)
	}
}

// convergeChildren makes all the follow-ups anew if any differs: they hold no state.
func (p *planner) convergeChildren(d *decision) {
	children := d.children(d.live.gen)
	same := len(children) == len(d.live.followUps) && !slices.ContainsFunc(children, func(c child) bool {
		live := p.others[c.ref]
		return live == nil || live.marker.Settings != c.settings || len(live.task.After) == 0
	})
	if !same {
		p.dropAll(d.live.followUps, "the follow-up steps changed")
		p.createChildren(children)
		return
	}
	for _, live := range d.live.followUps {
		if live.suspended {
			p.add(Alter, live.ref, live.alter("RESUME"), "it is suspended")
		}
	}
}

func (p *planner) createChildren(children []child) {
	for _, c := range children {
		p.create(c.ref, p.sql(c.CreateSQL()), followUpReason)
		p.add(Alter, c.ref, c.alter("RESUME"), newTaskReason)
	}
}
