package local

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/firn/firn/local/internal/account"
)

// connector opens sessions. It is its own driver, and is not registered under any name.
type connector struct{ account *account.Account }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	session, err := c.account.NewSession(ctx)
	if err != nil {
		return nil, err
	}
	return &conn{session: session}, nil
}

func (c connector) Driver() driver.Driver { return c }

func (c connector) Open(string) (driver.Conn, error) { return c.Connect(context.Background()) }

// conn is one session.
type conn struct {
	session     *account.Session
	lastQueryID string // of the last statement that succeeded
}

func (c *conn) execute(ctx context.Context, r account.Request) (*account.Result, error) {
	result, err := c.session.Execute(ctx, r)
	if err != nil {
		return nil, exported(err)
	}
	c.lastQueryID = result.QueryID
	return result, nil
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	result, err := c.execute(ctx, account.Request{Text: query, Args: args, CountOnly: true})
	if err != nil {
		return nil, err
	}
	return driver.RowsAffected(result.Affected), nil
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	result, err := c.execute(ctx, account.Request{Text: query, Args: args})
	if err != nil {
		return nil, err
	}
	return &rows{columns: result.Columns, left: result.Rows}, nil
}

func (c *conn) Ping(ctx context.Context) error {
	_, err := c.ExecContext(ctx, "SELECT 1", nil)
	return err
}

func (c *conn) Close() error {
	c.session.Close()
	return nil
}

// Prepare checks nothing, as in gosnowflake: the text goes out with each use.
func (c *conn) Prepare(query string) (driver.Stmt, error) { return stmt{c, query}, nil }

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	if opts.ReadOnly {
		return nil, &Error{Number: 263000, SQLState: "0A000", Message: "no readonly mode is supported"}
	}
	if sql.IsolationLevel(opts.Isolation) != sql.LevelDefault {
		return nil, &Error{Number: 263001, SQLState: "0A000", Message: "only the default transaction isolation level is supported"}
	}
	if _, err := c.ExecContext(ctx, "BEGIN", nil); err != nil {
		return nil, err
	}
	return tx{c}, nil
}

type tx struct{ conn *conn }

func (t tx) Commit() error   { return t.end("COMMIT") }
func (t tx) Rollback() error { return t.end("ROLLBACK") }

func (t tx) end(statement string) error {
	_, err := t.conn.ExecContext(context.Background(), statement, nil)
	return err
}

type stmt struct {
	conn *conn
	text string
}

func (s stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.text, args)
}

func (s stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.text, args)
}

func (stmt) NumInput() int { return -1 }
func (stmt) Close() error  { return nil }

// database/sql calls the forms with a context instead of these two.
func (stmt) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (stmt) Query([]driver.Value) (driver.Rows, error)  { return nil, errors.ErrUnsupported }
