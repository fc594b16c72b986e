package deploy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/dynamic"
	"github.com/firn/firn/internal/ddl"
	"github.com/firn/firn/internal/sqltext"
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
		refusals.add(t.name, ErrForeign, o.ref.String()+" has no marker of its own in its comment")
	case o.marker.StageOf != t.stageOf.Stored():
		refusals.add(t.name, ErrForeign, o.ref.String()+" belongs to another pipeline")
	}
	if len(refusals) > 0 {
		return &deployment{}, refusals
	}
	return w.find(t.name, t.kind()), nil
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

// differences says how the deployed definition differs from the wanted one.
func (t *target) differences(live *deployment) []string {
	if live.isDynamic() != (t.dynamic != nil) {
		if t.dynamic != nil {
			return []string{"the strategy changed from a stream and task to a dynamic table"}
		}
		return []string{"the strategy changed from a dynamic table to a stream and task"}
	}
	store := live.store()
	if store == nil {
		return []string{"its state table " + live.gen.state().String() + " is missing"}
	}
	if built := store.marker.Schema; built != "" && built != schemaSQL(t.name) {
		return []string{"it was built in " + built + " and still names the objects there"}
	}
	changed := changedParts(store.marker.Meaning, t.meaning)
	if len(changed) > 0 && t.dynamic != nil && store.endsWith(sqltext.Indent(t.def.Select())) {
		// The query itself is the better witness: a stalled deployer can overwrite a comment.
		changed = slices.DeleteFunc(changed, func(part string) bool { return part != partRefreshMode && part != partTransient })
	}
	if len(changed) > 0 {
		return []string{"the definition changed in: " + strings.Join(changed, ", ")}
	}
	return nil
}

func changedParts[K ~string](was, is map[K]string) []K {
	parts := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(parts)
	return slices.DeleteFunc(slices.Compact(parts), func(part K) bool { return was[part] == is[part] })
}

// streamFaults says why the live streams cannot be trusted. Only if they were built for t's
// definition is it known how many there should be, and on which sources.
func (w *world) streamFaults(t *target, live *deployment, sameDefinition bool) (faults []string) {
	for _, o := range live.streams {
		if fault := w.streamFault(o); fault != "" {
			faults = append(faults, fault)
		}
	}
	switch {
	case !sameDefinition:
		return faults
	case live.isDynamic():
		return w.idleFaults(t, live)
	}
	for i, s := range t.sources {
		name := live.gen.stream(i)
		switch at := slices.IndexFunc(live.streams, func(o *object) bool { return o.name == name }); {
		case at < 0:
			faults = append(faults, fmt.Sprintf("its stream %s is missing", name))
		case live.streams[at].stream.Source != s.Name && !live.streams[at].stream.Source.IsZero():
			faults = append(faults, fmt.Sprintf("its stream %s follows the table now called %s, and not %s", name, live.streams[at].stream.Source, s.Name))
		}
	}
	return faults
}

// idleFor returns how long an incremental dynamic table has gone without a refresh, if that is
// longer than its lag explains and than the shortest time for which a source keeps changes.
func (w *world) idleFor(live *deployment) time.Duration {
	if !live.isDynamic() {
		return 0
	}
	info := live.target.dynamic
	idle := w.now.Sub(info.DataTimestamp)
	if info.DataTimestamp.IsZero() || info.RefreshMode == dynamic.Full || idle <= max(ddl.Day, 2*info.TargetLag) {
		return 0
	}
	return idle
}

// idleFaults is streamFaults for a dynamic table, which reads its sources' changes as a stream does.
func (w *world) idleFaults(t *target, live *deployment) []string {
	idle := w.idleFor(live)
	retention, source, known := w.shortestRetention(t)
	if !known || idle <= retention {
		return nil
	}
	return []string{fmt.Sprintf("it is stale: its last refresh was %s ago, and %s keeps changes for %d days", describe(idle), source, retention/ddl.Day)}
}

func (w *world) shortestRetention(t *target) (shortest time.Duration, of dialect.Name, known bool) {
	for _, s := range t.sources {
		if retention, read := w.retentions[s.Name]; read && (!known || retention < shortest) {
			shortest, of, known = retention, s.Name, true
		}
	}
	return shortest, of, known
}

func (w *world) streamFault(o *object) string {
	info, source := o.stream, w.relations[o.stream.Source]
	switch {
	case info.Source.IsZero():
		return fmt.Sprintf("its stream %s is stale: the source was dropped or replaced, or is hidden from this role", o.name)
	case info.InvalidReason != "":
		return fmt.Sprintf("its stream %s is stale: %s", o.name, info.InvalidReason)
	case info.Stale:
		return fmt.Sprintf("its stream %s is stale", o.name)
	case info.StaleAt(w.now):
		return fmt.Sprintf("its stream %s went stale at %s", o.name, info.StaleAfter.UTC().Format(time.RFC3339))
	case source != nil && source.kind == kindView && source.created.After(info.CreatedOn) && !info.CreatedOn.IsZero():
		// Such a stream can bind to the new view and look healthy again.
		return fmt.Sprintf("its stream %s is stale: the view %s was replaced", o.name, source.name)
	}
	return ""
}

// sourceFaults says why t cannot read the sources that the bundle does not make.
func (w *world) sourceFaults(t *target) (faults []string) {
	for _, s := range t.sources {
		if s.upstream != nil {
			continue
		}
		add := func(problem, _ string) { faults = append(faults, s.Name.String()+": "+problem) }
		relation := w.relations[s.Name]
		if relation == nil {
			add("it does not exist, or this role may not see it", "")
			continue
		}
		for _, problem := range misfits(s.Columns, w.columns[s.Name]) {
			add(problem, "")
		}
		t.checkOutsideChain(s, relation, add)
	}
	return faults
}
