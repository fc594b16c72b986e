package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/syntax"
	"github.com/firn/firn/pipeline"
)

// dice makes seeded choices.
type dice struct{ *rand.Rand }

func (d dice) one(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// eachSeed runs a subtest for each of the first n seeds. FIRN_SEEDS sets another number, for a longer hunt.
func eachSeed(t *testing.T, n int, test func(*testing.T, dice)) {
	if more, err := strconv.Atoi(os.Getenv("FIRN_SEEDS")); err == nil {
		n = more
	}
	for seed := range uint64(n) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			test(t, dice{rand.New(rand.NewPCG(seed, 0))})
		})
	}
}

// changer draws changes to tables. Values come from small pools, so that rows
// share groups, find partners and tie.
type changer struct {
	dice
	tables []*syntax.CreateTable
	// pools has the values of columns whose type's own pool would not do.
	pools map[string][]string
	// serial names the columns that are never updated, and equal only in rows that are copies.
	serial     map[string]bool
	appendOnly map[string]bool
	rows       int
}

func newChanger(t *testing.T, d dice, schema string) *changer {
	t.Helper()
	c := &changer{dice: d, serial: map[string]bool{}, appendOnly: map[string]bool{}}
	for _, statement := range must(syntax.ParseScript(schema))(t) {
		c.tables = append(c.tables, statement.Statement.(*syntax.CreateTable))
	}
	return c
}

// keepOnly leaves alone the tables that are not among inputs.
func (c *changer) keepOnly(inputs []pipeline.Input) {
	c.tables = slices.DeleteFunc(c.tables, func(table *syntax.CreateTable) bool {
		return !slices.ContainsFunc(inputs, func(input pipeline.Input) bool { return input.Table == table.Name })
	})
}

var moments = []string{
	"'2026-01-04 23:59:59.999'", "'2026-01-05 00:00:00'", "'2026-01-05 00:09:30'", "'2026-01-05 13:00:00'",
	"'2026-01-31 08:00:00'", "'2026-02-01 00:00:00'", "'1970-01-01 00:00:00'",
}

func (c *changer) value(column syntax.ColumnDef) string {
	name, t := column.Name.String(), column.Type.Type
	switch {
	case c.serial[name] && t.Kind == dialect.Number:
		return strconv.Itoa(c.rows * 389 % 1009) // distinct, and not in order of arrival
	case c.serial[name]:
		return fmt.Sprintf("DATEADD('MINUTE', %d, '2026-01-01'::TIMESTAMP_NTZ)", c.rows*389%1009)
	case !column.NotNull && c.chance(15):
		return "NULL"
	case c.pools[name] != nil:
		return c.one(c.pools[name]...)
	}
	switch t.Kind {
	case dialect.Number:
		if t.Scale > 0 {
			return c.one("0", "0.1", "-0.1", "2.5", "7", "19.9", "-3.3")
		}
		return c.one("0", "1", "2", "3")
	case dialect.Float:
		return c.one("0.5", "1.25", "-2", "1000")
	case dialect.Boolean:
		return c.one("TRUE", "FALSE", "FALSE")
	case dialect.Date:
		return c.one(moments...)[:len("'2026-01-01")] + "'::DATE"
	case dialect.TimestampNTZ:
		return c.one(moments...) + "::TIMESTAMP_NTZ"
	case dialect.TimestampLTZ:
		return strings.TrimSuffix(c.one(moments...), "'") + " +00:00'::TIMESTAMP_LTZ"
	case dialect.Variant:
		return c.one(`PARSE_JSON('{"n": 1}')`, `PARSE_JSON('{"n": 2, "s": "x"}')`, `PARSE_JSON('{}')`)
	}
	return c.one("'a'", "'b'", "'A'", "''")
}

func (c *changer) insert(table *syntax.CreateTable, n int) string {
	var rows []string
	for range n {
		c.rows++
		var values []string
		for _, column := range table.Columns {
			values = append(values, c.value(column))
		}
		rows = append(rows, "SELECT "+strings.Join(values, ", "))
		if c.chance(15) {
			rows = append(rows, rows[len(rows)-1])
		}
	}
	return "INSERT INTO " + table.Name.String() + " " + strings.Join(rows, " UNION ALL ")
}

func (c *changer) changeable(table *syntax.CreateTable) syntax.ColumnDef {
	for {
		if column := table.Columns[c.IntN(len(table.Columns))]; !c.serial[column.Name.String()] {
			return column
		}
	}
}

func (c *changer) someRows(table *syntax.CreateTable) string {
	column := c.changeable(table)
	return column.Name.String() + " IS NOT DISTINCT FROM " + c.value(column)
}

// load gives every table, or most, its first rows.
func (c *changer) load() (statements []string) {
	for _, table := range c.tables {
		if c.chance(90) {
			statements = append(statements, c.insert(table, 3+c.IntN(8)))
		}
	}
	return statements
}

// batch changes every table.
func (c *changer) batch() (statements []string) {
	for _, table := range c.tables {
		name := table.Name.String()
		for range 1 + c.IntN(3) {
			switch n := c.IntN(100); {
			case n < 45 || c.appendOnly[name]:
				statements = append(statements, c.insert(table, 1+c.IntN(5)))
			case n < 75:
				column := c.changeable(table)
				statements = append(statements, fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", name, column.Name, c.value(column), c.someRows(table)))
			case n < 97:
				statements = append(statements, "DELETE FROM "+name+" WHERE "+c.someRows(table))
			default:
				statements = append(statements, "TRUNCATE TABLE "+name)
			}
		}
	}
	return statements
}

// follow checks the twins against a query, after the backfill and after each of some batches.
func (c *changer) follow(tw *twins, query string, batches int) {
	tw.t.Helper()
	tw.equal(query)
	for i := range batches {
		batch := c.batch()
		tw.t.Log(strings.Join(batch, ";\n"))
		if tw.Exec(batch...); i == batches-1 && len(c.appendOnly) == 0 {
			tw.verified() // pending changes are no difference
		}
		tw.tick().equal(query)
	}
	tw.verified()
}
