package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/fault"
	"github.com/firn/firn/internal/sqltext"
	"github.com/firn/firn/internal/syntax"
)

// declaration is one CREATE statement of a schema.
type declaration struct {
	syntax.Create
	kind    dialect.SourceKind
	columns []syntax.ColumnDef
	query   *syntax.Query

	table   *Table // once it is known
	reading bool   // while its query is being typed
}

type schema struct {
	target       dialect.Name
	declarations []*declaration
}

// Schema returns the catalog of the tables, views and dynamic tables that a
// script creates, for a query whose unqualified sources lie beside target.
func Schema(script string, target dialect.Name) (Catalog, error) {
	statements, err := syntax.ParseScript(script)
	if err != nil {
		return nil, syntaxFault(err)
	}
	s := &schema{target: target}
	position := map[dialect.Name]int{}
	for _, statement := range statements {
		d, err := declare(statement.Statement)
		if err != nil {
			return nil, placed(statement.Statement, err)
		}
		if d == nil {
			continue
		}
		switch i, repeated := position[d.Name]; {
		case !repeated:
			position[d.Name], s.declarations = len(s.declarations), append(s.declarations, d)
		case d.OrReplace:
			s.declarations[i] = d
		case !d.IfNotExists:
			return nil, placed(d, fault.Fault{Problem: d.Name.String() + " is created twice", Fix: "remove one"})
		}
	}
	return s.lookup, nil
}

// declare returns nil for a statement that has no bearing on any table's columns.
func declare(statement syntax.Statement) (*declaration, error) {
	switch s := statement.(type) {
	case *syntax.CreateTable:
		return &declaration{Create: s.Create, kind: dialect.TableSource, columns: s.Columns, query: s.Query}, nil
	case *syntax.CreateView:
		return &declaration{Create: s.Create, kind: dialect.ViewSource, columns: s.Columns, query: s.Query}, nil
	case *syntax.CreateDynamicTable:
		return &declaration{Create: s.Create, kind: dialect.DynamicTableSource, columns: s.Columns, query: s.Query}, nil
	case *syntax.CreateNamed, *syntax.CreateStream, *syntax.CreateTask, *syntax.CreateAlert, *syntax.CreateProcedure,
		*syntax.Use, *syntax.Grant, *syntax.Insert:
		return nil, nil
	}
	return nil, fault.Fault{Problem: "a schema is CREATE statements, and this one is not", Fix: "give each table as GET_DDL prints it"}
}

// lookup takes a declaration for the name if the parts that both have agree,
// since GET_DDL leaves out the qualifiers that a query may have.
func (s *schema) lookup(written dialect.Name) (Table, error) {
	name := written.In(s.target)
	agree := func(a, b dialect.Ident) bool { return a == b || a.IsZero() || b.IsZero() }
	var found []*declaration
	for _, d := range s.declarations {
		if d.Name == name {
			return s.table(d)
		}
		if d.Name.Object == name.Object && agree(d.Name.Schema, name.Schema) && agree(d.Name.Database, name.Database) {
			found = append(found, d)
		}
	}
	if i := slices.IndexFunc(found, func(d *declaration) bool { return d.Name.In(s.target) == name }); i >= 0 {
		return s.table(found[i])
	}
	switch len(found) {
	case 0:
		var names []dialect.Name
		for _, d := range s.declarations {
			names = append(names, d.Name)
		}
		return Table{}, fault.Fault{Problem: "the schema has no table " + name.String(), Fix: "add its CREATE TABLE" + choices(", or use one of ", names)}
	case 1:
		return s.table(found[0])
	}
	return Table{}, fault.Fault{Problem: fmt.Sprintf("%s could be %s or %s", written, found[0].Name, found[1].Name), Fix: "qualify it"}
}

func (s *schema) table(d *declaration) (Table, error) {
	if d.table == nil {
		columns, err := s.columns(d)
		if err != nil {
			return Table{}, err
		}
		d.table = &Table{Kind: d.kind, Columns: columns}
	}
	return *d.table, nil
}

func (s *schema) columns(d *declaration) ([]Column, error) {
	columns := make([]Column, len(d.columns))
	seen := map[dialect.Ident]bool{}
	for i, c := range d.columns {
		if seen[c.Name] {
			return nil, fault.Fault{Problem: fmt.Sprintf("the schema gives %s the column %s twice", d.Name, c.Name), Fix: "remove one"}
		}
		if seen[c.Name] = true; c.Type == nil {
			return s.inferred(d)
		}
		columns[i] = Declared(c.Name, c.Type.Text, c.Collate)
	}
	if len(columns) == 0 {
		return s.inferred(d)
	}
	return columns, nil
}

// inferred types the columns of a view, or the like, by its query.
func (s *schema) inferred(d *declaration) ([]Column, error) {
	untyped := fault.Fault{Problem: "the schema does not give the types of the columns of " + d.Name.String(), Fix: "declare it as a CREATE TABLE with typed columns"}
	if d.query == nil || d.reading {
		return nil, untyped
	}
	d.reading = true
	def, err := query(d.Name, d.query, s.lookup)
	d.reading = false
	if err != nil || len(d.columns) > 0 && len(d.columns) != len(def.Outputs) {
		return nil, untyped
	}
	columns := make([]Column, len(def.Outputs))
	for i, c := range def.Columns() {
		if len(d.columns) > 0 {
			c.Name = d.columns[i].Name
		}
		columns[i].Column = c
	}
	return columns, nil
}

// Declared returns a column of the type and collation that DDL or DESCRIBE gives it.
func Declared(name dialect.Ident, spelling, collation string) Column {
	t, err := dialect.ParseType(spelling)
	c := Column{Column: dialect.Column{Name: name, Type: t}}
	switch {
	case err != nil:
		c.Unusable = fault.Fault{Problem: fmt.Sprintf("firn cannot read the column %s: %v", name, err), Fix: "cast it in a view, and read that"}
	case collation != "":
		c.Unusable = fault.Fault{
			Problem: fmt.Sprintf("the column %s has the collation %s, so values that differ may compare as equal", name, dialect.Quote(collation)),
			Fix:     "read it through a view that removes the collation, as in UPPER(x) COLLATE ''",
		}
	}
	return c
}

// choices lists the first few names after lead, or nothing if there are none.
func choices[T fmt.Stringer](lead string, names []T) string {
	const most = 12
	switch {
	case len(names) == 0:
		return ""
	case len(names) > most:
		return lead + strings.Join(sqltext.Strings(names[:most]), ", ") + ", ..."
	}
	return lead + strings.Join(sqltext.Strings(names), ", ")
}
