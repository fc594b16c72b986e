package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/firn/firn/local"
	"github.com/firn/firn/pipeline/pipelinetest"
)

const asProgram = "DAILYREVENUE_AS_PROGRAM"

// The tests start their own binary as the program, to see its output and exit status.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

func runProgram(t *testing.T, wantStatus int, dsn string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	// Without the last, gosnowflake probes the metadata addresses of cloud providers.
	cmd.Env = append(os.Environ(), asProgram+"=1", "SNOWFLAKE_DSN="+dsn, "SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true")
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantStatus {
		t.Fatalf("%v: got %v, want exit status %d\n%s", args, err, wantStatus, output)
	}
	return string(output)
}

func mentions(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("the output lacks %q:\n%s", text, output)
		}
	}
}

var allWell = []string{"revenue_dynamic equals", "revenue_streamed equals", "The stream on raw_orders is empty."}

func TestDefaultRun(t *testing.T) {
	pipelinetest.Golden(t, "testdata/output.txt", runProgram(t, 0, ""))
}

func TestOddSizes(t *testing.T) {
	for _, size := range [][2]string{{"0", "0"}, {"0", "9"}, {"1", "1"}, {"7", "5000"}} {
		mentions(t, runProgram(t, 0, "", "-rows", size[0], "-changes", size[1]), allWell...)
	}
}

func TestLongLoadShowsProgress(t *testing.T) {
	mentions(t, runProgram(t, 0, "", "-rows", "1000001"), "Loading: 1000000 of 1000001\nLoaded 1000001 orders.")
}

func TestPrintsTheSQLWithoutConnecting(t *testing.T) {
	mentions(t, runProgram(t, 0, "not a DSN", "-sql"),
		"CREATE DYNAMIC TABLE revenue_dynamic", "TARGET_LAG = '5 minutes'", "WAREHOUSE = transform_wh", "MERGE INTO")
}

func TestBadInput(t *testing.T) {
	mentions(t, runProgram(t, 2, "", "-rows", "-1"), "-rows must be")
	mentions(t, runProgram(t, 2, "", "-changes", "-1"), "-changes must be")
	mentions(t, runProgram(t, 2, "", "100"), `unexpected argument "100"`)
	mentions(t, runProgram(t, 1, "", "-warehouse", "a b"), "Warehouse")
	mentions(t, runProgram(t, 1, "not a DSN"), "SNOWFLAKE_DSN")
}

var scratchName = regexp.MustCompile(`(?i)FIRN_EXAMPLE_\w+`)

// serve puts an engine on a loopback port and returns its DSN. The engine runs
// the sabotage, if any, in the scratch schema just before the program's checks.
// At the end of the test, that schema must have come and gone.
func serve(t *testing.T, sabotage string) (dsn string) {
	engine, err := local.Open()
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var schema string
	handler := engine.Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body) // the handler reports a request that is cut short
		r.Body = io.NopCloser(bytes.NewReader(body))
		if schema == "" {
			schema = string(scratchName.Find(body))
		}
		if sabotage != "" && bytes.Contains(body, []byte("LIMIT 3")) {
			if _, err := engine.DB().ExecContext(r.Context(), strings.ReplaceAll(sabotage, "SCRATCH", schema)); err != nil {
				t.Error(err)
			}
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.Close()
		defer engine.Close()
		if _, err := engine.DB().Exec("CREATE SCHEMA " + schema); err != nil {
			t.Errorf("the scratch schema %q was never made, or is left over: %v", schema, err)
		}
	})
	return "user:password@" + server.Listener.Addr().String() + "?account=local&protocol=http&warehouse=transform_wh"
}

func TestThroughGosnowflake(t *testing.T) {
	output := runProgram(t, 0, serve(t, ""), "-rows", "1000", "-changes", "100")
	mentions(t, output, "Running through gosnowflake")
	mentions(t, output, allWell...)
}

func TestFailsWhenATargetIsBehind(t *testing.T) {
	dsn := serve(t, "UPDATE SCRATCH.raw_orders SET amount = amount + 0.01 WHERE order_ts = '2025-01-01'")
	mentions(t, runProgram(t, 1, dsn, "-rows", "1000", "-changes", "100"),
		"revenue_dynamic differs", "revenue_streamed differs", "lacks 1 of", "is not empty: it has 2 rows")
}

func TestFailsWhenOneTargetIsWrong(t *testing.T) {
	dsn := serve(t, "DELETE FROM SCRATCH.revenue_streamed__firn1_state WHERE order_date = '2025-01-01'")
	mentions(t, runProgram(t, 1, dsn, "-rows", "1000", "-changes", "100"), "revenue_dynamic equals", "revenue_streamed differs")
}
