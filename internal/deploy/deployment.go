package deploy

import (
	"fmt"
	"slices"

	"github.com/firn/firn/dialect"
)

// deployment is what exists of one target. Any part may be missing.
type deployment struct {
	// target is the view or dynamic table. It has another name if a change of strategy
	// was cut off between its two renames.
	target *object
	gen    generation // the live one; zero if nothing was ever published

	state, task, alert *object
	streams, followUps []*object

	garbage []*object // never published, or superseded
}

func (d *deployment) exists() bool { return d.gen.number != 0 }

func (d *deployment) isDynamic() bool { return d.target != nil && d.target.kind == kindDynamic }

// parts returns the live objects, except the target.
func (d *deployment) parts() []*object {
	parts := slices.Concat([]*object{d.state, d.task, d.alert}, d.streams, d.followUps)
	return slices.DeleteFunc(parts, func(o *object) bool { return o == nil })
}

// runner returns what does the refreshing: the dynamic table or the task.
func (d *deployment) runner() *object {
	if d.isDynamic() {
		return d.target
	}
	return d.task
}

// store returns what holds the rows, and with them the record of their meaning.
func (d *deployment) store() *object {
	if d.isDynamic() {
		return d.target
	}
	return d.state
}

func (d *deployment) revision() (revision int) {
	for _, o := range []*object{d.target, d.state} {
		if o != nil {
			revision = max(revision, o.marker.Revision)
		}
	}
	return revision
}

// claim returns t's deployment, or why firn must keep off its name.
func (w *world) claim(t *target) (*deployment, Refusals) {
	var refusals Refusals
	for _, o := range w.newer {
		if _, derived := generationOf(t.name, o.name); derived || o.name == t.name {
			refusals.add(t.name, ErrNewerLayout, fmt.Sprintf("%s has layout %d, and this release knows %d", o.ref, o.marker.Layout, layoutVersion))
			return &deployment{}, refusals
		}
	}
	switch o := w.relations[t.name]; {
	case o == nil:
	case !o.isTarget():
		refusals.add(t.name, ErrForeign, o.String()+" has no marker of its own in its comment"+w.howToReclaim(t, o))
	case o.marker.StageOf != t.stageOf.Stored():
		refusals.add(t.name, ErrForeign, o.String()+" belongs to another pipeline")
	}
	if len(refusals) > 0 {
		return &deployment{}, refusals
	}
	return w.find(t.name, t.kind()), nil
}

// howToReclaim advises on a view that reads t's state, and so has probably only lost its comment.
func (w *world) howToReclaim(t *target, o *object) string {
	g, reads := generationRead(t.name, o.text)
	if !reads || o.kind != kindView || w.relations[g.state()] == nil {
		return ""
	}
	restore := o.alter("SET COMMENT = " + dialect.Quote(t.marker(roleTarget, g).comment("")))
	return "; if it is firn's view and only the comment was overwritten, run: " + restore
}

// find sorts a target's objects into the live generation and garbage. The wanted kind decides
// whether a change of strategy that was cut off is finished or undone.
func (w *world) find(name dialect.Name, wanted objectKind) *deployment {
	d := &deployment{target: w.relations[name]}
	if !d.target.isTarget() {
		d.target = w.displaced(name, wanted)
	}
	d.gen = w.liveGeneration(name, d.target)
	for _, o := range w.owned[name] {
		g, _ := generationOf(name, o.name)
		switch role := o.marker.Role; {
		case o == d.target:
		case g != d.gen || role == roleTarget:
			d.garbage = append(d.garbage, o)
		case role == roleState:
			d.state = o
		case role == roleStream:
			d.streams = append(d.streams, o)
		case role == roleTask:
			d.task = o
		case role == roleFollowUp:
			d.followUps = append(d.followUps, o)
		case role == roleAlert:
			d.alert = o
		}
	}
	return d
}

// displaced returns the object that should have a vacant name, if the name was vacated to
// change strategy. The old target is renamed only once the next is complete.
func (w *world) displaced(name dialect.Name, wanted objectKind) *object {
	for _, o := range w.owned[name] {
		if g, _ := generationOf(name, o.name); o.name == g.old() {
			if next := w.relations[g.next()]; next != nil && next.kind == wanted && slices.Contains(w.owned[name], next) {
				return next
			}
			return o
		}
	}
	return nil
}

// published returns the generation that readers of a name see, which is zero if there is none.
func (w *world) published(name dialect.Name) generation {
	if target := w.relations[name]; target.isTarget() {
		return w.liveGeneration(name, target)
	}
	return generation{}
}

func (w *world) liveGeneration(name dialect.Name, target *object) generation {
	if target != nil {
		if g, ok := generationRead(name, target.text); ok && target.kind == kindView {
			return g
		}
		return generation{name, max(target.marker.Generation, 1)}
	}
	// The view was dropped. Its state may be the only copy of purged history.
	var live generation
	for _, o := range w.owned[name] {
		if g, _ := generationOf(name, o.name); o.marker.Published && g.number > live.number {
			live = g
		}
	}
	return live
}
