package deploy

import (
	"errors"
	"strings"

	"github.com/firn/firn/dialect"
)

// The causes that callers test for. Package pipeline documents them.
var (
	ErrRebuildNeeded = errors.New("a rebuild is needed")
	ErrStale         = errors.New("changes to a source have been lost")
	ErrForeign       = errors.New("the name belongs to an object that firn did not create")
	ErrNewerLayout   = errors.New("a newer firn deployed it, so upgrade firn")
	ErrSource        = errors.New("a source does not fit")
	ErrNotDeployed   = errors.New("it is not deployed")
	ErrLeaseLost     = errors.New("the lease lapsed, and another deployer took it")
)

// Refusal is why nothing was written for a pipeline.
type Refusal struct {
	Pipeline dialect.Name
	Cause    error
	Reasons  []string
	Stale    bool // one of the reasons is a stream that cannot be trusted
}

// Refusals is every refusal that a bundle met.
type Refusals []Refusal

func (r Refusals) Error() string {
	lines := make([]string, len(r))
	for i, refusal := range r {
		lines[i] = refusal.Pipeline.String() + ": " + refusal.Cause.Error() + ": " + strings.Join(refusal.Reasons, "; ")
	}
	return strings.Join(lines, "\n")
}

func (r *Refusals) add(pipeline dialect.Name, cause error, reasons ...string) {
	if len(reasons) > 0 {
		*r = append(*r, Refusal{Pipeline: pipeline, Cause: cause, Reasons: reasons})
	}
}

func (r Refusals) err() error {
	if len(r) == 0 {
		return nil
	}
	return r
}

// StepError is a step that failed.
type StepError struct {
	Step Step
	Done []Step
	Left []string // what could not be put back
	Err  error
}

func (e *StepError) Error() string { return e.Step.Object.String() + ": " + e.Err.Error() }
func (e *StepError) Unwrap() error { return e.Err }
