package deploy

import (
	"slices"

	"github.com/firn/firn/dialect"
)

// Action is what a step does to its object.
type Action string

// The actions.
const (
	Create Action = "create"
	Alter  Action = "alter"
	Drop   Action = "drop"
	Run    Action = "run"
)

// Hazard is something that a step may cost.
type Hazard struct{ Code, Detail string }

// The codes of hazards.
const (
	LosesHistory = "loses-history"
	BreaksStream = "breaks-stream"
	LeavesGap    = "leaves-gap"
	LosesGrant   = "loses-grant"
)

// Step is one statement, and why it is sent.
type Step struct {
	Pipeline dialect.Name
	Object   dialect.Name
	Kind     string // of object, in lower case
	Action   Action
	SQL      string
	Reason   string
	Hazards  []Hazard

	// unfenced steps are sent without confirming the lease first. They touch only the
	// deployer's own unpublished generation, or must follow the step before without delay.
	unfenced bool
	// ifSkipped and ifFailed are sent, last first, when the run ends at this step. They
	// differ since a statement that failed may have taken effect, with its reply lost.
	ifSkipped, ifFailed []undo
	// spares is a generation that the target must not be reading when the step is sent.
	spares generation
	// carry is checked for grants that were made while the new target was being filled.
	carry *carry
}

// undo is a statement that puts something back, and what is left if it fails too.
type undo struct{ sql, otherwise string }

// carry is the grants that were copied from one object to another.
type carry struct {
	from, to ref
	copied   []grant
}

// planner collects steps. Its first error sticks.
type planner struct {
	*world
	script bool // for a script, which has no lease and cannot react to a failure

	pipeline dialect.Name
	steps    []Step
	undos    []undo // what a failure at this point would have to put back
	refusals Refusals
	err      error
}

// sql takes the result of rendering a statement.
func (p *planner) sql(text string, err error) string {
	p.check(err)
	return text
}

func (p *planner) check(err error) {
	if p.err == nil {
		p.err = err
	}
}

// add appends a step, and returns it for the caller to finish before adding another.
func (p *planner) add(action Action, on ref, sql, reason string) *Step {
	undos := slices.Clip(p.undos)
	p.steps = append(p.steps, Step{
		Pipeline: p.pipeline, Object: on.name, Kind: on.kind.noun(), Action: action, SQL: sql, Reason: reason,
		ifSkipped: undos, ifFailed: undos,
	})
	return &p.steps[len(p.steps)-1]
}

// create adds a step that makes an object with a derived name, unless that name is someone else's.
func (p *planner) create(on ref, sql, reason string) *Step {
	for _, o := range []*object{p.relations[on.name], p.others[on]} {
		if o != nil && !slices.Contains(p.owned[p.pipeline], o) {
			p.refusals.add(p.pipeline, ErrForeign, o.String()+" has no marker of its own in its comment")
		}
	}
	return p.add(Create, on, sql, reason)
}

// stage adds a step that makes a part of a generation that is not yet published.
func (p *planner) stage(on ref, sql, reason string) {
	p.create(on, sql, reason).unfenced = true
	p.undos = append(p.undos, undo{sql: on.drop()})
}

// publish marks a step as the commit point. Once it has been sent, the generation may be live.
func (p *planner) publish(step *Step) {
	step.ifFailed, p.undos = nil, nil
}

func (p *planner) setComment(on ref, note string, m marker, reason string) {
	p.add(Alter, on, on.alter("SET COMMENT = "+dialect.Quote(m.comment(note))), reason)
}
