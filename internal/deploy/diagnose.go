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
	"github.com/firn/firn/internal/delta"
	"github.com/firn/firn/internal/sqltext"
)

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

// A task's text is searched for names and not compared whole, since a script leaves them
// unqualified and Snowflake does not promise to show it as written.

// lostMerge reports whether someone gave the live task a body that leaves the state alone.
func (d *deployment) lostMerge() bool {
	if !d.hasFamiliarTask() || d.task.task.Body == "" {
		return false
	}
	return !strings.Contains(strings.ToUpper(d.task.task.Body), suffixOf(d.gen.state()))
}

// lostCondition reports whether someone gave the live task a condition that overlooks a stream.
func (d *deployment) lostCondition() bool {
	if !d.hasFamiliarTask() || d.task.task.When == "" {
		return false
	}
	return slices.ContainsFunc(d.streams, func(s *object) bool {
		return !strings.Contains(strings.ToUpper(d.task.task.When), suffixOf(s.name))
	})
}

// hasFamiliarTask leaves out the task of a later release, which may work in another way.
func (d *deployment) hasFamiliarTask() bool {
	return d.task != nil && d.task.marker.Renderer <= delta.RendererVersion
}

func (d *deployment) taskWasEdited() bool { return d.lostMerge() || d.lostCondition() }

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
