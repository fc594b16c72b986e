package deploy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/delta"
	"github.com/firn/firn/internal/sqltext"
)

// Policy is how far an Apply may go.
type Policy struct {
	AllowRebuild bool
	ForceRebuild bool
}

// decision is what will become of one target.
type decision struct {
	*target
	live *deployment

	superseded  bool
	held        bool     // it reads a dynamic table that is suspended by a pause, its own or one further up
	build       bool     // make a new generation
	why         []string // why that replaces a live one
	stale       bool
	replaceView bool // over the live state: the view is missing, or an older release rendered it
	warning     string
}

// claimAll pairs each target with what is live of it. A higher revision supersedes a whole
// chain, since changing any stage could break the newer one.
func (w *world) claimAll(targets []*target) (decisions []*decision, refusals Refusals) {
	byTarget := make(map[*target]*decision, len(targets))
	for _, t := range targets {
		live, refused := w.claim(t)
		refusals = append(refusals, refused...)
		byTarget[t] = &decision{target: t, live: live}
		decisions = append(decisions, byTarget[t])
	}
	var supersede func(*target)
	supersede = func(t *target) {
		if t == nil || byTarget[t].superseded {
			return
		}
		byTarget[t].superseded = true
		for _, s := range t.sources {
			supersede(s.upstream)
		}
		for _, reader := range t.downstream {
			supersede(reader)
		}
	}
	for _, d := range decisions {
		if d.live.revision() > d.revision {
			supersede(d.target)
		}
	}
	return decisions, refusals
}

// diagnose says what only a rebuild can mend.
func (w *world) diagnose(d *decision) (reasons []string, stale bool) {
	if !d.superseded {
		reasons = d.differences(d.live)
	}
	faults := w.streamFaults(d.target, d.live, !d.superseded && len(reasons) == 0)
	return append(reasons, faults...), len(faults) > 0
}

// decide settles, in dependency order, which targets are built.
func (w *world) decide(decisions []*decision, policy Policy) {
	byTarget := make(map[*target]*decision, len(decisions))
	for _, d := range decisions {
		byTarget[d.target] = d
		if d.superseded {
			continue
		}
		if !d.live.exists() {
			d.build = true
			continue
		}
		d.why, d.stale = w.diagnose(d)
		d.why = append(d.why, d.cascade(byTarget)...)
		if policy.ForceRebuild && len(d.why) == 0 {
			d.why = []string{"a rebuild was asked for"}
		}
		if len(d.why) == 0 {
			w.decideRendering(d, policy)
		}
		d.build = len(d.why) > 0
	}
}

// cascade says which of the target's sources are about to be replaced under it.
func (d *decision) cascade(decided map[*target]*decision) (reasons []string) {
	for _, s := range d.sources {
		switch up := decided[s.upstream]; {
		case up == nil:
		case up.build:
			reasons = append(reasons, fmt.Sprintf("it reads %s, which is built anew", up.name))
		case up.replaceView && d.dynamic == nil:
			reasons = append(reasons, fmt.Sprintf("its stream reads the view %s, which is created anew", up.name))
		}
	}
	return reasons
}

// isOutdated reports whether an older release rendered the live target.
func (d *decision) isOutdated() bool {
	return d.live.target != nil && d.live.target.marker.Renderer < delta.RendererVersion
}

// decideRendering brings a target whose meaning is right up to this release's SQL. Where that
// would break a stream or refill a table it waits for consent, so that upgrading firn never
// stops a service from starting.
func (w *world) decideRendering(d *decision, policy Policy) {
	old := d.live.target
	switch {
	case old == nil:
		d.replaceView = true
	case !d.isOutdated() || d.rendersAs(old):
	case old.kind == kindView && (policy.AllowRebuild || len(w.streamsOn[d.name]) == 0):
		d.replaceView = true
	case policy.AllowRebuild:
		d.why = []string{"this release of firn renders its query differently"}
	default:
		d.warning = fmt.Sprintf("%s keeps the SQL of an older release of firn, since replacing it needs AllowRebuild", old.ref)
	}
}

func (d *decision) rendersAs(old *object) bool {
	if d.dynamic != nil {
		return old.endsWith(sqltext.Indent(d.def.Select()))
	}
	program, err := d.program(d.live.gen)
	return err == nil && old.endsWith(sqltext.Indent(program.View))
}

// setsSchedule reports whether the plan gives a task a schedule that it has not had.
func (d *decision) setsSchedule() bool {
	if d.dynamic != nil || d.superseded {
		return false
	}
	return d.build || d.live.task == nil || !d.hasSchedule(d.live.task)
}

// vet refuses what the sources rule out.
func (w *world) vet(decisions []*decision) (refusals Refusals) {
	for _, d := range decisions {
		if d.superseded {
			continue
		}
		reasons := w.sourceFaults(d.target)
		for _, s := range d.sources {
			if policies := w.policiesOn(s); len(policies) > 0 && d.build && !d.allowPolicies {
				reasons = append(reasons, fmt.Sprintf("%s has the policy %s, so that roles may see different rows; set AllowPolicies to accept that",
					s.Name, strings.Join(policies, ", ")))
			}
			if retention, known := w.retentions[s.Name]; known && d.setsSchedule() && !outlasts(retention, d.gap) {
				reasons = append(reasons, fmt.Sprintf("%s keeps changes for %d days, and the schedule can leave its stream unread for %s;"+
					" run the task more often, or raise MAX_DATA_EXTENSION_TIME_IN_DAYS", s.Name, int(retention.Hours()/24), describe(d.gap)))
			}
		}
		refusals.add(d.name, ErrSource, reasons...)
	}
	return refusals
}

// policiesOn returns the policies that bear on what is read of a source.
func (w *world) policiesOn(s source) []string {
	policies := slices.Clone(w.policies[s.Name])
	for _, c := range w.columns[s.Name] {
		if c.policy != "" && slices.ContainsFunc(s.Columns, func(read dialect.Column) bool { return read.Name == c.name }) {
			policies = append(policies, c.policy)
		}
	}
	return policies
}

// paused reports whether the target was suspended through firn. A rebuild keeps it so.
func (d *decision) paused() bool { return d.live.runner().paused() }

// markHeld passes each pause of a dynamic table down its chain, as Snowflake does.
func (w *world) markHeld(decisions []*decision) {
	held := map[*target]bool{}
	for _, d := range decisions {
		d.held = slices.ContainsFunc(d.sources, func(s source) bool {
			up := w.relations[s.Name]
			return up != nil && up.kind == kindDynamic && up.suspended && (up.paused() || held[s.upstream])
		})
		held[d.target] = d.held
	}
}
