// Package draw makes seeded random changes to the tables that a query reads.
//
// Random values from a wide range would put every row in a group of its own,
// outside every filter and join, and so test nothing. Here each column has a
// handful of values: some that all columns of its type share, and the literals
// that the query compares it with.
package draw

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/sqltext"
	"github.com/firn/firn/internal/syntax"
)

// Table is a table to change.
type Table struct {
	Name       dialect.Name
	Columns    []dialect.Column
	AppendOnly bool
}

// Changes is an endless series of changes to some tables.
type Changes struct {
	random *rand.Rand
	hints  *hints
	fixed  map[dialect.Ident][]string
	tables []*table
	lone   []func(rows int) string // the kinds of lone statement that are still to come
}

type table struct {
	Table
	id     dialect.Ident // an extra column, by which rows are updated and deleted
	live   []int
	lastID int
}

// New returns changes to the tables that query reads. A column that is named in
// fixed takes only those values, which are SQL.
func New(query string, tables []Table, fixed map[dialect.Ident][]string, seed uint64) (*Changes, error) {
	tree, err := syntax.ParseQuery(query)
	if err != nil {
		return nil, fmt.Errorf("reading the pipeline's query: %w", err)
	}
	c := &Changes{random: rand.New(rand.NewPCG(seed, 0)), hints: findHints(tree), fixed: fixed}
	for _, t := range tables {
		id := dialect.Exact("TEST_ROW")
		for t.has(id) {
			id = id.Derive("_")
		}
		c.tables = append(c.tables, &table{Table: t, id: id})
	}
	for column, values := range fixed {
		switch {
		case !slices.ContainsFunc(tables, func(t Table) bool { return t.has(column) }):
			return nil, fmt.Errorf("values are given for %s, but the pipeline reads no such column", column)
		case len(values) == 0:
			return nil, fmt.Errorf("the list of values for %s is empty", column)
		}
	}
	return c, nil
}

func (t Table) has(column dialect.Ident) bool {
	return slices.ContainsFunc(t.Columns, func(c dialect.Column) bool { return c.Name == column })
}

// Create returns the statements that create the tables, empty.
func (c *Changes) Create() []string {
	var statements []string
	for _, t := range c.tables {
		columns := append([]dialect.Column{{Name: t.id, Type: dialect.Number.Type()}}, t.Columns...)
		statements = append(statements, "CREATE TABLE "+t.Name.String()+" "+sqltext.Tuple(sqltext.Strings(columns)))
	}
	return statements
}

// Batch returns statements that insert the given number of rows into every
// table. Unless it is append-only, they then update and delete some rows, old
// and new alike.
func (c *Changes) Batch(rows int) []string {
	var statements []string
	for _, t := range c.tables {
		statements = append(statements, c.insert(t, rows))
		if t.AppendOnly {
			continue
		}
		for range min(len(t.Columns), 3) {
			statements = append(statements, c.update(t, pick(c.random, t.Columns), c.someRows(t, rows/4)))
		}
		statements = append(statements, t.delete(c.someRows(t, rows/2)))
	}
	return statements
}

// Lone returns a single statement: an insert, a delete, or an update of one
// column. In a full batch the other statements touch most groups anyway, which
// hides a change that the refresh overlooks. Each kind comes once before any
// comes again.
func (c *Changes) Lone(rows int) []string {
	if len(c.lone) == 0 {
		for _, t := range c.tables {
			c.lone = append(c.lone, c.loneKinds(t)...)
		}
		c.random.Shuffle(len(c.lone), func(i, j int) { c.lone[i], c.lone[j] = c.lone[j], c.lone[i] })
	}
	next := c.lone[0]
	c.lone = c.lone[1:]
	return []string{next(rows)}
}

func (c *Changes) loneKinds(t *table) []func(rows int) string {
	kinds := []func(int) string{func(rows int) string { return c.insert(t, max(rows/4, 1)) }}
	if t.AppendOnly {
		return kinds
	}
	for _, column := range t.Columns {
		kinds = append(kinds, func(rows int) string { return c.update(t, column, c.someRows(t, rows/2)) })
	}
	return append(kinds, func(rows int) string { return t.delete(c.someRows(t, rows/4)) })
}

// Drain returns statements that delete most rows of every table that is not
// append-only, so that whole groups and the partners of joins disappear.
func (c *Changes) Drain() []string {
	var statements []string
	for _, t := range c.tables {
		if !t.AppendOnly {
			statements = append(statements, t.delete(c.someRows(t, len(t.live)-2)))
		}
	}
	return statements
}

func (c *Changes) insert(t *table, rows int) string {
	selects := make([]string, rows)
	for i := range selects {
		t.lastID++
		t.live = append(t.live, t.lastID)
		values := []string{strconv.Itoa(t.lastID)}
		for _, column := range t.Columns {
			values = append(values, c.value(column))
		}
		selects[i] = "SELECT " + strings.Join(values, ", ")
	}
	// Snowflake's VALUES clause does not take semi-structured values.
	return "INSERT INTO " + t.Name.String() + "\n" + sqltext.Indent(strings.Join(selects, " UNION ALL\n"))
}

func (c *Changes) update(t *table, column dialect.Column, ids []int) string {
	return fmt.Sprintf("UPDATE %s SET %s = %s %s", t.Name, column.Name, c.value(column), t.where(ids))
}

func (t *table) delete(ids []int) string {
	t.live = slices.DeleteFunc(t.live, func(id int) bool { return slices.Contains(ids, id) })
	return fmt.Sprintf("DELETE FROM %s %s", t.Name, t.where(ids))
}

func (t *table) where(ids []int) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.Itoa(id)
	}
	return fmt.Sprintf("WHERE %s IN (%s)", t.id, strings.Join(texts, ", "))
}

// someRows returns the ids of n live rows, and one id at least.
func (c *Changes) someRows(t *table, n int) []int {
	if len(t.live) == 0 {
		return []int{t.lastID}
	}
	ids := slices.Clone(t.live)
	c.random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return slices.Sorted(slices.Values(ids[:min(max(n, 1), len(ids))]))
}

func pick[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }
