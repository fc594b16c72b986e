package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/firn/firn/dialect"
)

// Plan is the steps that an operation comes to.
type Plan struct {
	Steps      []Step
	Rebuilds   Refusals // each with ErrRebuildNeeded, whether or not that is allowed
	Superseded []dialect.Name
	Warnings   []string

	world   *world
	targets []*target
}

// Operation reads the database and plans. Numbers holds the generation number that the lease
// of each schema gave out; it is nil before the leases are taken.
type Operation func(ctx context.Context, db DB, numbers map[dialect.Name]int) (*Plan, error)

// Preview returns the plan for applying b, including rebuilds that the policy does not allow.
func Preview(ctx context.Context, db DB, b *Bundle, policy Policy) (*Plan, error) {
	return settled(ctx, db, func(ctx context.Context, db DB, _ map[dialect.Name]int) (*Plan, error) {
		return planApply(ctx, db, b, policy, nil, true)
	})
}

// Apply is the operation that makes the database what b describes.
func Apply(b *Bundle, policy Policy) Operation {
	return func(ctx context.Context, db DB, numbers map[dialect.Name]int) (*Plan, error) {
		plan, err := planApply(ctx, db, b, policy, numbers, numbers != nil)
		if err == nil && !policy.AllowRebuild && len(plan.Rebuilds) > 0 {
			return nil, plan.Rebuilds
		}
		return plan, err
	}
}

// planApply leaves grants and hazards out unless the plan is to be whole. A draft needs neither,
// and would fail to read them from a target that the lease's holder is replacing.
func planApply(ctx context.Context, db DB, b *Bundle, policy Policy, numbers map[dialect.Name]int, whole bool) (*Plan, error) {
	o, targets, err := observe(ctx, db, b)
	if err != nil {
		return nil, err
	}
	for _, t := range targets {
		if o.absent[schemaOf(t.name)] {
			return nil, fmt.Errorf("%s: the schema %s does not exist, or this role may not see it", t.name, schemaSQL(t.name))
		}
	}
	decisions, refusals := o.claimAll(targets)
	if len(refusals) > 0 {
		return nil, refusals
	}
	for _, d := range decisions {
		if !d.superseded && d.isOutdated() && d.live.target.tracked {
			o.allStreams()
		}
	}
	o.sourceColumns(o.sources(decisions, every))
	o.decide(decisions, policy)
	if whole {
		o.dependents(decisions)
	}
	if o.sourceDetails(decisions); o.err != nil {
		return nil, o.err
	}
	if refusals := o.vet(decisions); len(refusals) > 0 {
		return nil, refusals
	}
	return o.plan(targets, decisions, numbers)
}

// plan turns decisions into steps.
func (w *world) plan(targets []*target, decisions []*decision, numbers map[dialect.Name]int) (*Plan, error) {
	plan := &Plan{Warnings: neverRefreshed(targets)}
	var current []*decision
	for _, d := range decisions {
		if d.superseded {
			plan.Superseded = append(plan.Superseded, d.name)
			continue
		}
		current = append(current, d)
		if len(d.why) > 0 {
			plan.Rebuilds = append(plan.Rebuilds, Refusal{Pipeline: d.name, Cause: ErrRebuildNeeded, Reasons: d.why, Stale: d.stale})
		}
		if d.warning != "" {
			plan.Warnings = append(plan.Warnings, d.warning)
		}
	}

	p := planner{world: w}
	for _, d := range current {
		p.tidy(d)
	}
	for _, d := range slices.Backward(current) {
		p.raiseLag(d)
	}
	next := w.lastGeneration(targets) + 1
	for _, d := range current {
		if d.build {
			p.build(d, generation{d.name, max(next, numbers[schemaOf(d.name)])})
		} else {
			p.converge(d)
		}
	}
	accounted := namesOf(decisions)
	for _, d := range current {
		p.dropLeftStages(d.target, accounted)
	}
	return p.finish(plan, targets)
}

func (p *planner) finish(plan *Plan, targets []*target) (*Plan, error) {
	if err := cmp.Or(p.err, p.refusals.err()); err != nil {
		return nil, err
	}
	plan.Steps, plan.world, plan.targets = p.steps, p.world, targets
	return plan, nil
}

// tidy clears up after an Apply that was cut off. It comes before all else because it is the
// fence: a deployer that merely stalled can no longer publish what is dropped here.
func (p *planner) tidy(d *decision) {
	p.pipeline = d.name
	if old := d.live.target; old != nil && old.name != d.name {
		p.add(Alter, old.ref, old.alter("RENAME TO "+d.name.String()), "give the name back: a change of strategy was cut off")
	}
	p.dropAll(d.live.garbage, "it was never published, or has been superseded")
}

func (p *planner) build(d *decision, g generation) {
	p.pipeline = d.name
	p.trackOutsideSources(d.target)
	if d.dynamic != nil {
		p.buildDynamic(d, g)
	} else {
		p.buildStream(d, g)
	}
	old := d.live.parts()
	if d.live.target != nil && (d.dynamic != nil || d.live.isDynamic()) {
		old = append(old, &object{ref: displacedRef(d, g), marker: d.live.target.marker})
	}
	p.dropAll(old, "it has been superseded")
	p.watch(d, g, nil)
}

// converge changes in place whatever differs in a target that needs no rebuild.
func (p *planner) converge(d *decision) {
	p.pipeline = d.name
	if d.dynamic != nil {
		p.convergeDynamic(d)
	} else {
		p.convergeStream(d)
	}
	p.watch(d, d.live.gen, d.live.alert)
}

func namesOf(decisions []*decision) map[dialect.Name]bool {
	names := make(map[dialect.Name]bool, len(decisions))
	for _, d := range decisions {
		names[d.name] = true
	}
	return names
}

// dropLeftStages removes the inner stages that t had under an earlier definition: those that are
// not yet accounted for.
func (p *planner) dropLeftStages(t *target, accounted map[dialect.Name]bool) {
	for _, stage := range p.stages[t.name] {
		if !accounted[stage] {
			accounted[stage] = true
			p.dropDeployment(stage, p.find(stage, t.kind()), "its stage is no longer part of "+t.name.String())
		}
	}
}

// dropDeployment removes all of a target. Garbage goes first, or it could pass for live once
// the rest is gone.
func (p *planner) dropDeployment(name dialect.Name, live *deployment, reason string) {
	p.pipeline = name
	p.dropAll(live.garbage, reason)
	objects := live.parts()
	if live.target != nil {
		objects = append(objects, live.target)
	}
	first := len(p.steps)
	p.dropAll(objects, reason)
	for i := first; i < len(p.steps); i++ {
		if step := &p.steps[i]; step.Object == live.gen.state() {
			step.Hazards = historyHazards(live)
		}
	}
}

// dropOrder lets an Apply go on from any point without a rebuild: while the state exists,
// its streams do, and the rest can be made again.
var dropOrder = []role{roleAlert, roleFollowUp, roleTask, roleTarget, roleState, roleStream}

func (p *planner) dropAll(objects []*object, reason string) {
	objects = slices.Clone(objects)
	slices.SortStableFunc(objects, func(a, b *object) int {
		return cmp.Compare(slices.Index(dropOrder, a.marker.Role), slices.Index(dropOrder, b.marker.Role))
	})
	if slices.ContainsFunc(objects, func(o *object) bool { return o.marker.Role == roleFollowUp }) {
		for _, o := range objects {
			if o.marker.Role == roleTask && !o.suspended {
				p.add(Alter, o.ref, o.alter("SUSPEND"), "a graph of tasks can change only while its root is suspended")
			}
		}
	}
	for _, o := range objects {
		step := p.add(Drop, o.ref, o.drop(), reason)
		if o.marker.Role == roleState {
			step.spares, _ = generationOf(p.pipeline, o.name)
		}
	}
}
