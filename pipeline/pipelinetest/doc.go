// Package pipelinetest checks your pipelines in your own tests.
//
// [Golden] pins the SQL that a pipeline compiles to, so that a change to it
// shows up in review. It needs no database.
//
// The package itself needs no cgo.
package pipelinetest
