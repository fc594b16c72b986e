package wire

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/firn/firn/dialect"
)

// session is one login, with a connection of its own.
type session struct {
	token string

	turn       sync.Mutex // held while conn is in use; guards the fields below it
	conn       *sql.Conn
	lastID     string
	lastAnswer response

	mu      sync.Mutex
	running map[string]context.CancelFunc // by request id
}

type loginRequest struct {
	Data struct {
		Parameters map[string]json.RawMessage `json:"SESSION_PARAMETERS"`
	} `json:"data"`
}

func (h *Handler) login(r *http.Request) (response, error) {
	request, err := decode[loginRequest](r)
	if err != nil {
		return response{}, err
	}
	conn, err := h.backend.Connect(r.Context())
	if err != nil {
		return response{}, err
	}
	if err := configure(r.Context(), conn, r.URL.Query(), request.Data.Parameters); err != nil {
		conn.Close()
		return response{}, &Failure{codeBadLogin, "08004", err.Error()}
	}
	s := &session{token: rand.Text(), conn: conn, running: map[string]context.CancelFunc{}}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.sessions[s.token] = s
	h.logins++
	return response{Success: true, Data: data{Token: s.token, MasterToken: s.token, SessionID: h.logins}}, nil
}

// configure gives a new session the role, the place and the parameters that its DSN names.
func configure(ctx context.Context, conn *sql.Conn, query url.Values, parameters map[string]json.RawMessage) error {
	apply := func(what, name, before, after string) error {
		id, err := dialect.ParseIdent(name)
		if err == nil {
			_, err = conn.ExecContext(ctx, before+id.String()+after)
		}
		if err != nil {
			return fmt.Errorf("the %s %q in the DSN: %w", what, name, err)
		}
		return nil
	}
	for _, use := range []struct{ key, kind string }{
		{"roleName", "role"}, {"warehouse", "warehouse"}, {"databaseName", "database"}, {"schemaName", "schema"},
	} {
		if name := query.Get(use.key); name != "" {
			if err := apply(use.kind, name, "USE "+use.kind+" ", ""); err != nil {
				return err
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(parameters)) {
		if strings.HasPrefix(key, "CLIENT_") { // these steer the driver, not the session
			continue
		}
		if err := apply("parameter", key, "ALTER SESSION SET ", " = "+parameterValue(parameters[key])); err != nil {
			return err
		}
	}
	return nil
}

var bareValue = regexp.MustCompile(`^(?i:true|false|-?[0-9]+)$`)

// parameterValue returns a value as SQL. The driver sends most numbers and booleans as text.
func parameterValue(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) != nil {
		text = string(raw)
	}
	if bareValue.MatchString(text) {
		return text
	}
	return dialect.Quote(text)
}

func (h *Handler) session(r *http.Request) (*session, error) {
	token := strings.Trim(strings.TrimPrefix(r.Header.Get("Authorization"), "Snowflake Token="), `"`)
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[token]; s != nil {
		return s, nil
	}
	return nil, &Failure{codeSessionGone, "08003", "the session does not exist or has ended; log in again"}
}

func (h *Handler) logout(r *http.Request) (response, error) {
	s, err := h.session(r)
	if err != nil {
		return response{}, err
	}
	h.mu.Lock()
	delete(h.sessions, s.token)
	h.mu.Unlock()

	s.mu.Lock()
	for _, cancel := range s.running {
		cancel()
	}
	s.mu.Unlock()

	s.turn.Lock()
	defer s.turn.Unlock()
	return response{Success: true}, s.conn.Close()
}

type abortRequest struct {
	RequestID string `json:"requestId"`
}

func (h *Handler) abort(r *http.Request) (response, error) {
	s, err := h.session(r)
	if err != nil {
		return response{}, err
	}
	request, err := decode[abortRequest](r)
	if err != nil {
		return response{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	cancel := s.running[request.RequestID]
	if cancel == nil {
		return response{}, &Failure{codeNotExecuting, "01000", "Identified SQL statement is not currently executing."}
	}
	cancel()
	return response{Success: true}, nil
}

// abortable returns a context that an abort of the request cancels, and a function to call when the request ends.
func (s *session) abortable(ctx context.Context, requestID string) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[requestID] = cancel
	return ctx, func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, requestID)
	}
}
