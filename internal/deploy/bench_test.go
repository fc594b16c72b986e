package deploy_test

import (
	"fmt"
	"testing"

	"github.com/firn/firn/pipeline"
)

func BenchmarkCompile(b *testing.B) {
	p := ok(pipeline.Parse("totals", source, "SELECT k, COUNT(*) AS n, SUM(v) AS total, MAX(v) AS most FROM t GROUP BY k"))(b)
	for _, s := range []pipeline.Strategy{streamed, dynamic} {
		b.Run(fmt.Sprintf("%T", s), func(b *testing.B) {
			for b.Loop() {
				ok(p.Compile(s))(b)
			}
		})
	}
}

// eachShape runs a benchmark on 10 to 1,000 pipelines: all over t, all over one stage, and in one chain.
func eachShape(b *testing.B, run func(*testing.B, []*pipeline.Bundle)) {
	for _, shape := range []string{"apart", "fan", "chain"} {
		for _, n := range []int{10, 100, 1000} {
			b.Run(fmt.Sprint(shape, "/", n), func(b *testing.B) {
				bundles := []*pipeline.Bundle{copying(b, "p0", "t", streamed)}
				for i := 1; i < n; i++ {
					from := map[string]string{"apart": "t", "fan": "p0", "chain": fmt.Sprint("p", i-1)}[shape]
					bundles = append(bundles, copying(b, fmt.Sprint("p", i), from, []pipeline.Strategy{streamed, dynamic}[i%2]))
				}
				run(b, bundles)
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/pipeline")
			})
		}
	}
}

func BenchmarkCombine(b *testing.B) {
	eachShape(b, func(b *testing.B, bundles []*pipeline.Bundle) {
		for b.Loop() {
			ok(pipeline.Combine(bundles...))(b)
		}
	})
}

// BenchmarkPlan includes the time that the local engine takes to answer.
func BenchmarkPlan(b *testing.B) {
	eachShape(b, func(b *testing.B, bundles []*pipeline.Bundle) {
		l, all := newLab(b), ok(pipeline.Combine(bundles...))(b)
		for b.Loop() {
			l.plan(all)
		}
	})
}
