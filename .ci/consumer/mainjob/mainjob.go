// Package mainjob is what a user of firn does first: apply one aggregation both
// ways, change its source, and read the totals.
package mainjob

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/firn/firn/pipeline"
)

const (
	schema = "CREATE TABLE orders (store_id INT, amount NUMBER(12,2))"
	query  = "SELECT store_id, SUM(amount) AS revenue FROM orders GROUP BY store_id"
)

var targets = map[string]pipeline.Strategy{
	"by_dynamic": pipeline.DynamicTable{Warehouse: "wh", TargetLag: time.Hour},
	"by_stream":  pipeline.StreamTask{Warehouse: "wh", Every: time.Hour},
}

// Bundle compiles the aggregation once for each strategy.
func Bundle() (*pipeline.Bundle, error) {
	var bundles []*pipeline.Bundle
	for name, strategy := range targets {
		p, err := pipeline.Parse(name, schema, query)
		if err != nil {
			return nil, err
		}
		b, err := p.Compile(strategy)
		if err != nil {
			return nil, err
		}
		bundles = append(bundles, b)
	}
	return pipeline.Combine(bundles...)
}

// Run returns an error unless both targets end up with the right totals, which
// without the refresh they do not.
func Run(ctx context.Context, db *sql.DB, refresh bool) error {
	b, err := Bundle()
	if err != nil {
		return err
	}
	if err := exec(ctx, db, schema, "INSERT INTO orders VALUES (1, 10), (1, 2.50), (2, 7)"); err != nil {
		return err
	}
	if _, err := pipeline.Apply(ctx, db, b); err != nil {
		return err
	}
	if err := exec(ctx, db,
		"INSERT INTO orders VALUES (3, 0.25)",
		"UPDATE orders SET amount = 11 WHERE amount = 10",
		"DELETE FROM orders WHERE store_id = 2",
	); err != nil {
		return err
	}
	if refresh {
		if err := pipeline.Refresh(ctx, db, b); err != nil {
			return err
		}
	}
	return check(ctx, db)
}

func check(ctx context.Context, db *sql.DB) error {
	const want = "1=13.50 3=0.25"
	for name := range targets {
		var got string
		totals := "SELECT LISTAGG(store_id || '=' || revenue, ' ') WITHIN GROUP (ORDER BY store_id) FROM " + name
		if err := db.QueryRowContext(ctx, totals).Scan(&got); err != nil {
			return err
		}
		if got != want {
			return fmt.Errorf("%s holds %s, want %s", name, got, want)
		}
		fmt.Println(name, "holds", got)
	}
	return nil
}

func exec(ctx context.Context, db *sql.DB, statements ...string) error {
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
