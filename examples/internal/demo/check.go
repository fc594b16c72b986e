package demo

import (
	"context"
	"errors"
	"fmt"

	"github.com/firn/firn/pipeline"
	"github.com/firn/firn/stream"
)

// CheckEqual says so if target holds exactly the rows of query, which is a GROUP
// BY and so has no duplicates. Otherwise it returns an error.
func CheckEqual(ctx context.Context, db pipeline.DB, target, query string) error {
	var counts [3]int64
	for i, from := range []string{target, "(" + query + ")", "(" + query + " EXCEPT SELECT * FROM " + target + ")"} {
		var err error
		if counts[i], err = count(ctx, db, from); err != nil {
			return err
		}
	}
	has, wanted, missing := counts[0], counts[1], counts[2]
	if has != wanted || missing > 0 {
		return fmt.Errorf("%s differs: it has %d rows, and lacks %d of the %d that a fresh GROUP BY gives", target, has, missing, wanted)
	}
	fmt.Printf("%s equals a fresh GROUP BY (%d rows).\n", target, has)
	return nil
}

// CheckConsumed says so of each stream in the session's schema that is empty.
// One that still holds changes is an error.
func CheckConsumed(ctx context.Context, db pipeline.DB) error {
	streams, err := stream.List(ctx, db, "")
	if err != nil {
		return err
	}
	if len(streams) == 0 {
		return errors.New("the schema has no stream")
	}
	for _, s := range streams {
		left, err := count(ctx, db, s.Name.String())
		if err != nil {
			return err
		}
		if left > 0 {
			return fmt.Errorf("the stream on %s is not empty: it has %d rows", s.Source.Object, left)
		}
		fmt.Printf("The stream on %s is empty.\n", s.Source.Object)
	}
	return nil
}

// count returns the number of rows in a table, a stream or a query in parentheses.
func count(ctx context.Context, db pipeline.DB, from string) (n int64, err error) {
	rows, err := db.QueryContext(ctx, "SELECT COUNT(*) FROM "+from)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(&n); err != nil {
			return 0, err
		}
	}
	return n, rows.Err()
}
