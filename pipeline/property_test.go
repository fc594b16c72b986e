package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/firn/firn/pipeline"
)

// holdsUnderChanges draws changes, and holds each strategy to the query's own text.
func holdsUnderChanges(t *testing.T, d dice, query string, strategies ...pipeline.Strategy) {
	t.Log(query)
	p, c := must(pipeline.Parse("result", drawnSchema, query))(t), newChanger(t, d, drawnSchema)
	checkRoundTrips(t, p)

	c.serial["u"] = true
	c.keepOnly(p.Inputs())
	for _, input := range p.Inputs() {
		if table := input.Table.String(); d.chance(20) {
			t.Log(table, "is append-only")
			p, c.appendOnly[table] = must(p.WithChanges(pipeline.AppendOnly, table))(t), true
		}
	}
	lab, rows := labWith(t, drawnSchema), c.load()
	t.Log(rows)
	lab.Exec(rows...)
	c.follow(deployTwins(t, lab, p, strategies...), query, 4)
}

func holdsForDrawn(t *testing.T, seeds int, draw func(*author) string, strategies ...pipeline.Strategy) {
	t.Parallel()
	eachSeed(t, seeds, func(t *testing.T, d dice) { holdsUnderChanges(t, d, draw(&author{dice: d}), strategies...) })
}

func TestDrawnAggregationsEqualTheirSelects(t *testing.T) {
	holdsForDrawn(t, 20, func(a *author) string { return a.aggregation(1) })
}

func TestDrawnJoinsEqualTheirSelects(t *testing.T) {
	holdsForDrawn(t, 12, func(a *author) string { return a.aggregation(2 + a.IntN(3)) })
}

func TestDrawnChainsEqualTheirSelects(t *testing.T) { holdsForDrawn(t, 6, (*author).chain) }

func TestDrawnLatestRowsEqualTheirSelects(t *testing.T) { holdsForDrawn(t, 5, (*author).latest) }

func TestDrawnWindowsEqualTheirSelects(t *testing.T) { holdsForDrawn(t, 4, (*author).windowed) }

func TestDrawnProjectionsEqualTheirSelects(t *testing.T) { holdsForDrawn(t, 4, (*author).plainRows) }

func TestDrawnCountedValuesEqualTheirSelects(t *testing.T) {
	counting := byStream
	counting.CountValues = true
	holdsForDrawn(t, 5, (*author).countable, counting)
}

func TestDrawnDefinitionsSurvivePrintingAndStoring(t *testing.T) {
	eachSeed(t, 40, func(t *testing.T, d dice) {
		for _, query := range append(sampleQueries(d), (&author{dice: d}).aggregation(8)) {
			t.Log(query)
			checkRoundTrips(t, must(pipeline.Parse("result", drawnSchema, query))(t))
		}
	})
}

// The file has a query on each line, in the shapes that the drawn ones lack.
func TestUnusualShapesEqualTheirSelects(t *testing.T) {
	t.Parallel()
	full := byDynamic
	full.RefreshMode = pipeline.RefreshFull // some of the joins are beyond an incremental one
	for i, query := range strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/shapes.sql"))(t))), "\n") {
		t.Run(fmt.Sprint("line ", i+1), func(t *testing.T) {
			t.Parallel()
			holdsUnderChanges(t, dice{rand.New(rand.NewPCG(uint64(i), 0))}, query, byStream, full)
		})
	}
}
