// Package pipelinetest checks your pipelines in your own tests.
//
// [Golden] pins the SQL that a pipeline compiles to, so that a change to it
// shows up in review. It needs no database.
//
// [Equivalent] feeds a pipeline random changes, and checks that both strategies
// keep its target equal to its SELECT. It runs on the database that you give it,
// usually package local's.
//
// The package itself needs no cgo.
package pipelinetest
