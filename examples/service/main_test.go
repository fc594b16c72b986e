package main

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/examples/internal/demo"
	"github.com/firn/firn/examples/internal/demotest"
	"github.com/firn/firn/local"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// replica is one running copy of the service.
type replica struct {
	t   *testing.T
	url string
}

func start(t *testing.T, engine *local.Engine) replica {
	t.Helper()
	bundle, err := pipelines("wh")
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	ended := make(chan error, 1)
	go func() {
		ended <- service{engine.DB(), bundle, slog.New(slog.DiscardHandler)}.run(t.Context(), listener)
	}()
	t.Cleanup(func() { check(t, <-ended) })
	return replica{t, "http://" + listener.Addr().String()}
}

// answers checks a reply's status, and that its body, less white space, has the given part.
func (r replica) answers(path string, code int, part string) {
	r.t.Helper()
	reply, err := http.Get(r.url + path)
	check(r.t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	check(r.t, err)
	if reply.StatusCode != code || !strings.Contains(strings.Join(strings.Fields(string(body)), ""), part) {
		r.t.Fatalf("GET %s: want %d with %s, got %s:\n%s", path, code, part, reply.Status, body)
	}
}

func shop(t *testing.T) *local.Engine {
	t.Helper()
	engine, err := openShop(context.Background())
	check(t, err)
	t.Cleanup(func() { check(t, engine.Close()) })
	return engine
}

func TestTwoReplicasDeployOnceAndServeFreshTotals(t *testing.T) {
	engine := shop(t)
	one, two := start(t, engine), start(t, engine)
	one.answers("/stores", http.StatusOK, `[{"store_id":1,"revenue":"42.50","best_day":"30.00"},{"store_id":2,"revenue":"8.25","best_day":"8.25"}]`)
	two.answers("/healthz", http.StatusOK, `{"ok":true,"targets":[{"pipeline":"local.public.daily_revenue","state":"running"`)

	check(t, demo.Exec(t.Context(), engine.DB(), "DELETE FROM raw_orders WHERE amount <> 12.50"))
	check(t, engine.Advance(t.Context(), 2*time.Minute))
	two.answers("/stores", http.StatusOK, `[{"store_id":1,"revenue":"12.50","best_day":"12.50"}]`)
}

func TestHealthzFailsUntilARestartMendsThePipeline(t *testing.T) {
	engine := shop(t)
	first := start(t, engine)
	first.answers("/healthz", http.StatusOK, `"last_run"`)

	check(t, demo.Exec(t.Context(), engine.DB(), "ALTER DYNAMIC TABLE store_revenue SUSPEND"))
	first.answers("/healthz", http.StatusServiceUnavailable, `"state":"suspended"`)
	first.answers("/healthz?quick", http.StatusServiceUnavailable, `"ok":false`)
	start(t, engine).answers("/healthz", http.StatusOK, `"ok":true`)

	check(t, engine.Close())
	first.answers("/healthz", http.StatusServiceUnavailable, `{"error":`)
}

func TestTheManualQuotesThisExample(t *testing.T) {
	demotest.CheckSnippets(t, "deploying.md")
	demotest.CheckSnippets(t, "monitoring.md")
}
