package deploy

import (
	"fmt"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/delta"
)

// marker returns the fields that every object of a generation has.
func (t *target) marker(r role, g generation) marker {
	return marker{Layout: layoutVersion, Role: r, Of: t.name.Object.Stored(), StageOf: t.stageOf.Stored(), Generation: g.number}
}

// storeMarker adds the record of what the rows mean.
func (t *target) storeMarker(r role, g generation) marker {
	m := t.marker(r, g)
	m.Meaning, m.Schema, m.Revision = t.meaning, schemaSQL(t.name), t.revision
	return m
}

// renderer is the version to record for a target that is not replaced.
func (d *decision) renderer() int {
	if d.warning != "" {
		return d.live.target.marker.Renderer
	}
	return max(d.live.target.marker.Renderer, delta.RendererVersion)
}

// grantedBefore is the record of readers that a new target may claim from its first moment.
func (p *planner) grantedBefore(d *decision) string {
	switch {
	case p.script:
		return d.readersDigest()
	case d.live.target != nil:
		return d.live.target.marker.Readers // its grants are carried over
	}
	return ""
}

// finishTarget grants to the readers, and then brings the target's comment from what it has to
// what is wanted. The comment is last, so it never claims what has not happened.
func (p *planner) finishTarget(d *decision, has *object, wanted marker) {
	on := ref{d.kind(), d.name}
	wanted.Readers = d.readersDigest()
	if p.script || has.marker.Readers != wanted.Readers {
		for _, role := range d.readers {
			p.add(Alter, on, selectFor(role).sql(on), "let a reader select from the target")
		}
	}
	if !has.says(d.comment, wanted) {
		p.setComment(on, d.comment, wanted, "record the comment, revision and settings")
	}
}

// displacedRef is where the live target ends up when a generation takes its name.
func displacedRef(d *decision, g generation) ref {
	if d.live.isDynamic() && d.dynamic != nil {
		return ref{kindDynamic, g.next()}
	}
	return ref{d.live.target.kind, g.old()}
}

// takeName publishes a target that was built as g.next. Unlike CREATE OR REPLACE, these
// statements fail once another deployer has dropped that object.
func (p *planner) takeName(d *decision, g generation) {
	old, next := ref{d.live.target.kind, d.name}, ref{d.kind(), g.next()}
	carried := &carry{from: old, to: next}
	hazards := p.replacementHazards(d)
	for _, granted := range p.grants[d.live.target.name] {
		if !granted.fits(next.kind) {
			hazards = append(hazards, Hazard{LosesGrant, fmt.Sprintf("%s for %s cannot be carried over", granted.privilege, granted.grantee)})
			continue
		}
		carried.copied = append(carried.copied, granted)
		p.add(Alter, next, granted.sql(next), "carry a grant over").unfenced = true
	}

	if old.kind == next.kind {
		step := p.add(Alter, next, next.alter("SWAP WITH "+d.name.String()), "publish the new table")
		step.Hazards, step.carry = hazards, carried
		p.publish(step)
		return
	}
	back := []undo{{
		sql:       "ALTER " + string(old.kind) + " IF EXISTS " + g.old().String() + " RENAME TO " + d.name.String(),
		otherwise: fmt.Sprintf("%s may be missing until the next Apply", d.name),
	}}
	step := p.add(Alter, old, old.alter("RENAME TO "+g.old().String()), "make way for a target of another kind")
	hazards = append(hazards, Hazard{LeavesGap, fmt.Sprintf("%s does not exist between this statement and the next", d.name)})
	p.publish(step)
	step.Hazards, step.carry, step.ifFailed = hazards, carried, back
	step = p.add(Alter, next, next.alter("RENAME TO "+d.name.String()), "publish the new target")
	step.unfenced, step.ifSkipped, step.ifFailed = true, back, back
}

// replacementHazards is what replacing the live target may cost.
func (p *planner) replacementHazards(d *decision) (hazards []Hazard) {
	if d.build {
		hazards = historyHazards(d.live)
	}
	inBundle := make(map[dialect.Name]bool, len(d.downstream))
	for _, reader := range d.downstream {
		inBundle[reader.name] = true
	}
	for _, s := range p.streamsOn[d.name] {
		_, m := readMarker(s.Comment)
		owner := inSchema(m.Of, s.Name)
		switch {
		case m.Of == "":
			hazards = append(hazards, Hazard{BreaksStream, fmt.Sprintf("stream %s, which is not firn's, stops working", s.Name)})
		case !inBundle[owner]:
			hazards = append(hazards, Hazard{BreaksStream, fmt.Sprintf("%s, which is not in this bundle, will need a rebuild", owner)})
		}
	}
	return hazards
}

func historyHazards(live *deployment) (hazards []Hazard) {
	for _, s := range live.streams {
		if !s.stream.AppendOnly {
			continue
		}
		source := "the source"
		if !s.stream.Source.IsZero() {
			source = s.stream.Source.String()
		}
		hazards = append(hazards, Hazard{LosesHistory, "rows that were purged from " + source + " drop out of the totals"})
	}
	return hazards
}
