// Package ddl holds what the statements for streams, tasks, dynamic tables and
// alerts have in common: their first line, their properties, spans of time and
// the checks on SQL that a user wrote.
package ddl

import (
	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/fault"
)

// Head is the first line of a CREATE statement.
type Head struct {
	Kind                   string // such as "TASK"
	Name                   string // as the user wrote it
	OrReplace, IfNotExists bool
}

// Render returns the line, and records what is wrong with it.
func (h Head) Render(faults *fault.List) string {
	name := faults.Name("Name", h.Name).String()
	switch {
	case h.OrReplace && h.IfNotExists:
		faults.Add("IfNotExists", "", "it contradicts OrReplace", "set one of them")
	case h.OrReplace:
		return "CREATE OR REPLACE " + h.Kind + " " + name
	case h.IfNotExists:
		return "CREATE " + h.Kind + " IF NOT EXISTS " + name
	}
	return "CREATE " + h.Kind + " " + name
}

// Command returns a statement about one object: verb, its name, and then
// action if there is one.
func Command(verb, name, action string) (string, error) {
	var faults fault.List
	sql := verb + " " + faults.Name("Name", name).String()
	if action != "" {
		sql += " " + action
	}
	return Result(sql, faults)
}

// Result returns sql, or else the faults that were found in rendering it.
func Result(sql string, faults fault.List) (string, error) {
	if err := faults.Err(); err != nil {
		return "", err
	}
	return sql, nil
}

// Property returns "key = value", or nothing for an empty value.
func Property(key, value string) string {
	if value == "" {
		return ""
	}
	return key + " = " + value
}

// Literal returns text as a string literal, or nothing for empty text.
func Literal(text string) string {
	if text == "" {
		return ""
	}
	return dialect.Quote(text)
}

// OptionalIdent returns the identifier in a field that may be empty.
func OptionalIdent(faults *fault.List, field, text string) string {
	if text == "" {
		return ""
	}
	return faults.Ident(field, text).String()
}

// If returns clause if it is wanted, and nothing otherwise.
func If(wanted bool, clause string) string {
	if !wanted {
		return ""
	}
	return clause
}
