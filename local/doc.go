// Package local is a stand-in for Snowflake that runs inside your process, on
// DuckDB. It takes Snowflake's SQL through database/sql, so the statements that
// you test are the ones that you deploy, and no account is needed.
//
// Beside tables, views and DML it has streams, tasks, dynamic tables and
// alerts. They run on a clock that moves only when you call [Engine.Advance],
// so a test can let five minutes or three weeks pass in an instant.
//
// It is strict. What Snowflake rejects, it rejects, with an [*Error]; what it
// does not implement is an error too. It was written from Snowflake's manual,
// and has not been compared with an account. docs/local.md lists what it does
// and does not reproduce.
//
// The package needs cgo. All data is in memory, and SQL can reach neither files
// nor the network.
package local
