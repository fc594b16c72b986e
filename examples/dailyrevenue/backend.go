package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	_ "github.com/snowflakedb/gosnowflake/v2" // registers the driver "snowflake"

	"github.com/firn/firn/internal/scratch"
	"github.com/firn/firn/local"
	"github.com/firn/firn/pipeline"
)

// backend is where the example runs.
type backend struct {
	pipeline.DB
	// catchUp returns once the bundle's targets should have the latest changes.
	catchUp func(context.Context, *pipeline.Bundle) error
	close   func() error
}

func open(ctx context.Context) (backend, error) {
	if dsn := os.Getenv("SNOWFLAKE_DSN"); dsn != "" {
		return openSnowflake(ctx, dsn)
	}
	return openLocal()
}

func openLocal() (backend, error) {
	engine, err := local.Open()
	if err != nil {
		return backend{}, err
	}
	catchUp := func(ctx context.Context, _ *pipeline.Bundle) error {
		fmt.Printf("Letting %v minutes pass on the local engine's clock.\n", lag.Minutes())
		return engine.Advance(ctx, lag)
	}
	return backend{engine.DB(), catchUp, engine.Close}, nil
}

// openSnowflake works in a schema of its own, which close drops.
func openSnowflake(ctx context.Context, dsn string) (backend, error) {
	db, err := sql.Open("snowflake", dsn)
	if err != nil {
		return backend{}, fmt.Errorf("SNOWFLAKE_DSN: %w", err)
	}
	schema, err := scratch.Create(ctx, db, "FIRN_EXAMPLE")
	if err != nil {
		return backend{}, errors.Join(fmt.Errorf("SNOWFLAKE_DSN: %w", err), db.Close())
	}
	fmt.Println("Running through gosnowflake, in a scratch schema.")
	catchUp := func(ctx context.Context, b *pipeline.Bundle) error {
		fmt.Println("Refreshing now, instead of waiting for the schedule.")
		return pipeline.Refresh(ctx, schema, b)
	}
	return backend{schema, catchUp, func() error { return errors.Join(schema.Close(), db.Close()) }}, nil
}
