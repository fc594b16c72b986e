package wire

import (
	"context"
	"database/sql"
	"encoding/json"
	"net/http"

	"github.com/firn/firn/internal/syntax"
)

type queryRequest struct {
	SQL          string             `json:"sqlText"`
	Bindings     map[string]binding `json:"bindings"`
	Async        bool               `json:"asyncExec"`
	DescribeOnly bool               `json:"describeOnly"`
	BindStage    string             `json:"bindStage"`
	Parameters   struct {
		Statements json.Number `json:"MULTI_STATEMENT_COUNT"`
	} `json:"parameters"`
}

func (q queryRequest) check() error {
	switch count := q.Parameters.Statements; {
	case q.Async:
		return unsupported("asynchronous statements are not supported; leave out WithAsyncMode")
	case q.DescribeOnly:
		return unsupported("describing without running is not supported; leave out WithDescribeOnly and add LIMIT 0")
	case q.BindStage != "":
		return unsupported("binds from a stage are not supported; leave CLIENT_STAGE_ARRAY_BINDING_THRESHOLD unset")
	case count != "" && count != "1":
		return unsupported("several statements in one call are not supported; leave out WithMultiStatement")
	}
	return nil
}

func (h *Handler) query(r *http.Request) (response, error) {
	s, err := h.session(r)
	if err != nil {
		return response{}, err
	}
	request, err := decode[queryRequest](r)
	if err != nil {
		return response{}, err
	}
	if err := request.check(); err != nil {
		return response{}, err
	}
	id := r.URL.Query().Get("requestId")
	ctx, done := s.abortable(r.Context(), id)
	defer done()

	s.turn.Lock()
	defer s.turn.Unlock()
	// The driver repeats a request whose answer was lost. Running it again would insert its rows twice.
	if id != "" && id == s.lastID {
		return s.lastAnswer, nil
	}
	result, err := run(ctx, s.conn, request)
	if err == nil {
		result.QueryID, err = h.backend.LastQueryID(s.conn)
	}
	if err != nil && ctx.Err() != nil {
		return response{}, ctx.Err()
	}
	answer := response{Success: true, Data: result}
	if err != nil {
		answer = h.explain(err).response()
	}
	s.lastID, s.lastAnswer = id, answer
	return answer, nil
}

func run(ctx context.Context, conn *sql.Conn, request queryRequest) (data, error) {
	// Text that does not scan goes on as it is, for the backend to refuse in its own words.
	tokens, _ := syntax.Scan(request.SQL)
	text, args, err := bind(request.SQL, tokens, request.Bindings)
	if err != nil {
		return data{}, err
	}
	rows, err := conn.QueryContext(ctx, text, args...)
	if err != nil {
		return data{}, err
	}
	defer rows.Close()
	result, err := encodeRows(rows)
	result.StatementType = statementType(tokens)
	return result, err
}

// The driver sums the result of a DML statement into RowsAffected, and treats all other types alike.
const selectType = 0x1000

var dmlTypes = map[string]int{"INSERT": 0x3100, "UPDATE": 0x3200, "DELETE": 0x3300, "MERGE": 0x3400}

// statementType returns the type of the last statement in a pipe, which is the one that gives the result.
func statementType(tokens []syntax.Token) int {
	keyword := ""
	for _, token := range tokens {
		if isSymbol(token, "->>") {
			keyword = ""
		} else if keyword == "" && token.Kind == syntax.WordToken {
			keyword = token.Value
		}
	}
	return max(selectType, dmlTypes[keyword])
}

func isSymbol(token syntax.Token, symbol string) bool {
	return token.Kind == syntax.SymbolToken && token.Value == symbol
}
