// Driverv1 runs the main job through gosnowflake v1, against package local on loopback.
package main

import (
	"context"
	"database/sql"
	"log"
	"net/http/httptest"
	"os"

	"consumer/mainjob"

	"github.com/firn/firn/local"
	_ "github.com/snowflakedb/gosnowflake"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	// Otherwise the driver probes cloud metadata addresses.
	if err := os.Setenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true"); err != nil {
		return err
	}
	engine, err := local.Open()
	if err != nil {
		return err
	}
	defer engine.Close()
	server := httptest.NewServer(engine.Handler())
	defer server.Close()

	db, err := sql.Open("snowflake", "user:password@"+server.Listener.Addr().String()+"?account=local&protocol=http&warehouse=wh")
	if err != nil {
		return err
	}
	defer db.Close()
	return mainjob.Run(context.Background(), db, true)
}
