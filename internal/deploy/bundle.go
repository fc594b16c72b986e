package deploy

import (
	"slices"
	"strings"

	"github.com/firn/firn/dialect"
)

// Bundle is targets in dependency order. It is immutable.
type Bundle struct {
	specs   []*spec
	targets []*target // linked as far as the names tell without a session

	// Script creates everything in an empty schema.
	Script   []Step
	Warnings []string
}

// Combine returns one bundle with the targets of all the given ones.
func Combine(bundles []*Bundle) (*Bundle, error) {
	var specs []*spec
	for _, b := range bundles {
		specs = append(specs, b.specs...)
	}
	return newBundle(specs)
}

func newBundle(specs []*spec) (*Bundle, error) {
	targets, warnings, err := linkOffline(specs)
	if err != nil {
		return nil, err
	}
	b := &Bundle{targets: targets, Warnings: slices.Concat(warnings, neverRefreshed(targets))}
	for _, t := range targets {
		b.specs = append(b.specs, t.spec)
	}
	b.Script, err = script(targets)
	return b, err
}

// Names returns the targets' names as they were written.
func (b *Bundle) Names() []dialect.Name {
	names := make([]dialect.Name, len(b.targets))
	for i, t := range b.targets {
		names[i] = t.name
	}
	return names
}

// SQL returns the script as text.
func (b *Bundle) SQL() string {
	var text strings.Builder
	for i, step := range b.Script {
		if i > 0 {
			text.WriteString("\n")
		}
		// Reasons in a script hold no user's text, and no quote or semicolon to mislead a splitter.
		text.WriteString("-- " + strings.ToUpper(step.Reason[:1]) + step.Reason[1:] + ".\n" + step.SQL + ";\n")
	}
	return text.String()
}

// script plans the first generation of every target in an empty schema.
func script(targets []*target) ([]Step, error) {
	p := planner{world: newWorld(), script: true}
	for _, t := range targets {
		p.build(&decision{target: t, live: &deployment{}}, generation{t.name, 1})
	}
	return p.steps, p.err
}

// neverRefreshed warns of dynamic tables that wait for a reader and have none.
func neverRefreshed(targets []*target) []string {
	var warnings []string
	for _, t := range targets {
		if t.dynamic != nil && t.dynamic.Downstream && len(t.downstream) == 0 {
			warnings = append(warnings, t.name.String()+" is Downstream, and no dynamic table in this bundle reads it:"+
				" unless another does, it never refreshes")
		}
	}
	return warnings
}
