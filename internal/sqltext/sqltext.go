// Package sqltext lays out SQL. All indenting goes through it, since it knows
// where a line break is layout and where it is part of someone's text.
package sqltext

import (
	"fmt"
	"strings"
)

const (
	indent = "  "
	// width is how long a clause may be before it is given one line an item.
	width = 80
)

// Lines joins the parts that are not empty, each on its own line.
func Lines(parts ...string) string {
	var b strings.Builder
	for _, part := range parts {
		if part == "" {
			continue
		}
		if b.Len() > 0 {
			b.WriteByte('\n')
		}
		b.WriteString(part)
	}
	return b.String()
}

// Indent moves sql in by one level. Lines that begin inside a literal or a
// quoted name stay where they are.
func Indent(sql string) string {
	if sql == "" {
		return ""
	}
	var b strings.Builder
	b.Grow(len(sql) + len(indent)*(1+strings.Count(sql, "\n")))
	b.WriteString(indent)
	for sql != "" {
		n := pieceLength(sql)
		b.WriteString(sql[:n])
		if sql[0] == '\n' && len(sql) > 1 && sql[1] != '\n' {
			b.WriteString(indent)
		}
		sql = sql[n:]
	}
	return b.String()
}

// pieceLength returns the length of the literal, quoted name, comment, line
// break or run of plain text that sql starts with.
func pieceLength(sql string) int {
	through := func(opening int, closing string) int {
		if n := strings.Index(sql[opening:], closing); n >= 0 {
			return opening + n + len(closing)
		}
		return len(sql)
	}
	switch {
	case sql[0] == '\n':
		return 1
	case sql[0] == '\'':
		return stringLength(sql)
	case sql[0] == '"':
		return through(1, `"`)
	case strings.HasPrefix(sql, "$$"):
		return through(2, "$$")
	case strings.HasPrefix(sql, "/*"):
		return through(2, "*/")
	case strings.HasPrefix(sql, "--"), strings.HasPrefix(sql, "//"):
		return len(strings.TrimSuffix(sql[:through(2, "\n")], "\n"))
	}
	for i := 1; i < len(sql); i++ {
		switch sql[i] {
		case '\n', '\'', '"', '/', '-':
			return i
		case '$':
			if !isNameByte(sql[i-1]) {
				return i
			}
		}
	}
	return len(sql)
}

func stringLength(sql string) int {
	for i := 1; i < len(sql); i++ {
		switch sql[i] {
		case '\\':
			i++
		case '\'':
			return i + 1
		}
	}
	return len(sql)
}

func isNameByte(c byte) bool {
	return c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// Parens puts body between parentheses, indented on lines of its own.
func Parens(body string) string { return "(\n" + Indent(body) + "\n)" }

// List is a clause of comma-separated items: on one line if that is short,
// else one item a line. With no items it is empty.
func List(keyword string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	if line := keyword + " " + strings.Join(items, ", "); fits(line) {
		return line
	}
	return keyword + "\n" + Indent(strings.Join(items, ",\n"))
}

// Tuple is comma-separated items in parentheses, on one line if that is short.
func Tuple(items []string) string {
	if line := "(" + strings.Join(items, ", ") + ")"; fits(line) {
		return line
	}
	return Parens(strings.Join(items, ",\n"))
}

// Chain is a clause of conditions joined by operator, AND or OR: on one line if
// that is short, else one condition a line. With no conditions it is empty.
func Chain(keyword, operator string, conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	if line := keyword + " " + strings.Join(conditions, " "+operator+" "); fits(line) || len(conditions) == 1 {
		return line
	}
	rest := operator + " " + strings.Join(conditions[1:], "\n"+operator+" ")
	return keyword + " " + conditions[0] + "\n" + Indent(rest)
}

func fits(line string) bool { return len(line) <= width && !strings.Contains(line, "\n") }

// Strings returns each value's SQL.
func Strings[T fmt.Stringer](values []T) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.String()
	}
	return texts
}
