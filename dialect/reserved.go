package dialect

import (
	"slices"
	"strings"
)

// IsReserved reports whether word, in any letter case, needs quotes to serve
// as a name in at least one place in Snowflake's grammar.
func IsReserved(word string) bool {
	_, found := slices.BinarySearch(reservedWords, strings.ToUpper(word))
	return found
}

// reservedWords is sorted. See https://docs.snowflake.com/en/sql-reference/reserved-keywords.
var reservedWords = []string{
	"ACCOUNT", "ALL", "ALTER", "AND", "ANY", "AS", "ASC", "ASOF", "BETWEEN", "BY",
	"CASE", "CAST", "CHECK", "COLUMN", "CONNECT", "CONNECTION", "CONSTRAINT", "CREATE", "CROSS",
	"CURRENT", "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER",
	"DATABASE", "DELETE", "DESC", "DISTINCT", "DROP", "ELSE", "EXCEPT", "EXISTS",
	"FALSE", "FOLLOWING", "FOR", "FROM", "FULL", "GRANT", "GROUP", "GSCLUSTER", "HAVING",
	"ILIKE", "IN", "INCREMENT", "INNER", "INSERT", "INTERSECT", "INTO", "IS", "ISSUE", "JOIN",
	"LATERAL", "LEFT", "LIKE", "LOCALTIME", "LOCALTIMESTAMP", "MATCH_CONDITION", "MINUS",
	"NATURAL", "NOT", "NULL", "OF", "ON", "OR", "ORDER", "ORGANIZATION", "QUALIFY",
	"REGEXP", "REVOKE", "RIGHT", "RLIKE", "ROW", "ROWS", "SAMPLE", "SCHEMA", "SELECT", "SET", "SOME", "START",
	"TABLE", "TABLESAMPLE", "THEN", "TO", "TRIGGER", "TRUE", "TRY_CAST", "UNION", "UNIQUE", "UPDATE", "USING",
	"VALUES", "VIEW", "WHEN", "WHENEVER", "WHERE", "WINDOW", "WITH",
}
