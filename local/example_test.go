package local_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/firn/firn/local"
)

// A task copies what a stream has seen, once it is resumed and its time has come.
func Example() {
	ctx := context.Background()
	engine, err := local.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	db := engine.DB()

	for _, statement := range []string{
		"CREATE TABLE orders (amount NUMBER(12,2))",
		"CREATE TABLE takings (amount NUMBER(12,2))",
		"CREATE STREAM new_orders ON TABLE orders APPEND_ONLY = TRUE",
		`CREATE TASK add_up WAREHOUSE = wh SCHEDULE = '5 MINUTES' WHEN SYSTEM$STREAM_HAS_DATA('new_orders')
			AS INSERT INTO takings SELECT SUM(amount) FROM new_orders`,
		"ALTER TASK add_up RESUME",
		"INSERT INTO orders VALUES (19.90), (5)",
	} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			log.Panic(err)
		}
	}
	if err := engine.Advance(ctx, 5*time.Minute); err != nil {
		log.Panic(err)
	}

	var taken string
	var waiting int
	if err := db.QueryRowContext(ctx, "SELECT amount, (SELECT COUNT(*) FROM new_orders) FROM takings").Scan(&taken, &waiting); err != nil {
		log.Panic(err)
	}
	fmt.Println(taken, "taken,", waiting, "waiting")
	// Output: 24.90 taken, 0 waiting
}

// Three weeks pass at once, and a stream that nobody read has gone stale.
func ExampleEngine_Advance() {
	ctx := context.Background()
	engine, err := local.Open(local.StartAt(time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)))
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	if _, err := engine.DB().ExecContext(ctx, "BEGIN CREATE TABLE t (n INT); CREATE STREAM s ON TABLE t; END"); err != nil {
		log.Panic(err)
	}
	if err := engine.Advance(ctx, 21*24*time.Hour); err != nil {
		log.Panic(err)
	}

	var stale bool
	var since time.Time
	if err := engine.DB().QueryRowContext(ctx, `SHOW STREAMS ->> SELECT "stale", "stale_after" FROM $1`).Scan(&stale, &since); err != nil {
		log.Panic(err)
	}
	fmt.Println(stale, since.UTC().Format(time.DateOnly))
	// Output: true 2026-03-15
}

func ExampleProfile() {
	ctx := context.Background()
	engine, err := local.Open(local.Profile())
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	var table string
	var scanned int
	err = engine.DB().QueryRowContext(ctx, `CREATE TABLE t AS SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 5000))
		->> SELECT SUM(n) FROM t
		->> SELECT operator_attributes:table_name::VARCHAR, operator_statistics:rows_scanned::INT
			FROM TABLE(GET_QUERY_OPERATOR_STATS(LAST_QUERY_ID()))`).Scan(&table, &scanned)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(scanned, "rows of", table)
	// Output: 5000 rows of LOCAL.PUBLIC.T
}

func ExampleError() {
	engine, err := local.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	_, err = engine.DB().ExecContext(context.Background(), "SELECT 1 / 0")
	var failure *local.Error
	if errors.As(err, &failure) {
		fmt.Println(failure.Number, failure.Message)
	}
	// Output: 100051 Division by zero
}
