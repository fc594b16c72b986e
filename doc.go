// Package firn keeps aggregates fresh on Snowflake, at a cost that follows the
// change and not the table. Describe an aggregation once; firn compiles it to a
// dynamic table, or to a stream, a task and a MERGE, and applies it over
// database/sql. The target always equals the SELECT, or firn refuses and says why.
//
// This package holds no code. Start with [github.com/firn/firn/pipeline].
//
//   - pipeline: describe, compile, apply and watch an aggregation.
//   - pipeline/pipelinetest: golden files and an equivalence check for your tests.
//   - local: a stand-in for Snowflake, on DuckDB. It alone needs cgo.
//   - stream, task, merge, dynamic: one kind of statement each, to compose yourself.
//   - dialect: Snowflake's names, literals and types.
package firn
