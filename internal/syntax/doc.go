// Package syntax turns Snowflake SQL text into a tree of plain structs.
//
// It checks grammar and nothing else: names are not resolved, functions are not looked up, and KEY = value options
// are carried as written for the caller to validate. Parentheses leave no node, and an optional name that was not
// written is the zero [dialect.Ident] or [dialect.Name].
//
// Parsing takes time linear in the text. Text longer than [MaxText], nested deeper than [MaxNesting] or giving a tree
// taller than [MaxHeight] is refused, so callers may recurse over a tree freely. Every failure is an [*Error].
package syntax
