package deploy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/pipeline"
)

// olderComment returns, as a literal, an object's comment as a release with an older renderer wrote it.
func (l lab) olderComment(command string) string {
	l.Helper()
	return "'" + strings.Replace(l.shown(command, "comment")[0], `,"renderer":1`, "", 1) + "'"
}

// age makes the stream pipeline called totals look as if an older release had rendered it,
// with a MERGE that does nothing and a view that doubles each total.
func (l lab) age() {
	l.Helper()
	view, task := l.shown("SHOW VIEWS LIKE 'TOTALS'", "text")[0], l.find("SHOW TASKS LIKE 'TOTALS%'")
	_, query, _ := strings.Cut(view, "\nAS\n")
	l.exec(
		"CREATE OR REPLACE VIEW totals COMMENT = "+l.olderComment("SHOW VIEWS LIKE 'TOTALS'")+" AS SELECT k, (2 * total)::NUMBER(21,0) AS total FROM ("+query+")",
		"ALTER TASK "+task+" SUSPEND",
		"ALTER TASK "+task+" SET COMMENT = "+l.olderComment("SHOW TASKS LIKE 'TOTALS%'"),
		"ALTER TASK "+task+" MODIFY AS SELECT 1",
		"ALTER TASK "+task+" RESUME",
	)
}

func TestANewRenderingReplacesTheTaskBodyAndViewInPlace(t *testing.T) {
	t.Parallel()
	l, b := newLab(t), totals(t, sumQuery, streamed)
	l.apply(b)
	l.age()
	l.exec("GRANT SELECT ON VIEW totals TO ROLE analyst", "INSERT INTO t VALUES (2, 'a', 2)")
	l.advance(5 * time.Minute)
	l.holds("a 10")

	l.apply(b)
	l.advance(5 * time.Minute)
	l.holds("a 7")
	l.settled(b)
	same(t, "the stream", l.find("SHOW STREAMS"), "TOTALS__FIRN1_STREAM")
	same(t, "readers", l.selectors("totals"), []string{"ANALYST"})
}

func TestAnOlderReleaseLeavesANewerRenderingAlone(t *testing.T) {
	t.Parallel()
	l, b := newLab(t), totals(t, sumQuery, streamed)
	l.apply(b)
	newer := func(command string) string {
		return "'" + strings.Replace(l.shown(command, "comment")[0], `"renderer":1`, `"renderer":99,"added":true`, 1) + "'"
	}
	task := l.runner()
	l.exec("ALTER VIEW totals SET COMMENT = "+newer("SHOW VIEWS"),
		"ALTER "+task+" SUSPEND", "ALTER "+task+" SET COMMENT = "+newer("SHOW TASKS"), "ALTER "+task+" RESUME")
	l.settled(b)
}

func TestANewRenderingThatWouldBreakAReaderWaitsForConsent(t *testing.T) {
	t.Parallel()
	l, b := newLab(t), chain(t, "SUM(v)", streamed, streamed)
	l.apply(totals(t, sumQuery, streamed))
	l.age()
	l.apply(grand(t, streamed))

	for range 2 {
		mentions(t, ok(pipeline.Apply(t.Context(), l.db, b))(t).String(), "warning: view local.public.totals keeps the SQL of an older release")
	}
	same(t, "grand, over the old view", l.rows("SELECT * FROM grand"), []string{"1 10"})

	same(t, "rebuilds", l.plan(b, pipeline.AllowRebuild()).Rebuilds, []pipeline.Rebuilt{
		{Pipeline: "local.public.grand", Reasons: []string{"its stream reads the view local.public.totals, which is created anew"}},
	})
	l.apply(b, pipeline.AllowRebuild())
	same(t, "grand, over the new view", l.rows("SELECT * FROM grand"), []string{"1 5"})
	l.settled(b)
}

func TestADynamicTableIsRefilledForANewRenderingOnlyIfItsQueryDiffers(t *testing.T) {
	t.Parallel()
	l, b := newLab(t), totals(t, sumQuery, dynamic)
	l.apply(b)
	older := l.olderComment("SHOW DYNAMIC TABLES")
	l.exec("ALTER DYNAMIC TABLE totals SET COMMENT = " + older)
	same(t, "statements for the same query", len(l.apply(b, pipeline.AllowRebuild())), 1)

	l.exec("CREATE OR REPLACE DYNAMIC TABLE totals TARGET_LAG = '5 minutes' WAREHOUSE = wh COMMENT = " + older + " AS SELECT k, 2 * SUM(v) AS total FROM t GROUP BY k")
	mentions(t, ok(pipeline.Apply(t.Context(), l.readOnly(), b))(t).String(), "keeps the SQL of an older release")
	l.apply(b, pipeline.AllowRebuild())
	l.holds("a 5")
	same(t, "the plan", l.plan(b).String(), "nothing to do\n")
}
