package deploy

import (
	"fmt"
	"slices"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/dynamic"
	"github.com/firn/firn/internal/delta"
)

func (d *decision) dynamicMarker(g generation) marker {
	m := d.storeMarker(roleTarget, g)
	m.Renderer, m.Settings, m.Paused = delta.RendererVersion, digest(d.dynamic.ClusterBy...), d.paused()
	return m
}

func (p *planner) buildDynamic(d *decision, g generation) {
	m := d.dynamicMarker(g)
	m.Readers = p.grantedBefore(d)
	table := *d.dynamic
	table.Name, table.Query, table.Comment = d.name.String(), d.def.Select(), m.comment(d.comment)
	keepPaused := func(on ref) {
		if m.Paused {
			p.add(Alter, on, on.alter("SUSPEND"), "the pipeline is paused")
		}
	}

	if d.live.target == nil {
		on := ref{kindDynamic, d.name}
		step := p.add(Create, on, p.sql(table.CreateSQL()), "create the dynamic table, which Snowflake keeps fresh")
		step.Hazards = historyHazards(d.live)
		keepPaused(on)
	} else {
		next := ref{kindDynamic, g.next()}
		table.Name, table.Initialize = next.name.String(), dynamic.OnCreate
		p.stage(next, p.sql(table.CreateSQL()), "fill the new table while readers use the old target")
		keepPaused(next) // once published and running, it would pass for resumed by hand
		p.takeName(d, g)
	}
	p.finishTarget(d, &object{note: d.comment, marker: m}, m)
}

func (p *planner) convergeDynamic(d *decision) {
	live, on := d.live.target, ref{kindDynamic, d.name}
	m := d.dynamicMarker(d.live.gen)
	m.Renderer, m.Schema = d.renderer(), live.marker.Schema

	// SHOW's values are compared where it has them, which also undoes a change by hand.
	if info := live.dynamic; !d.raisesLag() && (info.TargetLag != d.dynamic.TargetLag || info.Downstream != d.dynamic.Downstream) {
		p.alterDynamic(d, dynamic.TargetLag, "the target lag changed")
	}
	if !sameIdent(live.dynamic.Warehouse, d.dynamic.Warehouse) {
		p.alterDynamic(d, dynamic.Warehouse, fmt.Sprintf("the warehouse changed from %s", live.dynamic.Warehouse))
	}
	if live.marker.Settings != m.Settings {
		p.alterDynamic(d, dynamic.ClusterBy, "the clustering key changed")
	}
	if live.suspended && !m.Paused && !d.held {
		p.add(Alter, on, on.alter("RESUME"), "it is suspended, and was not paused through firn")
	}
	p.finishTarget(d, live, m)
}

func (p *planner) alterDynamic(d *decision, setting dynamic.Setting, reason string) {
	table := *d.dynamic
	table.Name = d.name.String()
	statements, err := table.AlterSQL(setting)
	p.check(err)
	for _, sql := range statements {
		p.add(Alter, ref{kindDynamic, d.name}, sql, reason)
	}
}

// raisesLag reports whether a live reader of a dynamic table gets a longer lag, or none.
func (d *decision) raisesLag() bool {
	if d.dynamic == nil || !d.live.isDynamic() || d.live.target.dynamic.Downstream {
		return false
	}
	readsDynamic := slices.ContainsFunc(d.sources, func(s source) bool { return s.upstream != nil && s.upstream.dynamic != nil })
	return readsDynamic && (d.dynamic.Downstream || d.dynamic.TargetLag > d.live.target.dynamic.TargetLag)
}

// raiseLag goes from the end of a chain to its start, since at no moment may a reader's lag be
// shorter than that of the table it reads. Lags that shrink go the usual way.
func (p *planner) raiseLag(d *decision) {
	if d.raisesLag() {
		p.pipeline = d.name
		p.alterDynamic(d, dynamic.TargetLag, "the target lag changed")
	}
}

// sameIdent reports whether written, which is valid or empty, names id.
func sameIdent(id dialect.Ident, written string) bool {
	parsed, _ := dialect.ParseIdent(written)
	return parsed == id
}
