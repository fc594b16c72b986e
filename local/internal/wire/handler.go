// Package wire serves a database/sql backend over the part of Snowflake's HTTP protocol that gosnowflake needs to
// log in, run a statement, bind values and cancel. It checks no credentials.
package wire

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"sync"
)

// MaxRequest is the size of the largest request body, in bytes.
const MaxRequest = 16 << 20

const maxDiscarded = 16 * MaxRequest

// Backend is what runs the statements. Its column types and values must be those that gosnowflake reports.
type Backend interface {
	// Connect starts a session, which must end when the connection is closed.
	Connect(ctx context.Context) (*sql.Conn, error)
	// LastQueryID returns the id of the latest statement that succeeded on conn.
	LastQueryID(conn *sql.Conn) (string, error)
	// Explain returns the code and the state that Snowflake gives err, or nil if it has none.
	Explain(err error) *Failure
}

// Failure is an error as the protocol carries it.
type Failure struct {
	Code     int
	SQLState string
	Message  string
}

func (f *Failure) Error() string { return f.Message }

// Snowflake's codes for the failures that arise in this package.
const (
	codeUnsupported  = 2
	codeInternal     = 603
	codeCancelled    = 604
	codeNotExecuting = 605
	codeBindNotSet   = 2049
	codeBadValue     = 100038
	codeSessionGone  = 390111
	codeBadLogin     = 390201
	codeBadRequest   = 390400
)

func unsupported(format string, args ...any) *Failure {
	return &Failure{codeUnsupported, "0A000", fmt.Sprintf(format, args...)}
}

// response is the envelope of every answer.
type response struct {
	Success bool   `json:"success"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
	Data    data   `json:"data"`
}

// data holds the fields of all answers; each sets its own.
type data struct {
	Token       string `json:"token,omitempty"`
	MasterToken string `json:"masterToken,omitempty"`
	SessionID   int64  `json:"sessionId,omitempty"`

	QueryID       string      `json:"queryId,omitempty"`
	SQLState      string      `json:"sqlState,omitempty"`
	StatementType int         `json:"statementTypeId,omitempty"`
	Format        string      `json:"queryResultFormat,omitempty"`
	Columns       []column    `json:"rowtype,omitempty"`
	Rows          [][]*string `json:"rowset,omitempty"`
	Total         int         `json:"total,omitempty"`
	Parameters    []parameter `json:"parameters,omitempty"`
}

type parameter struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (f *Failure) response() response {
	return response{Code: fmt.Sprintf("%06d", f.Code), Message: f.Message, Data: data{SQLState: f.SQLState}}
}

// Handler is the server. It is safe for concurrent use.
type Handler struct {
	backend Backend

	mu       sync.Mutex
	sessions map[string]*session // by token
	logins   int64
}

// NewHandler returns a server in front of backend.
func NewHandler(backend Backend) *Handler {
	return &Handler{backend: backend, sessions: map[string]*session{}}
}

// ServeHTTP answers one request. What a driver can get wrong has the status 200, as on Snowflake, since the driver
// shows the message only then. A request that no driver would send has a 4xx status.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := h.route(r)
	// A client that is cut off while it still writes sees a broken connection, not the answer.
	_, _ = io.CopyN(io.Discard, r.Body, maxDiscarded)
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		answer = h.explain(err).response()
	}
	if bad := new(badRequest); errors.As(err, &bad) {
		w.WriteHeader(bad.status)
	}
	_ = json.NewEncoder(w).Encode(answer) // fails only if the client has gone
}

func (h *Handler) route(r *http.Request) (response, error) {
	if r.Method != http.MethodPost {
		return response{}, &badRequest{http.StatusMethodNotAllowed, "this server speaks Snowflake's protocol, which uses POST; connect with gosnowflake"}
	}
	// A web page cannot send this type to another origin without asking first.
	if media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media != "application/json" {
		return response{}, &badRequest{http.StatusUnsupportedMediaType, "the Content-Type must be application/json"}
	}
	switch r.URL.Path {
	case "/session/v1/login-request":
		return h.login(r)
	case "/queries/v1/query-request":
		return h.query(r)
	case "/queries/v1/abort-request":
		return h.abort(r)
	case "/session":
		return h.logout(r)
	case "/session/heartbeat":
		_, err := h.session(r)
		return response{Success: true}, err
	case "/telemetry/send":
		return response{Success: true}, nil
	}
	return response{}, &badRequest{http.StatusNotFound, fmt.Sprintf("%.100q is not among the parts of Snowflake's protocol that this server speaks", r.URL.Path)}
}

func (h *Handler) explain(err error) *Failure {
	var (
		failure *Failure
		bad     *badRequest
	)
	switch {
	case errors.As(err, &failure):
		return failure
	case errors.As(err, &bad):
		return &Failure{codeBadRequest, "08004", bad.message}
	case errors.Is(err, context.Canceled):
		return &Failure{codeCancelled, "57014", "SQL execution canceled"}
	}
	if failure = h.backend.Explain(err); failure != nil {
		return failure
	}
	return &Failure{codeInternal, "XX000", err.Error()}
}

// badRequest is a request that no driver would send.
type badRequest struct {
	status  int
	message string
}

func (b *badRequest) Error() string { return b.message }

func decode[T any](r *http.Request) (request T, err error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxRequest+1))
	if len(body) > MaxRequest {
		return request, &Failure{codeBadRequest, "54000", fmt.Sprintf("the request is larger than %d bytes; send less at a time", MaxRequest)}
	}
	if err == nil {
		err = json.Unmarshal(body, &request)
	}
	if err != nil {
		return request, &badRequest{http.StatusBadRequest, "the request is not the JSON expected: " + strings.TrimPrefix(err.Error(), "json: ")}
	}
	return request, nil
}
