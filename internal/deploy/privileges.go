package deploy

import (
	"fmt"
	"strings"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/fault"
)

// Privileges returns the script that lets a role deploy and run the bundle, and nothing more.
// Schema, written database.schema, places the names that are not qualified.
func (b *Bundle) Privileges(role, schema string) (string, error) {
	var faults fault.List
	s := privilegeScript{role: faults.Ident("role", role), written: map[string]bool{}}
	var session dialect.Name
	if schema != "" {
		name := faults.Name("schema", schema)
		if !name.IsZero() && (name.Schema.IsZero() || !name.Database.IsZero()) {
			faults.Add("schema", schema, "it is not the name of a schema", "write database.schema")
		}
		session = dialect.Name{Database: name.Schema, Schema: name.Object}
	}
	if err := faults.Err(); err != nil {
		return "", err
	}
	targets, err := link(place(b.specs, session))
	if err != nil {
		return "", err
	}
	for _, t := range targets {
		if t.name.Database.IsZero() {
			return "", fault.Fault{Field: "schema", Problem: fmt.Sprintf("%s is not fully qualified", t.name), Fix: "give its database.schema"}
		}
		s.target(t)
	}
	return s.text.String(), nil
}

type privilegeScript struct {
	role    dialect.Ident
	written map[string]bool
	text    strings.Builder
}

func (s *privilegeScript) statement(sql string) {
	if !s.written[sql] {
		s.written[sql] = true
		s.text.WriteString(sql + ";\n")
	}
}

func (s *privilegeScript) grant(privilege, on string) {
	s.statement("GRANT " + privilege + " ON " + on + " TO ROLE " + s.role.String())
}

func (s *privilegeScript) reach(name dialect.Name) {
	s.grant("USAGE", "DATABASE "+name.Database.String())
	s.grant("USAGE", "SCHEMA "+schemaSQL(name))
}

func (s *privilegeScript) use(kind, written string) {
	if written != "" {
		s.grant("USAGE", kind+" "+dialect.Exact(stored(written)).String())
	}
}

// execute grants what it takes to run a task or an alert.
func (s *privilegeScript) execute(kind objectKind, warehouse string) {
	s.grant("EXECUTE "+string(kind), "ACCOUNT")
	if s.use("WAREHOUSE", warehouse); warehouse == "" {
		s.grant("EXECUTE MANAGED "+string(kind), "ACCOUNT")
	}
}

func (s *privilegeScript) target(t *target) {
	s.reach(t.name)
	creates := []objectKind{kindTable, kindStream, kindTask, kindView}
	if t.dynamic != nil {
		creates = []objectKind{kindTable, kindDynamic} // the table is the lease
	}
	if t.monitor != nil {
		creates = append(creates, kindAlert)
	}
	for _, kind := range creates {
		s.grant("CREATE "+string(kind), "SCHEMA "+schemaSQL(t.name))
	}
	if t.dynamic != nil {
		s.use("WAREHOUSE", t.dynamic.Warehouse)
	} else {
		s.execute(kindTask, t.task.Warehouse)
		s.use("INTEGRATION", t.task.ErrorIntegration)
	}
	if t.monitor != nil {
		s.execute(kindAlert, t.monitor.Warehouse)
		s.use("INTEGRATION", t.monitor.Integration)
	}
	for _, source := range t.sources {
		if source.upstream != nil {
			continue
		}
		on := ref{objectKind(source.Kind.String()), source.Name}
		s.reach(on.name)
		s.grant("SELECT", on.sql())
		switch {
		case on.kind == kindDynamic && t.dynamic != nil:
			s.grant("OPERATE", on.sql()) // a refresh includes the tables upstream
		case on.kind != kindDynamic && (t.dynamic == nil || isIncremental(t.dynamic.RefreshMode)):
			s.statement(on.alter("SET CHANGE_TRACKING = TRUE")) // which only the owner may do
		}
	}
}
