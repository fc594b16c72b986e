package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/firn/firn/examples/internal/demo"
	"github.com/firn/firn/pipeline"
)

const (
	chunk      = 1_000_000 // rows in one INSERT
	yearMillis = 365 * 24 * 60 * 60 * 1000
)

// orders makes up a year of orders, evenly spaced and numbered from 0, and some changes to them.
type orders struct{ count, changes int }

// load creates raw_orders and fills it.
func (o orders) load(ctx context.Context, db pipeline.DB) error {
	if err := demo.Exec(ctx, db, "CREATE TABLE raw_orders (store_id INT, order_ts TIMESTAMP_NTZ, amount NUMBER(12,2))"); err != nil {
		return err
	}
	for first := 0; first < o.count; first += chunk {
		if first > 0 {
			fmt.Printf("Loading: %d of %d\n", first, o.count)
		}
		if err := demo.Exec(ctx, db, o.insert(first, min(first+chunk, o.count))); err != nil {
			return err
		}
	}
	fmt.Printf("Loaded %d orders.\n", o.count)
	return nil
}

// change adds orders, corrects the latest of the old ones and deletes those before them.
func (o orders) change(ctx context.Context, db pipeline.DB) error {
	each := min(o.changes/4, o.count/2)
	added := o.changes - 2*each
	if err := demo.Exec(ctx, db,
		o.insert(o.count, o.count+added),
		"UPDATE raw_orders SET amount = amount + 1.50 WHERE "+o.between(o.count-each, o.count),
		"DELETE FROM raw_orders WHERE "+o.between(o.count-2*each, o.count-each),
	); err != nil {
		return err
	}
	fmt.Printf("Added %d orders, corrected %d and deleted %[2]d.\n", added, each)
	return nil
}

// insert returns the statement that adds the orders from first up to end. SEQ8
// may leave gaps, which ROW_NUMBER closes.
func (o orders) insert(first, end int) string {
	stores := min(max(o.count/5000, 2), 500)
	return fmt.Sprintf(`INSERT INTO raw_orders
SELECT 1 + MOD(n, %d), %s, (100 + MOD(n * 7919, 19900)) * 0.01
FROM (SELECT %d + ROW_NUMBER() OVER (ORDER BY SEQ8()) - 1 AS n FROM TABLE(GENERATOR(ROWCOUNT => %d)))`,
		stores, o.timeOf("n"), first, end-first)
}

func (o orders) between(first, end int) string {
	return fmt.Sprintf("order_ts >= %s AND order_ts < %s", o.timeOf(strconv.Itoa(first)), o.timeOf(strconv.Itoa(end)))
}

// timeOf returns, as SQL, the time of the order with a number, which is SQL too.
func (o orders) timeOf(number string) string {
	step := yearMillis / int64(max(o.count, o.changes, 365))
	return fmt.Sprintf("DATEADD('MILLISECOND', %s * %d, '2025-01-01'::TIMESTAMP_NTZ)", number, step)
}
