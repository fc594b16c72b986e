package goldentest

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/firn/firn/local"
	"github.com/firn/firn/pipeline"
	"github.com/firn/firn/pipeline/pipelinetest"
)

// A change to the definition, or to the SQL that firn writes, shows up as a diff.
// FIRN_UPDATE_GOLDEN=1 accepts it.
func TestTheSQLIsAsReviewed(t *testing.T) {
	b, err := bundle()
	if err != nil {
		t.Fatal(err)
	}
	pipelinetest.Golden(t, "testdata/paid_revenue.sql", b.SQL())
}

func TestTheTargetEqualsItsSelect(t *testing.T) {
	p, err := paidRevenue()
	if err != nil {
		t.Fatal(err)
	}
	engine := openEngine(t)
	pipelinetest.Equivalent(t, engine.DB(), engine.Advance, p)
	pipelinetest.Equivalent(t, engine.DB(), engine.Advance, p,
		pipelinetest.Seed(7), pipelinetest.Values("status", "'paid'", "'refunded'"), pipelinetest.Strategies(strategy))
}

// Equivalent cannot tell whether the SELECT is the one that you meant. Rows with
// a known answer can.
func TestOnlyPaidOrdersCount(t *testing.T) {
	engine := openEngine(t)
	exec := func(statement string) {
		t.Helper()
		if _, err := engine.DB().Exec(statement); err != nil {
			t.Fatal(err)
		}
	}
	exec("CREATE TABLE raw_orders (store_id INT, order_ts TIMESTAMP_NTZ, amount NUMBER(12,2), status VARCHAR)")
	exec("INSERT INTO raw_orders VALUES (1, '2026-01-05', 10, 'paid'), (1, '2026-01-05', 2.50, 'open'), (1, '2026-01-05', 99, 'void')")
	if err := Deploy(t.Context(), engine.DB(), 0); err != nil {
		t.Fatal(err)
	}

	exec("UPDATE raw_orders SET status = 'paid' WHERE status = 'open'")
	if err := engine.Advance(t.Context(), strategy.Every); err != nil {
		t.Fatal(err)
	}

	var revenue string
	if err := engine.DB().QueryRow("SELECT revenue FROM paid_revenue").Scan(&revenue); err != nil || revenue != "12.50" {
		t.Errorf("the revenue is %s, %v; want 12.50", revenue, err)
	}
}

func TestDeployDoesNotRetryARefusal(t *testing.T) {
	err := Deploy(t.Context(), openEngine(t).DB(), 0) // there is no raw_orders
	if !errors.Is(err, pipeline.ErrSource) || !strings.Contains(err.Error(), "attempt 1") {
		t.Errorf("got %v, want a refusal at the first attempt", err)
	}
}

// A mock is for failures that are hard to cause otherwise. Apply reads before it
// writes; which statements it sends may change between releases, so match loosely.
func TestDeployRetriesAnOutage(t *testing.T) {
	db, mock, err := sqlmock.New()
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	outage := errors.New("connection reset")
	for range attempts {
		mock.ExpectQuery("^(SELECT|SHOW) ").WillReturnError(outage)
	}

	if err := Deploy(t.Context(), db, time.Millisecond); !errors.Is(err, outage) {
		t.Errorf("got %v, want the driver's error", err)
	}
	if err := mock.ExpectationsWereMet(); err != nil {
		t.Error(err)
	}
}

func openEngine(t *testing.T) *local.Engine {
	t.Helper()
	engine, err := local.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	return engine
}
