package deploy

import (
	"context"
	"slices"

	"github.com/firn/firn/dialect"
)

// operation makes an Operation of a function that plans for what is live of a bundle.
func operation(b *Bundle, plan func(p *planner, decisions []*decision)) Operation {
	return func(ctx context.Context, db DB, _ map[dialect.Name]int) (*Plan, error) {
		o, targets, err := observe(ctx, db, b)
		if err != nil {
			return nil, err
		}
		decisions, refusals := o.claimAll(targets)
		if len(refusals) > 0 {
			return nil, refusals
		}
		if o.sources(decisions, o.dependsOnSources); o.err != nil {
			return nil, o.err
		}
		p := planner{world: o.world}
		plan(&p, decisions)
		return p.finish(&Plan{}, targets)
	}
}

// dependsOnSources reports whether it takes a look at a target's sources to tell if it is stale:
// at the age of a view that may have been replaced, or at the retention of an idle table's source.
func (w *world) dependsOnSources(d *decision) bool {
	onView := func(o *object) bool { return o.stream.SourceKind == dialect.ViewSource }
	return slices.ContainsFunc(d.live.streams, onView) || w.idleFor(d.live) > 0
}

// DropAll is the operation that removes a bundle's objects, readers first.
func DropAll(b *Bundle) Operation {
	return operation(b, func(p *planner, decisions []*decision) {
		accounted := namesOf(decisions)
		for _, d := range slices.Backward(decisions) {
			p.dropDeployment(d.name, d.live, "the pipeline is dropped")
			p.dropLeftStages(d.target, accounted)
		}
	})
}

// runner returns the task or dynamic table of a deployed target, or nil with a refusal.
// An old replica's inner stage may be gone, which is no fault.
func (p *planner) runner(d *decision) *object {
	p.pipeline = d.name
	switch runner := d.live.runner(); {
	case d.superseded && !d.live.exists():
	case d.live.target == nil || d.live.target.name != d.name:
		p.refusals.add(d.name, ErrNotDeployed, "it has no "+d.kind().noun()+"; call Apply")
	case runner == nil:
		p.refusals.add(d.name, ErrNotDeployed, "its task is missing; call Apply")
	default:
		return runner
	}
	return nil
}

func (p *planner) refuseRebuild(d *decision, reasons []string, stale bool) {
	if len(reasons) > 0 {
		p.refusals = append(p.refusals, Refusal{Pipeline: d.name, Cause: ErrRebuildNeeded, Reasons: reasons, Stale: stale})
	}
}

func (p *planner) setPaused(runner *object, paused bool) {
	if m := runner.marker; m.Paused != paused {
		m.Paused = paused
		p.setComment(runner.ref, runner.note, m, "record whether Apply should leave it suspended")
	}
}

// Suspend is the operation that pauses a bundle's refreshes and alerts.
func Suspend(b *Bundle) Operation {
	return operation(b, func(p *planner, decisions []*decision) {
		for _, d := range slices.Backward(decisions) {
			runner := p.runner(d)
			if runner == nil {
				continue
			}
			for _, o := range []*object{d.live.alert, runner} {
				if o != nil && !o.suspended {
					p.add(Alter, o.ref, o.alter("SUSPEND"), "the pipeline is paused")
				}
			}
			p.setPaused(runner, true)
		}
	})
}

// Resume is the operation that undoes Suspend, or any other suspension.
func Resume(b *Bundle) Operation {
	const reason = "the pipeline is resumed"
	return operation(b, func(p *planner, decisions []*decision) {
		for _, d := range decisions {
			runner := p.runner(d)
			if runner == nil {
				continue
			}
			faults := p.streamFaults(d.target, d.live, !d.superseded && len(d.differences(d.live)) == 0)
			p.refuseRebuild(d, faults, true)
			if runner.suspended {
				p.setPaused(runner, false)
				if runner.kind == kindTask {
					p.restart(runner.ref, reason)
				} else {
					p.add(Alter, runner.ref, runner.alter("RESUME"), reason)
				}
			}
			if alert := d.live.alert; alert != nil && alert.suspended {
				p.add(Alter, alert.ref, alert.alter("RESUME"), reason)
			}
		}
	})
}
