package deploy

import (
	"fmt"
	"strings"

	"github.com/firn/firn/dialect"
)

// Mermaid returns a flowchart of the objects that the script creates, and of their sources.
func (b *Bundle) Mermaid() string {
	d := diagram{ids: map[dialect.Name]string{}}
	for _, t := range b.targets {
		d.target(t)
	}
	return "flowchart LR\n" + d.nodes.String() + d.edges.String()
}

type diagram struct {
	ids          map[dialect.Name]string
	nodes, edges strings.Builder
}

var shapes = map[objectKind]string{
	kindTable: `[("%s")]`, kindDynamic: `[("%s")]`, kindView: `["%s"]`,
	kindStream: `(["%s"])`, kindTask: `{{"%s"}}`, kindAlert: `>"%s"]`,
}

var labelEscaper = strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;")

func (d *diagram) node(kind objectKind, name dialect.Name) string {
	id, drawn := d.ids[name]
	if !drawn {
		id = fmt.Sprintf("n%d", len(d.ids)+1)
		d.ids[name] = id
		fmt.Fprintf(&d.nodes, "  %s"+shapes[kind]+"\n", id, labelEscaper.Replace(name.String())+"<br/>"+kind.noun())
	}
	return id
}

func (d *diagram) edge(from, arrow, to string) {
	fmt.Fprintf(&d.edges, "  %s %s %s\n", from, arrow, to)
}

func (d *diagram) source(s source) string {
	if s.upstream != nil {
		return d.ids[s.upstream.name]
	}
	return d.node(objectKind(s.Kind.String()), s.Name)
}

func (d *diagram) target(t *target) {
	g := generation{t.name, 1}
	inputs := make([]string, len(t.sources))
	for i, s := range t.sources {
		inputs[i] = d.source(s)
		if t.dynamic == nil {
			stream := d.node(kindStream, g.stream(i))
			d.edge(inputs[i], "-->", stream)
			inputs[i] = stream
		}
	}
	runner := ref{kindDynamic, t.name}
	if t.dynamic == nil {
		runner = ref{kindTask, g.task()}
	}
	id := d.node(runner.kind, runner.name)
	for _, input := range inputs {
		d.edge(input, "-->", id)
	}
	if t.dynamic == nil {
		state := d.node(kindTable, g.state())
		d.edge(id, "-->", state)
		d.edge(state, "-->", d.node(kindView, t.name))
	}
	previous := id
	for _, step := range t.followUps {
		next := d.node(kindTask, g.followUp(step.name))
		d.edge(previous, "-.->", next)
		previous = next
	}
	if t.monitor != nil {
		d.edge(id, "-.-", d.node(kindAlert, g.alert()))
	}
}
