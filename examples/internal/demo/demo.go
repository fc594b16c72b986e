// Package demo holds the plumbing that the examples share: running setup SQL,
// printing a result, and checking a target.
package demo

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/firn/firn/pipeline"
)

// Main calls run, and exits with status 1 if it fails. An interrupt ends run's
// context, so that it can clean up; a second one ends the program.
func Main(run func(context.Context) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Exec runs statements in order, and stops at the first that fails.
func Exec(ctx context.Context, db pipeline.DB, statements ...string) error {
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%w\nin: %s", err, statement)
		}
	}
	return nil
}

// Print prints the result of query as a table, between empty lines.
func Print(ctx context.Context, db pipeline.DB, query string) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n  %s\n", strings.ToLower(strings.Join(columns, "\t")))
	cells := make([]any, len(columns))
	for i := range cells {
		cells[i] = new(cell)
	}
	line := "  " + strings.Repeat("\t%s", len(cells))[1:] + "\n"
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		fmt.Fprintf(table, line, cells...)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	fmt.Fprintln(table)
	return table.Flush()
}

// cell is a value of any type, as text.
type cell struct{ text string }

func (c *cell) String() string { return c.text }

func (c *cell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		c.text = "NULL"
	case time.Time:
		c.text = strings.TrimSuffix(v.Format(time.DateTime), " 00:00:00")
	default:
		c.text = fmt.Sprint(v)
	}
	return nil
}
