package deploy

import (
	"strings"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/dynamic"
	"github.com/firn/firn/stream"
	"github.com/firn/firn/task"
)

// objectKind is a kind of object, as DDL spells it.
type objectKind string

const (
	kindTable   objectKind = "TABLE"
	kindView    objectKind = "VIEW"
	kindDynamic objectKind = "DYNAMIC TABLE"
	kindStream  objectKind = "STREAM"
	kindTask    objectKind = "TASK"
	kindAlert   objectKind = "ALERT"
)

func (k objectKind) noun() string { return strings.ToLower(string(k)) }

func (k objectKind) source() dialect.SourceKind {
	switch k {
	case kindView:
		return dialect.ViewSource
	case kindDynamic:
		return dialect.DynamicTableSource
	}
	return dialect.TableSource
}

// ref is enough of an object to write a statement about it.
type ref struct {
	kind objectKind
	name dialect.Name
}

func (r ref) String() string             { return r.kind.noun() + " " + r.name.String() }
func (r ref) sql() string                { return string(r.kind) + " " + r.name.String() }
func (r ref) alter(action string) string { return "ALTER " + r.sql() + " " + action }
func (r ref) drop() string               { return "DROP " + string(r.kind) + " IF EXISTS " + r.name.String() }

// object is something that SHOW listed.
type object struct {
	ref
	note      string // the comment, less the marker
	marker    marker // zero if it has none
	created   time.Time
	text      string // the CREATE statement of a view or dynamic table
	tracked   bool   // change tracking is on
	clustered bool
	suspended bool
	retention time.Duration
	described bool // its columns came from DESCRIBE

	// At most one of these is set.
	stream  *stream.Info
	task    *task.Info
	dynamic *dynamic.Info
}

func newObject(kind objectKind, name dialect.Name, comment string) *object {
	o := &object{ref: ref{kind, name}}
	o.note, o.marker = readMarker(comment)
	return o
}

// says reports whether the object's comment holds this note and marker. Fields that a later
// release added are ignored, so that two releases do not take turns at rewriting it.
func (o *object) says(note string, m marker) bool {
	return o.marker.comment(o.note) == m.comment(note)
}

// paused reports whether the object was suspended through firn, and has not been resumed since.
func (o *object) paused() bool { return o != nil && o.suspended && o.marker.Paused }

// endsWith reports whether the object was created AS this very query.
func (o *object) endsWith(query string) bool {
	head, ok := strings.CutSuffix(strings.TrimRight(o.text, "; \n"), strings.TrimSpace(query))
	return ok && strings.HasSuffix(strings.ToUpper(strings.TrimSpace(head)), "AS")
}

// world is what was seen in the database. Planning reads nothing else.
type world struct {
	now time.Time

	relations map[dialect.Name]*object   // tables, views and dynamic tables
	others    map[ref]*object            // streams, tasks and alerts
	owned     map[dialect.Name][]*object // by target: firn's objects with derived names
	stages    map[dialect.Name][]dialect.Name
	newer     []*object // those of a layout that this release cannot read
	columns   map[dialect.Name][]column
	absent    map[dialect.Name]bool // schemas of targets that do not exist

	// These cost a statement each, and are read only for targets about to change.
	streamsOn  map[dialect.Name][]stream.Info // throughout the account; nil if not read
	grants     map[dialect.Name][]grant
	policies   map[dialect.Name][]string // of row access
	retentions map[dialect.Name]time.Duration
}

func newWorld() *world {
	return &world{
		relations:  map[dialect.Name]*object{},
		others:     map[ref]*object{},
		owned:      map[dialect.Name][]*object{},
		stages:     map[dialect.Name][]dialect.Name{},
		columns:    map[dialect.Name][]column{},
		absent:     map[dialect.Name]bool{},
		grants:     map[dialect.Name][]grant{},
		policies:   map[dialect.Name][]string{},
		retentions: map[dialect.Name]time.Duration{},
	}
}

func (w *world) add(o *object) {
	switch o.kind {
	case kindTable, kindView, kindDynamic:
		w.relations[o.name] = o
	default:
		w.others[o.ref] = o
	}
	if o.marker.Layout > layoutVersion {
		w.newer = append(w.newer, o)
	}
	if o.marker.Of == "" {
		return
	}
	target := inSchema(o.marker.Of, o.name)
	_, derived := generationOf(target, o.name)
	if derived {
		w.owned[target] = append(w.owned[target], o)
	}
	if o.marker.StageOf != "" && (derived || o.name == target) {
		pipeline := inSchema(o.marker.StageOf, o.name)
		w.stages[pipeline] = append(w.stages[pipeline], target)
	}
}

func inSchema(stored string, neighbour dialect.Name) dialect.Name {
	return dialect.Name{Object: dialect.Exact(stored)}.In(neighbour)
}

// isTarget reports whether o is the published view or dynamic table of some pipeline.
func (o *object) isTarget() bool {
	return o != nil && o.kind != kindTable && o.marker.Role == roleTarget && o.marker.Of == o.name.Object.Stored()
}

// lastGeneration is the highest number that any object of these targets has.
func (w *world) lastGeneration(targets []*target) int {
	last := 0
	for _, t := range targets {
		if o := w.relations[t.name]; o.isTarget() {
			last = max(last, o.marker.Generation)
		}
		for _, o := range w.owned[t.name] {
			g, _ := generationOf(t.name, o.name)
			last = max(last, g.number)
		}
	}
	return last
}
