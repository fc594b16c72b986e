package local

import (
	"context"
	"database/sql"
	"errors"
	"net/http"

	"github.com/firn/firn/local/internal/wire"
)

// Handler returns a server that gosnowflake can log in to, for testing a
// program together with its real driver. The DSN is
//
//	user:password@127.0.0.1:PORT?account=local&protocol=http
//
// The handler has NO AUTHENTICATION: any user with any password may read and
// change everything. Serve it on a loopback address only.
//
// Each login is a session of its own, until the driver closes its connection.
// Queries, transactions, binds, array binds in INSERT ... VALUES and cancelling
// work. Asynchronous and multi-statement calls are errors, as is a request over
// 16 MiB. Results go out as JSON, so a FLOAT or BOOLEAN that is scanned into an
// any is a string.
//
// Set SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true before the driver's first
// connection, or it probes the metadata addresses of cloud providers.
func (e *Engine) Handler() http.Handler { return wire.NewHandler(backend{connector{e.account}}) }

// backend is an engine as package wire sees it.
type backend struct{ connector connector }

// Connect avoids the engine's own pool, whose sessions outlive their users.
func (b backend) Connect(ctx context.Context) (*sql.Conn, error) {
	pool := sql.OpenDB(b.connector)
	defer pool.Close() // a connection in use lives on, and ends when it is closed
	return pool.Conn(ctx)
}

func (backend) LastQueryID(c *sql.Conn) (id string, err error) {
	err = c.Raw(func(driverConn any) error {
		id = driverConn.(*conn).lastQueryID
		return nil
	})
	return id, err
}

func (backend) Explain(err error) *wire.Failure {
	if failure := (*Error)(nil); errors.As(err, &failure) {
		return &wire.Failure{Code: failure.Number, SQLState: failure.SQLState, Message: failure.Message}
	}
	return nil
}
