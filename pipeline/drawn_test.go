package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
)

// drawnSchema has three tables of one shape. Column u is unique, for orders without ties.
const drawnSchema = `
CREATE TABLE a (u INT NOT NULL, k INT, n INT, price NUMBER(10,2), x FLOAT, s VARCHAR, flag BOOLEAN, ts TIMESTAMP_NTZ, doc VARIANT);
CREATE TABLE b (u INT NOT NULL, k INT, n INT, price NUMBER(10,2), x FLOAT, s VARCHAR, flag BOOLEAN, ts TIMESTAMP_NTZ, doc VARIANT);
CREATE TABLE c (u INT NOT NULL, k INT, n INT, price NUMBER(10,2), x FLOAT, s VARCHAR, flag BOOLEAN, ts TIMESTAMP_NTZ, doc VARIANT);`

// author draws SELECTs over [drawnSchema] as text, so that the text itself can
// judge what firn makes of it. Each has one right result: no ties, and no FLOAT keys.
type author struct {
	dice
	aliases []string
}

// grammar gives the forms of each <symbol>, the simplest first. A column is written @name.
var grammar = map[string][]string{
	"number": {
		"@n", "@price", "@k", "@doc:n::INT", "(<number> + <number>)", "(@price - 1.5)", "(@n * @price)", "-@n", "MOD(@n, 2)",
		"ROUND(@price)", "FLOOR(@price)", "ABS(<number>)", "COALESCE(<number>, 0)", "NULLIF(<number>, 1)", "LEAST(@n, @k)",
		"IFF(<bool>, <number>, NULL)", "CASE WHEN <bool> THEN <number> WHEN <bool> THEN 2 ELSE 0.5 END",
		"(@price / NULLIF(@n, 0))", "LENGTH(<text>)", "HOUR(@ts)", "DATEDIFF(day, @ts, '2026-02-01'::DATE)", "@price::NUMBER(6,1)",
	},
	"text": {
		"@s", "@s", "UPPER(<text>)", "(@s || '-' || @s)", "COALESCE(@s, 'none')", "@doc:s::VARCHAR", "@n::VARCHAR",
		"IFF(<bool>, 'it''s', @s)", "DECODE(@n, 1, 'one', NULL, 'null', 'many')", "LEFT(<text>, 1)",
	},
	"time": {
		"@ts", "@ts::DATE", "DATE(@ts)", "DATE_TRUNC('hour', @ts)", "DATE_TRUNC(month, @ts)::DATE", "DATE_TRUNC('week', @ts)",
		"TIME_SLICE(@ts, 10, 'MINUTE')", "DATEADD(hour, -6, @ts)::DATE", "DATEADD(day, @n, @ts)",
		"CONVERT_TIMEZONE('UTC', 'Asia/Tokyo', @ts)::DATE", "LAST_DAY(@ts)",
	},
	"bool": {
		"@flag", "(@n > 0)", "(@s IS NOT NULL)", "(<number> <= <number>)", "(NOT <bool>)", "(<bool> OR <bool>)", "(<bool> AND <bool>)",
		"(@n IN (0, 2, 3))", "(@price NOT BETWEEN 0.1 AND 2.5)", "(@s ILIKE 'a%')", "(@k IS DISTINCT FROM @n)", "(@ts >= '2026-01-05')",
	},
	"key": {"@k", "@s", "@flag", "<time>", "<time>", "<text>", "<number>", "<bool>"},
	"additive": {
		"COUNT(*)", "SUM(<number>)", "SUM(@price)", "COUNT(<key>)", "AVG(@price)", "SUM(IFF(<bool>, 1, 0))", "COALESCE(COUNT_IF(<bool>), 0)",
	},
	"exact": {"COUNT(*)", "<additive>", "<additive>", "MIN(<number>)", "MAX(<number>)", "COUNT(DISTINCT <key>)", "SUM(DISTINCT @n)", "MEDIAN(@price)"},
	"measure": {
		"COUNT(*)", "<additive>", "<additive>", "<additive>", "<exact>", "<exact>", "MAX(<time>)", "MIN(<text>)", "MAX(@x)",
		"SUM(@x)", "AVG(@x)", "STDDEV(@x)", "BOOLAND_AGG(<bool>)", "BOOLOR_AGG(<bool>)", "COUNT(DISTINCT @k, @s)",
		"LISTAGG(DISTINCT @s, '|') WITHIN GROUP (ORDER BY @=s)", "ARRAY_AGG(@n) WITHIN GROUP (ORDER BY @=n DESC)", "MAX_BY(@s, @=u)", "MIN_BY(@n, @=u)",
		"ROUND(SUM(@n) / NULLIF(COUNT(@k), 0), 2)", "CASE WHEN <exact> > 1 THEN 'many' ELSE 'few' END", "(MAX(@n) - MIN(@n))",
	},
	"ofValues": {"COUNT(DISTINCT @n)", "MIN(@n)", "MAX(@n)", "SUM(DISTINCT @n)", "COUNT(DISTINCT IFF(<bool>, @=n, NULL))", "MAX(IFF(<bool>, @=n, NULL))"},
}

// write expands a form. A column comes from any table, or with @= from the same as the form's first.
func (a *author) write(form string, depth int) string {
	var text strings.Builder
	first := a.one(a.aliases...)
	for alias := first; form != ""; {
		symbol, rest, _ := strings.Cut(form[1:], ">")
		switch forms := grammar[symbol]; {
		case form[0] == '<' && forms != nil:
			if depth > 3 {
				forms = forms[:1]
			}
			text.WriteString(a.write(a.one(forms...), depth+1))
			form = rest
		case strings.HasPrefix(form, "@="):
			text.WriteString(first + ".")
			form = form[2:]
		case form[0] == '@':
			text.WriteString(alias + ".")
			alias, form = a.one(a.aliases...), form[1:]
		default:
			text.WriteByte(form[0])
			form = form[1:]
		}
	}
	return text.String()
}

func (a *author) several(form string, least, most int) []string {
	var list []string
	for range least + a.IntN(most-least+1) {
		list = append(list, a.write(form, 0))
	}
	return list
}

// from draws FROM and WHERE over so many tables, some of them the same.
func (a *author) from(tables int) string {
	a.aliases = []string{"t1"}
	from, where := "FROM "+a.one("a", "b")+" t1", a.several("<bool>", 0, 1)
	for i := 2; i <= tables; i++ {
		alias, earlier := fmt.Sprint("t", i), a.one(a.aliases...)
		table := a.one("a", "b", "c", "c", "(SELECT * FROM c WHERE n <> 1)") + " " + alias
		on := fmt.Sprintf(a.one("%s.k = %s.k", "%s.k = %s.n", "%s.k = %s.k AND %[1]s.flag = %[2]s.flag", "%s.n + 1 = %s.k"), alias, earlier)
		own := author{a.dice, []string{alias}}
		a.aliases = append(a.aliases, alias)
		switch n := a.IntN(100); {
		case n < 40:
			from += "\nLEFT JOIN " + table + " ON " + strings.Join(append(own.several("<bool>", 0, 1), on), " AND ")
		case n < 85 || i < tables:
			from += "\nJOIN " + table + " ON " + strings.Join(append(a.several("<bool>", 0, a.IntN(2)), on), " AND ")
		default:
			from, where = from+",\n"+table, append(where, on)
		}
	}
	if len(where) > 0 {
		from += "\nWHERE " + strings.Join(where, " AND ")
	}
	return from
}

func selectList(items []string) string {
	named := make([]string, len(items))
	for i, item := range items {
		named[i] = fmt.Sprintf("%s AS c%d", item, i+1)
	}
	return "SELECT " + strings.Join(named, ",\n  ") + "\n"
}

// grouped draws an aggregation with the given measures and some keys, of which one may be hidden.
func (a *author) grouped(from string, measures []string) string {
	keys := a.several("<key>", 0, 2)
	items := slices.Concat(keys, measures)
	a.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	if a.chance(10) {
		keys = append(keys, a.write("<key>", 0))
	}
	query := selectList(items) + from
	if len(keys) > 0 {
		query += "\nGROUP BY " + strings.Join(keys, ", ")
	}
	if a.chance(20) {
		query += "\nHAVING " + a.write("<additive> > 1", 0)
	}
	return query
}

func (a *author) aggregation(tables int) string {
	from := a.from(tables)
	return a.grouped(from, a.several("<measure>", 1, 4))
}

// countable draws an aggregation that StreamTask.CountValues takes.
func (a *author) countable() string {
	from := a.from(1 + a.IntN(2))
	first := author{a.dice, a.aliases[:1]}
	return a.grouped(from, slices.Concat(first.several("<ofValues>", 1, 3), a.several("<additive>", 0, 2)))
}

// windowed draws windows over aggregated rows, ordered by their keys.
func (a *author) windowed() string {
	from := a.from(1 + a.IntN(2))
	window := func() string {
		return a.write(a.one("SUM(<additive>) OVER (PARTITION BY t1.k)", "LAG(<exact>) OVER (ORDER BY t1.s, t1.k)", "RANK() OVER (ORDER BY <exact> DESC)",
			"MAX(<exact>) OVER (PARTITION BY t1.k ORDER BY t1.s ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)"), 0)
	}
	query := selectList([]string{"t1.k", "t1.s", window()}) + from + "\nGROUP BY 1, 2"
	return a.one(query, query+"\nQUALIFY "+window()+" < 3", "SELECT c1, c3 + 1 AS c4 FROM ("+query+") WHERE c1 > 0")
}

func (a *author) latest() string {
	from := a.from(1)
	return selectList(a.several("<key>", 1, 3)) + from + "\n" + a.firstRows()
}

func (a *author) firstRows() string {
	return a.write("QUALIFY ROW_NUMBER() OVER (PARTITION BY <key> ORDER BY "+a.one("@u DESC", "@ts DESC, @u", "<number> NULLS FIRST, @u")+") = 1", 0)
}

func (a *author) plainRows() string {
	from := a.from(1 + a.IntN(2))
	return strings.Replace(selectList(a.several("<key>", 1, 3)), "SELECT", a.one("SELECT", "SELECT DISTINCT"), 1) + from
}

// chain draws a query in which the tables a and b stand for stages of the same shape.
func (a *author) chain() string {
	stage := func() string {
		if a.chance(40) {
			from := a.from(1)
			return "SELECT t1.* " + from + "\n" + a.firstRows()
		}
		from := a.from(1 + a.IntN(2))
		// The column u is the same in two rows only where all the others are.
		return a.write(`SELECT HASH(t1.k, t1.s) AS u, t1.k, COUNT(@n) AS n, SUM(@price) AS price, MAX(@x) AS x, t1.s,
  BOOLOR_AGG(@flag) AS flag, MIN(@ts) AS ts, PARSE_JSON('{"n": 1}') AS doc `, 0) + from + "\nGROUP BY t1.k, t1.s"
	}
	with := fmt.Sprintf("WITH one AS (%s),\ntwo AS (%s)\n", stage(), stage())
	reader := a.aggregation(1 + a.IntN(2))
	return with + strings.NewReplacer(" a t", " one t", " b t", " two t").Replace(reader)
}
