package main

import (
	"strings"
	"testing"

	"github.com/firn/firn/examples/internal/demotest"
)

func TestStockFollowsTheMovements(t *testing.T) {
	const want = `After the backfill:

  item  shelf  on_hand  note
  axe   B      4        NULL
  rope  A      7        NULL
  tent  NULL   3        NULL

After a delete, two updates, an insert and a long weekend:

  item  shelf  on_hand  note
  axe   B      0        reorder
  rope  A      5        NULL
  tent  C      1        NULL
  tent  NULL   8        NULL

`
	if got := demotest.Output(t, run); !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s\nwant it to end in:\n%s", got, want)
	}
}
