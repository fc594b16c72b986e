package deploy

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/ddl"
	"github.com/firn/firn/internal/show"
	"github.com/firn/firn/internal/sqltext"
	"github.com/firn/firn/stream"
)

// maxShowRows is the most rows that a SHOW command returns.
const maxShowRows = 10000

// sourceColumns reads the columns of every source that the bundle does not make.
func (o *observer) sourceColumns(targets []*target) {
	for _, names := range outsideSources(targets) {
		names = slices.DeleteFunc(names, func(name dialect.Name) bool { return o.relations[name] == nil })
		if len(names) > 1 {
			o.schemaColumns(schemaOf(names[0]))
		}
		for _, name := range names {
			if o.columns[name] == nil {
				o.describe(o.relations[name])
			}
		}
	}
}

// schemaColumns reads many tables in one statement. It keeps nothing of a full result, which
// SHOW cuts short without a word.
func (o *observer) schemaColumns(schema dialect.Name) {
	var tables []dialect.Name
	columns := query(o, "SHOW COLUMNS IN SCHEMA "+schemaSQL(schema), []string{"table_name", "column_name", "data_type"}, func(r *show.Row) column {
		tables = append(tables, inSchema(r.Text("table_name"), schema))
		return readColumn(r.Ident("column_name"), r.Text("data_type"))
	})
	if len(columns) < maxShowRows {
		for i, c := range columns {
			o.columns[tables[i]] = append(o.columns[tables[i]], c)
		}
	}
}

// describe reads one source's columns, with the collations and masking policies that
// SHOW COLUMNS does not promise.
func (o *observer) describe(source *object) {
	if source.described {
		return
	}
	source.described = true
	o.columns[source.name] = query(o, "DESCRIBE "+source.tableOrView().sql(), []string{"name", "type"}, func(r *show.Row) column {
		spelling, collation, _ := strings.Cut(r.Text("type"), " COLLATE ")
		typ, _ := dialect.ParseType(spelling) // no declared type holds one that firn does not know
		return column{r.Ident("name"), typ, spelling, strings.Trim(collation, "'"), r.Optional("policy name")}
	})
}

// tableOrView is for the commands that count a dynamic table as a table.
func (r ref) tableOrView() ref {
	if r.kind == kindDynamic {
		r.kind = kindTable
	}
	return r
}

// readColumn reads the JSON in which SHOW COLUMNS gives a type.
func readColumn(name dialect.Ident, dataType string) column {
	var shown struct {
		Type, Collation          string
		Precision, Scale, Length int
	}
	if err := json.Unmarshal([]byte(dataType), &shown); err != nil {
		return column{name: name, spelling: dataType}
	}
	typ, err := dialect.ParseType(strings.Replace(shown.Type, "FIXED", "NUMBER", 1))
	if err != nil {
		return column{name: name, spelling: shown.Type}
	}
	switch {
	case typ.Kind == dialect.Number:
		typ = dialect.Decimal(shown.Precision, shown.Scale)
	case typ.Kind == dialect.Varchar || typ.Kind == dialect.Binary:
		typ.Length = shown.Length
	case typ.Kind == dialect.Time || typ.Kind.IsTimestamp():
		typ.Scale = shown.Scale
	}
	return column{name: name, typ: typ, spelling: typ.String(), collation: shown.Collation}
}

// allStreams reads every stream that the role can see, since one in any schema can read a target.
func (o *observer) allStreams() {
	if o.streamsOn != nil {
		return
	}
	o.streamsOn = map[dialect.Name][]stream.Info{}
	needed := []string{"name", "database_name", "schema_name", "table_name", "comment"}
	for _, s := range query(o, "SHOW STREAMS IN ACCOUNT LIMIT 10000", needed, func(r *show.Row) stream.Info {
		return stream.Info{Name: r.Name(), Source: show.ParseName(r.Text("table_name")), Comment: r.Text("comment")}
	}) {
		o.streamsOn[s.Source] = append(o.streamsOn[s.Source], s)
	}
}

// rowPolicies asks as well as it can. POLICY_REFERENCES lists only the policies that the role
// has a privilege on, and fails for a table's owner that has none, so its error is no verdict.
func (o *observer) rowPolicies(source *object) {
	if _, done := o.policies[source.name]; done {
		return
	}
	function := source.name.Database.String() + ".information_schema.policy_references" + sqltext.Tuple([]string{
		show.NameArgument("REF_ENTITY_NAME", source.name.Database, source.name.Schema, source.name.Object),
		"REF_ENTITY_DOMAIN => " + dialect.Quote(string(source.tableOrView().kind)),
	})
	statement := sqltext.Lines("SELECT policy_name", "FROM TABLE("+function+")", "WHERE policy_kind = 'ROW_ACCESS_POLICY'")
	o.attempt(func() {
		o.policies[source.name] = query(o, statement, []string{"policy_name"}, func(r *show.Row) string { return r.Text("policy_name") })
	})
}

// sourceRetention reads how long a source keeps changes that are not consumed. Of a view it can
// tell only if that is a pipeline's.
func (o *observer) sourceRetention(source *object) {
	table := source
	if source.kind == kindView && source.isTarget() {
		table = o.find(source.name, kindView).state
	}
	if _, done := o.retentions[source.name]; done || table == nil || table.kind == kindView {
		return
	}
	statement := "SHOW PARAMETERS LIKE 'MAX_DATA_EXTENSION_TIME_IN_DAYS' IN " + table.tableOrView().sql()
	for _, days := range query(o, statement, []string{"value"}, func(r *show.Row) int64 { return r.Int("value") }) {
		o.retentions[source.name] = max(table.retention, time.Duration(days)*ddl.Day)
	}
}

// dependents reads the streams and grants on the targets that are about to be replaced.
func (o *observer) dependents(decisions []*decision) {
	for _, d := range decisions {
		if old := d.live.target; old != nil && (d.build || d.replaceView) {
			if old.tracked || old.kind == kindDynamic {
				o.allStreams()
			}
			if old.kind == kindDynamic || d.dynamic != nil {
				o.grants[old.name] = o.showGrants(old.ref)
			}
		}
	}
}

// sourceDetails reads what could rule out a build, or a new schedule.
func (o *observer) sourceDetails(decisions []*decision) {
	for _, d := range decisions {
		for _, s := range d.sources {
			relation := o.relations[s.Name]
			if s.upstream != nil || relation == nil {
				continue
			}
			if d.build {
				o.describe(relation)
			}
			if d.build && !d.allowPolicies {
				o.rowPolicies(relation)
			}
			if d.setsSchedule() && !outlasts(ddl.Day, d.gap) {
				o.sourceRetention(relation)
			}
		}
	}
}
