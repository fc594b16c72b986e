package syntax_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/firn/firn/internal/syntax"
)

var update = flag.Bool("update", false, "rewrite the trees in testdata")

const corpusPath = "testdata/statements.txt"

// corpus returns the statements of the test file and its whole text. A blank line ends each case, and the
// statement's tree follows an arrow.
func corpus(t testing.TB) (statements []string, file string) {
	t.Helper()
	data, err := os.ReadFile(corpusPath)
	if err != nil {
		t.Fatal(err)
	}
	file = strings.ReplaceAll(string(data), "\r\n", "\n")
	for block := range strings.SplitSeq(strings.TrimSpace(file), "\n\n") {
		statement, _, _ := strings.Cut(block, "\n=> ")
		statements = append(statements, statement)
	}
	return statements, file
}

func TestStatements(t *testing.T) {
	statements, want := corpus(t)
	var blocks []string
	for _, text := range statements {
		tree, err := syntax.Parse(text)
		if err != nil {
			t.Fatalf("%s\n%v", text, err)
		}
		blocks = append(blocks, fmt.Sprintf("%s\n=> %s\n", text, dump(tree)))
	}
	got := strings.Join(blocks, "\n")
	if *update {
		if err := os.WriteFile(corpusPath, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("run with -update if this is meant (-want +got):\n%s", diff)
	}
}

func TestScriptsSplitOnlyBetweenStatements(t *testing.T) {
	want := []string{"select ';', ?", "begin select 1; end", "begin", "select ?"}
	script, err := syntax.ParseScript("; -- a;\n" + strings.Join(want, ";;\n"))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, statement := range script {
		got = append(got, statement.Text)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
	if n := bindsIn(script[3].Statement)[0].Number; n != 1 {
		t.Errorf("the first bind of the last statement has the number %d", n)
	}
}

func TestInspectReachesEveryExpression(t *testing.T) {
	for _, text := range []string{
		`with c as (select ?) select -?, ? is null, ? between ? and ?, ? in (?), ? in (select ?), ? like ?, (?, ?), ?::int,
		   ? collate 'x', case ? when ? then ? else ? end, exists (select ?), v[?], [?], {'k': ?},
		   f(?, n => ?) within group (order by ?) over (partition by ? order by ? rows between ? preceding and ? following)
		 from t changes (information => default) at (offset => ?) end (offset => ?) join (values (?)) on ?, table(f(?))
		 where ? group by ?, cube (?) having ? qualify ? union select (select ?) order by ? limit ? offset ?`,
		"merge into t using (select ?) on ? when matched and ? then update set a = ? when not matched then insert values (?)",
		`begin insert into t values (?); update t set a = ? from (select ?) where ?; delete from t using (select ?) where ?;
		   create table t as select ?; create table t clone u at (offset => ?); create stream s on table t at (offset => ?);
		   call p(?) ->> select ?; return ?; end`,
	} {
		statement, err := syntax.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		var got, want []int
		for _, bind := range bindsIn(statement) {
			got = append(got, bind.Number)
		}
		for i := range strings.Count(text, "?") {
			want = append(want, i+1)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s\nfound the binds %v, want %v", text, got, want)
		}
	}
}

func ExampleInspect() {
	query, err := syntax.ParseQuery("SELECT k, SUM(price * qty) FROM orders WHERE paid GROUP BY k")
	if err != nil {
		fmt.Println(err)
		return
	}
	syntax.Inspect(query, func(node syntax.Node) bool {
		if column, ok := node.(*syntax.ColumnRef); ok {
			fmt.Print(column.Name, " ")
		}
		_, call := node.(*syntax.Call)
		return !call
	})
	// Output: k paid k
}

func bindsIn(node syntax.Node) (binds []*syntax.Bind) {
	syntax.Inspect(node, func(n syntax.Node) bool {
		if bind, ok := n.(*syntax.Bind); ok {
			binds = append(binds, bind)
		}
		return true
	})
	return binds
}
