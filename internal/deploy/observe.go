package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/dynamic"
	"github.com/firn/firn/internal/alert"
	"github.com/firn/firn/internal/ddl"
	"github.com/firn/firn/internal/show"
	"github.com/firn/firn/stream"
	"github.com/firn/firn/task"
)

// observer fills a world. It lists whole schemas, so that the number of statements does not
// grow with the number of pipelines. Its first error stops all further reads.
type observer struct {
	ctx context.Context
	db  DB
	*world
	err error
}

// observe names the bundle's targets fully, and reads the schemas that they are in.
func observe(ctx context.Context, db DB, b *Bundle) (*observer, []*target, error) {
	o := &observer{ctx: ctx, db: db, world: newWorld()}
	session, err := o.currentSchema()
	if err != nil {
		return nil, nil, err
	}
	targets := place(b.specs, session)
	for _, t := range targets {
		if t.name.Database.IsZero() || t.name.Schema.IsZero() {
			return nil, nil, fmt.Errorf("%s: the session has no current database and schema; set them, or qualify the name", t.name)
		}
	}
	if targets, err = link(targets); err != nil {
		return nil, nil, err
	}
	for _, schema := range schemasOf(targets) {
		o.schema(schema)
	}
	return o, targets, o.err
}

func schemasOf(targets []*target) []dialect.Name {
	var schemas []dialect.Name
	seen := map[dialect.Name]bool{}
	for _, t := range targets {
		if schema := schemaOf(t.name); !seen[schema] {
			seen[schema], schemas = true, append(schemas, schema)
		}
	}
	return schemas
}

func (w *world) presentSchemas(targets []*target) []dialect.Name {
	return slices.DeleteFunc(schemasOf(targets), func(schema dialect.Name) bool { return w.absent[schema] })
}

func setOf(names []dialect.Name) map[dialect.Name]bool {
	set := make(map[dialect.Name]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

const sessionQuery = "SELECT CURRENT_DATABASE() AS database_name, CURRENT_SCHEMA() AS schema_name, CURRENT_TIMESTAMP() AS now"

func (o *observer) currentSchema() (dialect.Name, error) {
	names := query(o, sessionQuery, []string{"database_name", "schema_name", "now"}, func(r *show.Row) dialect.Name {
		o.now = r.Time("now")
		return schemaOf(r.Name())
	})
	if o.err == nil && len(names) != 1 {
		o.err = errors.New("the query for the session's schema returned no row")
	}
	if o.err != nil {
		return dialect.Name{}, o.err
	}
	return names[0], nil
}

func query[T any](o *observer, sql string, needed []string, decode func(*show.Row) T) (items []T) {
	if o.err == nil {
		items, o.err = show.Read(o.ctx, o.db, sql, needed, decode)
	}
	return items
}

// attempt makes reads whose failure is no verdict.
func (o *observer) attempt(read func()) {
	if o.err != nil {
		return
	}
	if read(); o.ctx.Err() == nil {
		o.err = nil
	}
}

func list[T any](o *observer, read func(context.Context, show.Querier, string) ([]T, error), schema dialect.Name) (items []T) {
	if o.err == nil {
		items, o.err = read(o.ctx, o.db, schemaSQL(schema))
	}
	return items
}

// Each public package declares a Querier of its own.
func listStreams(ctx context.Context, db show.Querier, schema string) ([]stream.Info, error) {
	return stream.List(ctx, db, schema)
}

func listTasks(ctx context.Context, db show.Querier, schema string) ([]task.Info, error) {
	return task.List(ctx, db, schema)
}

func listDynamic(ctx context.Context, db show.Querier, schema string) ([]dynamic.Info, error) {
	return dynamic.List(ctx, db, schema)
}

var showTables = show.Objects[*object]{
	Plural: "TABLES", Needed: []string{"comment"},
	Decode: func(r *show.Row) *object {
		kind := kindTable
		if r.Bool("is_dynamic") {
			kind = kindDynamic
		}
		table := newObject(kind, r.Name(), r.Text("comment"))
		table.tracked, table.clustered = r.Keyword("change_tracking") == "ON", r.Text("cluster_by") != ""
		table.retention = time.Duration(r.Int("retention_time")) * ddl.Day
		return table
	},
}

var showViews = show.Objects[*object]{
	Plural: "VIEWS", Needed: []string{"comment", "text"},
	Decode: func(r *show.Row) *object {
		view := newObject(kindView, r.Name(), r.Text("comment"))
		view.text, view.created, view.tracked = r.Text("text"), r.Time("created_on"), r.Keyword("change_tracking") == "ON"
		return view
	},
}

// schema reads targets first. They are the last of a generation to be created, so the parts
// of one that is seen are seen too.
func (o *observer) schema(schema dialect.Name) {
	if o.err != nil {
		return
	}
	if o.views(schema); o.err != nil && o.lacksSchema(schema) {
		o.err, o.absent[schema] = nil, true
		return
	}
	o.dynamicTables(schema)
	for _, table := range list(o, showTables.List, schema) {
		switch known := o.relations[table.name]; {
		case known != nil:
			known.retention = table.retention // which SHOW DYNAMIC TABLES lacks
		case table.kind == kindTable:
			o.add(table)
		}
	}
	for _, info := range list(o, listStreams, schema) {
		s := newObject(kindStream, info.Name, info.Comment)
		s.stream = &info
		o.add(s)
	}
	for _, info := range list(o, listTasks, schema) {
		t := newObject(kindTask, info.Name, info.Comment)
		t.task, t.suspended = &info, info.Suspended
		o.add(t)
	}
	for _, info := range list(o, alert.List, schema) {
		a := newObject(kindAlert, info.Name, info.Comment)
		a.suspended = info.Suspended
		o.add(a)
	}
}

func (o *observer) views(schema dialect.Name) {
	for _, view := range list(o, showViews.List, schema) {
		o.add(view)
	}
}

func (o *observer) dynamicTables(schema dialect.Name) {
	for _, info := range list(o, listDynamic, schema) {
		table := newObject(kindDynamic, info.Name, info.Comment)
		table.dynamic, table.text, table.suspended = &info, info.Text, info.Suspended
		o.add(table)
	}
}

// overtaken reports whether a deployer has published another generation of any of the targets
// since w was read. What takes no lease asks this before it trusts its outcome.
func (w *world) overtaken(ctx context.Context, db DB, targets []*target) (bool, error) {
	now := &observer{ctx: ctx, db: db, world: newWorld()}
	for _, schema := range w.presentSchemas(targets) {
		now.views(schema)
		now.dynamicTables(schema)
	}
	if now.err != nil {
		return false, now.err
	}
	return slices.ContainsFunc(targets, func(t *target) bool { return now.published(t.name) != w.published(t.name) }), nil
}

// outsideSources returns the sources that the bundle does not make, by schema.
func outsideSources(targets []*target) (groups [][]dialect.Name) {
	index, seen := map[dialect.Name]int{}, map[dialect.Name]bool{}
	for _, t := range targets {
		for _, s := range t.sources {
			if s.upstream != nil || seen[s.Name] {
				continue
			}
			seen[s.Name] = true
			i, ok := index[schemaOf(s.Name)]
			if !ok {
				i, groups = len(groups), append(groups, nil)
				index[schemaOf(s.Name)] = i
			}
			groups[i] = append(groups[i], s.Name)
		}
	}
	return groups
}

// sources finds out what kind of object each source of the chosen targets is, and tells them.
// It returns those targets. A superseded one is never chosen: the newer revision may have removed its sources.
func (o *observer) sources(decisions []*decision, choose func(*decision) bool) (targets []*target) {
	var all []*target
	var idle []source
	for _, d := range decisions {
		all = append(all, d.target)
		if d.superseded || !choose(d) {
			continue
		}
		targets = append(targets, d.target)
		if o.idleFor(d.live) > 0 {
			idle = append(idle, d.sources...)
		}
	}
	listed := setOf(schemasOf(all))
	for _, names := range outsideSources(targets) {
		if schema := schemaOf(names[0]); !listed[schema] {
			o.sourceSchema(schema, names)
		}
	}
	for _, t := range targets {
		t.setKinds(o.world)
	}
	o.markHeld(decisions)
	for _, s := range idle {
		if relation := o.relations[s.Name]; relation != nil {
			// A deployer may be replacing the source. Unasked, Snowflake refuses a stale refresh itself.
			o.attempt(func() { o.sourceRetention(relation) })
		}
	}
	return targets
}

func every(*decision) bool { return true }

// sourceSchema reads no more of a schema than it takes to find the given sources.
func (o *observer) sourceSchema(schema dialect.Name, names []dialect.Name) {
	if o.err != nil {
		return
	}
	tables := list(o, showTables.List, schema)
	if o.err != nil && o.lacksSchema(schema) {
		o.err = nil // its sources are missing, which is the caller's to report
		return
	}
	wanted, anyDynamic := setOf(names), false
	for _, table := range tables {
		if table.kind == kindTable {
			o.add(table)
		} else if wanted[table.name] {
			anyDynamic = true
		}
	}
	missing := func(name dialect.Name) bool { return o.relations[name] == nil }
	if anyDynamic {
		o.dynamicTables(schema)
	}
	if slices.ContainsFunc(names, missing) {
		o.views(schema)
	}
}

// lacksSchema tells a schema that is not there from one that could not be read, without
// depending on the driver's error codes.
func (o *observer) lacksSchema(schema dialect.Name) bool {
	found, err := show.Read(o.ctx, o.db, "SHOW SCHEMAS IN ACCOUNT", []string{"name", "database_name"}, func(r *show.Row) bool {
		return r.Ident("database_name") == schema.Database && r.Ident("name") == schema.Schema
	})
	return err == nil && !slices.Contains(found, true)
}
