package pipelinetest

import (
	"slices"
	"strings"
	"testing"

	"github.com/firn/firn/dialect"
)

func TestRowsCompareAsABagWithRoomForFloatsAlone(t *testing.T) {
	columns := []dialect.Column{{Name: dialect.Exact("N"), Type: dialect.Decimal(38, 12)}, {Name: dialect.Exact("F"), Type: dialect.Float.Type()}}
	one := row{"1", "1"}
	for _, tc := range []struct {
		got  rows
		want string
	}{
		{rows{one}, ""},
		{rows{{"1", "1.000000000001"}}, ""},
		{rows{{"1", "1.00001"}}, "only in the target: (1, 1.00001)\n  only in the SELECT: (1, 1)"},
		{rows{{"1.000000000001", "1"}}, "only in the SELECT: (1, 1)"},
		{rows{{"1", "NULL"}}, "only in the SELECT: (1, 1)"},
		{rows{{"1", "+Inf"}}, "only in the SELECT: (1, 1)"},
		{rows{one, one}, "only in the target: (1, 1)"},
		{nil, "only in the SELECT: (1, 1)"},
		{slices.Repeat(rows{one}, 14), "and 3 more"},
	} {
		if got := describeDifference(columns, tc.got, rows{one}); !strings.HasSuffix(got, tc.want) || (got == "") != (tc.want == "") {
			t.Errorf("%v: got %q, want it to end in %q", tc.got, got, tc.want)
		}
	}
}
