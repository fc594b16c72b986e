package main

import (
	"context"
	"fmt"
	"math"
	"sort"
	"time"

	"github.com/firn/firn/pipeline"
)

var shares = []float64{0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.5}

const (
	// sweepRounds is fewer than the other cases have, since a round changes up to half the table.
	sweepRounds = 3
	// agreement is how far apart Recommend's break-even and the measured one may be, as a factor.
	agreement = 1.5
)

// series is the cost of refreshes against the share of the rows that one kind of batch changes.
type series struct {
	name   string
	points []point
}

type point struct {
	share              float64
	refresh, recompute time.Duration
}

func (b *bench) sweep(ctx context.Context) error {
	var all []series
	for _, kind := range []struct {
		name  string
		batch batch
	}{
		{"Inserts, updates and deletes", (*orders).rolling},
		{"Scattered updates", (*orders).scattered},
	} {
		s := series{name: kind.name}
		err := race{query: dailyRevenue, entries: []entry{byFirn}}.with(ctx, b, false, func(f *field) error {
			for _, share := range shares {
				b.sayf("  %s: %s of the rows", s.name, percent(share))
				if err := f.compete(ctx, b, kind.batch, int(share*float64(b.rows)), min(b.rounds, sweepRounds)); err != nil {
					return err
				}
				s.points = append(s.points, point{share, f.contenders[1].time(), f.contenders[0].time()})
			}
			return nil
		})
		if err != nil {
			return err
		}
		all = append(all, s)
	}
	b.report.sweep = all

	advised, err := advisedBreakEven()
	if err != nil {
		return err
	}
	measured, found := all[0].breakEven()
	b.report.note("Share of rows changed from which recompute wins",
		fmt.Sprintf("%s; %s for scattered updates", all[0].breakEvenText(), all[1].breakEvenText()),
		fmt.Sprintf("within %gx of `Recommend`'s %s", agreement, percent(advised)),
		found && max(measured/advised, advised/measured) <= agreement)
	return nil
}

// breakEven returns the share at which the refresh first loses, between two
// points as the plot's lines join them.
func (s series) breakEven() (share float64, found bool) {
	lead := func(p point) float64 { return math.Log(float64(p.recompute) / float64(p.refresh)) }
	for i, p := range s.points {
		if p.refresh < p.recompute {
			continue
		}
		if i == 0 {
			return p.share, false
		}
		before := s.points[i-1]
		return before.share * math.Pow(p.share/before.share, lead(before)/(lead(before)-lead(p))), true
	}
	return s.points[len(s.points)-1].share, false
}

func (s series) breakEvenText() string {
	switch share, found := s.breakEven(); {
	case found:
		return percent(share)
	case share == s.points[0].share:
		return "under " + percent(share)
	default:
		return "over " + percent(share)
	}
}

// advisedBreakEven finds the share from which Recommend says that incremental refresh does not pay.
func advisedBreakEven() (share float64, err error) {
	const rows = 1_000_000
	changes := sort.Search(rows, func(changes int) bool {
		var advice pipeline.Recommendation
		advice, err = pipeline.Recommend(pipeline.Answers{Rows: rows, ChangesPerHour: int64(changes), Lag: time.Hour, Warehouse: "wh"})
		return !advice.IncrementalPays
	})
	return float64(changes) / rows, err
}
