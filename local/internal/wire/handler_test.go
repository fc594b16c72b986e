package wire_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/firn/firn/local"
	"github.com/firn/firn/local/internal/wire"
)

func TestMain(m *testing.M) {
	// Without this, the driver's first connection probes the metadata addresses of cloud providers.
	if err := os.Setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

// server is an engine on a loopback port, with a table t (id INT).
type server struct {
	*testing.T
	engine  *local.Engine
	handler http.Handler
	address string
}

func start(t *testing.T) server {
	engine, err := local.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	handler := engine.Handler()
	listener := httptest.NewServer(handler)
	t.Cleanup(listener.Close)
	s := server{t, engine, handler, listener.Listener.Addr().String()}
	s.exec(engine.DB(), "CREATE TABLE t (id INT)")
	return s
}

// open returns a pool of one connection. The place is /database/schema or empty; each option starts with &.
func (s server) open(place, options string) *sql.DB {
	s.Helper()
	db, err := sql.Open("snowflake", "u:p@"+s.address+place+"?account=a&protocol=http"+options)
	if err != nil {
		s.Fatal(err)
	}
	db.SetMaxOpenConns(1)
	s.Cleanup(func() { db.Close() })
	return db
}

func (s server) exec(db *sql.DB, statement string, args ...any) {
	s.Helper()
	if _, err := db.ExecContext(s.Context(), statement, args...); err != nil {
		s.Fatalf("%s: %v", statement, err)
	}
}

func (s server) want(db *sql.DB, query, want string, args ...any) {
	s.Helper()
	var got string
	if err := db.QueryRowContext(s.Context(), query, args...).Scan(&got); err != nil || got != want {
		s.Errorf("%s: got %q, %v; want %q", query, got, err, want)
	}
}

func (s server) wantError(err error, want string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		s.Errorf("got %v, want an error with %q", err, want)
	}
}

func (s server) array(values any, options ...any) any {
	s.Helper()
	array, err := gosnowflake.Array(values, options...)
	if err != nil {
		s.Fatal(err)
	}
	return array
}

func TestLoginAppliesTheDSN(t *testing.T) {
	s := start(t)
	s.exec(s.engine.DB(), "CREATE DATABASE d")
	s.exec(s.engine.DB(), "CREATE SCHEMA d.s")
	db := s.open("/d/s", "&timezone=Asia%2FTokyo&week_start=7&client_session_keep_alive=true")
	s.want(db, "SELECT CURRENT_DATABASE() || '.' || CURRENT_SCHEMA()", "D.S")
	s.want(db, "SELECT DATE_TRUNC('WEEK', '2026-02-28 23:00:00 +00:00'::TIMESTAMP_LTZ)", "2026-03-01T00:00:00+09:00")
	s.wantError(s.open("/d/missing", "").PingContext(t.Context()), `the schema "missing" in the DSN`)
	s.wantError(s.open("", "&colour=red").PingContext(t.Context()), `the parameter "COLOUR" in the DSN`)
}

func TestSessionsAreApartAndEndAtLogout(t *testing.T) {
	s := start(t)
	first, second := s.open("", ""), s.open("", "")
	s.exec(first, "BEGIN")
	s.exec(first, "INSERT INTO t VALUES (1)")
	s.want(first, "SELECT COUNT(*) FROM t", "1")
	s.want(second, "SELECT COUNT(*) FROM t", "0")
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	s.want(s.open("", ""), "SELECT COUNT(*) FROM t", "0")
	s.want(s.engine.DB(), "SELECT COUNT(*) FROM t", "0")
}

func TestQueryIDNamesTheResult(t *testing.T) {
	s := start(t)
	db, ids := s.open("", ""), make(chan string, 1)
	if _, err := db.ExecContext(gosnowflake.WithQueryIDChan(t.Context(), ids), "SELECT 42"); err != nil {
		t.Fatal(err)
	}
	s.want(db, "SELECT * FROM TABLE(RESULT_SCAN(?))", "42", <-ids)
}

func TestBindsKeepTheirTypes(t *testing.T) {
	s := start(t)
	db := s.open("", "&timezone=UTC")
	at := time.Date(1969, 12, 31, 23, 30, 0, 250_000_000, time.FixedZone("", -3*3600))
	s.want(db, "SELECT ?", "1970-01-01T02:30:00.25Z", at)
	s.want(db, "SELECT ?", "9999-01-01T00:00:00Z", time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))
	s.want(db, "SELECT ?", "1969-12-31T23:30:00.25-03:00", gosnowflake.DataTypeTimestampTz, at)
	s.want(db, "SELECT ?", "1970-01-01T02:30:00.25Z", gosnowflake.DataTypeTimestampLtz, at)
	s.want(db, "SELECT ?", "1969-12-31T00:00:00Z", gosnowflake.DataTypeDate, at)
	s.want(db, "SELECT ?", "0001-01-01T23:30:00.25Z", gosnowflake.DataTypeTime, at)
	s.want(db, "SELECT ?", "\x00\xff", gosnowflake.DataTypeBinary, []byte{0, 255})
	s.want(db, "SELECT '?' || /* ? */ :2 || :1 || :2", "?bab", "a", "b")
}

func TestArrayBindsInsertAllRowsOrNone(t *testing.T) {
	s := start(t)
	db := s.open("", "")
	s.exec(db, "CREATE TABLE notes (id INT, note VARCHAR(3), day DATE)")
	const insert = "INSERT INTO notes VALUES (?, ?, ?); -- (rows)"
	day := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	ids, days := s.array([]int{1, 2}), s.array([]time.Time{day, day.AddDate(0, 0, 1)}, gosnowflake.DateType)

	_, err := db.ExecContext(t.Context(), insert, ids, s.array([]string{"ok", "too long"}), days)
	s.wantError(err, "too long")
	s.exec(db, insert, ids, s.array(&[]any{"a'?", nil}), days)
	s.want(db, "SELECT LISTAGG(id || NVL(note, '-') || day, ' ') WITHIN GROUP (ORDER BY id) FROM notes", "1a'?2026-03-01 2-2026-03-02")
}

func TestWhatIsNotSupportedSaysSo(t *testing.T) {
	s := start(t)
	db, ctx := s.open("", ""), t.Context()
	const insert = "INSERT INTO t VALUES (1)"
	check := func(want string) func(sql.Result, error) {
		return func(_ sql.Result, err error) { s.Helper(); s.wantError(err, want) }
	}
	one, two := s.array([]int{1}), s.array([]int{1, 2})
	check("WithAsyncMode")(db.ExecContext(gosnowflake.WithAsyncMode(ctx), insert))
	check("WithDescribeOnly")(db.ExecContext(gosnowflake.WithDescribeOnly(ctx), insert))
	check("WithMultiStatement")(db.ExecContext(gosnowflake.WithMultiStatement(ctx, 2), insert+";"+insert))
	check("one row of VALUES")(db.ExecContext(ctx, "DELETE FROM t WHERE id = ?", two))
	check("from 1 to 2 values")(db.ExecContext(ctx, "INSERT INTO t VALUES (? + ?)", one, two))
	check("mixed with single values")(db.ExecContext(ctx, "INSERT INTO t VALUES (? + ?)", 1, two))
	check("fewer rows")(db.ExecContext(ctx, "INSERT INTO t VALUES (?)", s.array(make([]int, 300_000))))
	check(":2 not set")(db.ExecContext(ctx, "INSERT INTO t VALUES (? + ?)", 1))
	check("larger than")(db.ExecContext(ctx, "INSERT INTO t VALUES (?)", strings.Repeat("1", wire.MaxRequest)))
	s.want(db, "SELECT COUNT(*) FROM t", "0")
}

type answer struct {
	Status  int
	Success bool
	Message string
	Data    struct{ Token string }
}

func (s server) send(method, path, contentType, token, body string) answer {
	request := httptest.NewRequestWithContext(s.Context(), method, path, strings.NewReader(body))
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Authorization", fmt.Sprintf("Snowflake Token=%q", token))
	recorder := httptest.NewRecorder()
	s.handler.ServeHTTP(recorder, request)
	result := answer{Status: recorder.Code}
	if err := json.Unmarshal(recorder.Body.Bytes(), &result); err != nil {
		s.Errorf("%s: %v", recorder.Body, err)
	}
	return result
}

const (
	loginPath = "/session/v1/login-request"
	queryPath = "/queries/v1/query-request"
	jsonType  = "application/json"
)

func (s server) post(path, token, body string) answer {
	return s.send(http.MethodPost, path, jsonType, token, body)
}

func TestMalformedRequests(t *testing.T) {
	s := start(t)
	token := s.post(loginPath, "", "{}").Data.Token
	bound := func(binding string) answer {
		return s.post(queryPath, token, `{"sqlText": "SELECT ?", "bindings": {"1": `+binding+`}}`)
	}
	for _, c := range []struct {
		got     answer
		status  int
		message string
	}{
		{s.send(http.MethodGet, "/", "", "", ""), http.StatusMethodNotAllowed, "connect with gosnowflake"},
		{s.send(http.MethodPost, loginPath, "text/plain", "", "{}"), http.StatusUnsupportedMediaType, jsonType},
		{s.post("/monitoring", token, "{}"), http.StatusNotFound, `"/monitoring"`},
		{s.post(loginPath, "", "{"), http.StatusBadRequest, "not the JSON expected"},
		{s.post(queryPath, token, `{"sqlText": 1}`), http.StatusBadRequest, "sqlText"},
		{s.post(queryPath, "unknown", "{}"), http.StatusOK, "log in again"},
		{s.post(queryPath, token, "{}"), http.StatusOK, "statement"},
		{bound(`{"type": "TEXT"}`), http.StatusOK, "not set"},
		{bound(`{"type": "DATE", "value": "today"}`), http.StatusOK, `"today" is not a valid DATE`},
		{bound(`{"type": "MAP", "value": "{}"}`), http.StatusOK, "not supported"},
	} {
		if c.got.Success || c.got.Status != c.status || !strings.Contains(c.got.Message, c.message) {
			t.Errorf("got %+v, want the status %d and %q", c.got, c.status, c.message)
		}
	}
}

func TestRepeatedRequestRunsOnce(t *testing.T) {
	s := start(t)
	token := s.post(loginPath, "", "{}").Data.Token
	for _, id := range []string{"a", "a", "b"} {
		if got := s.post(queryPath+"?requestId="+id, token, `{"sqlText": "INSERT INTO t VALUES (1)"}`); !got.Success {
			t.Fatal(got.Message)
		}
	}
	s.want(s.engine.DB(), "SELECT COUNT(*) FROM t", "2")
}

func TestAbortStopsTheStatement(t *testing.T) {
	s := start(t)
	token := s.post(loginPath, "", "{}").Data.Token
	done := make(chan answer, 1)
	go func() {
		done <- s.post(queryPath+"?requestId=slow", token, `{"sqlText": "SELECT MAX(HASH(SEQ8())) FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000))"}`)
	}()
	for len(done) == 0 && !s.post("/queries/v1/abort-request", token, `{"requestId": "slow"}`).Success {
		time.Sleep(10 * time.Millisecond)
	}
	if got := <-done; got.Message != "SQL execution canceled" {
		t.Errorf("got %+v", got)
	}
	if got := s.post(queryPath, token, `{"sqlText": "SELECT 1"}`); !got.Success {
		t.Errorf("the session is unusable afterwards: %s", got.Message)
	}
}
