// Package dialect knows how Snowflake spells names, literals and types.
//
// Text from a user reaches a statement in one of two ways: as a name, through
// [ParseIdent] or [ParseName], or as a literal, through [Quote]. Either way it
// stays text and cannot end the statement or start another.
//
// Every type here is a comparable value, safe for concurrent use.
package dialect
