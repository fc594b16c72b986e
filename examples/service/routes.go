package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"log/slog"
	"net/http"

	"github.com/firn/firn/pipeline"
)

type service struct {
	db     *sql.DB
	bundle *pipeline.Bundle
	log    *slog.Logger
}

func (s service) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.healthz)
	mux.HandleFunc("GET /stores", s.stores)
	return mux
}

// healthz answers 503 while a pipeline has a problem. Status keeps a warehouse
// awake, so a prober that comes often should ask for /healthz?quick.
func (s service) healthz(w http.ResponseWriter, r *http.Request) {
	status := pipeline.Status
	if r.URL.Query().Has("quick") {
		status = pipeline.QuickStatus
	}
	switch health, err := status(r.Context(), s.db, s.bundle); {
	case err != nil:
		s.fail(w, err)
	case health.OK():
		s.reply(w, http.StatusOK, health)
	default:
		s.reply(w, http.StatusServiceUnavailable, health)
	}
}

// store has its amounts as text, which keeps their cents exact.
type store struct {
	ID      *int64  `json:"store_id"`
	Revenue *string `json:"revenue"`
	BestDay *string `json:"best_day"`
}

func (s service) stores(w http.ResponseWriter, r *http.Request) {
	stores, err := s.readStores(r.Context())
	if err != nil {
		s.fail(w, err)
		return
	}
	s.reply(w, http.StatusOK, stores)
}

func (s service) readStores(ctx context.Context) ([]store, error) {
	rows, err := s.db.QueryContext(ctx, "SELECT store_id, revenue, best_day FROM store_revenue ORDER BY store_id")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	stores := []store{}
	for rows.Next() {
		var next store
		if err := rows.Scan(&next.ID, &next.Revenue, &next.BestDay); err != nil {
			return nil, err
		}
		stores = append(stores, next)
	}
	return stores, rows.Err()
}

// fail keeps the database's words, which may name accounts and roles, for the log.
func (s service) fail(w http.ResponseWriter, err error) {
	s.log.Error("reading the database", "error", err)
	s.reply(w, http.StatusServiceUnavailable, map[string]string{"error": "the database could not be read"})
}

func (s service) reply(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(body); err != nil {
		s.log.Warn("writing a reply", "error", err)
	}
}
