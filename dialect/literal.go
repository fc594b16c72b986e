package dialect

import (
	"fmt"
	"strings"
	"unicode"
)

// Quote returns text as a string literal on one line. Snowflake reads a
// backslash as an escape, so backslashes are doubled as well as quotes. Bytes
// that are not valid UTF-8 become U+FFFD, as they would on their way to
// Snowflake.
func Quote(text string) string {
	var b strings.Builder
	b.Grow(len(text) + 2)
	b.WriteByte('\'')
	for _, r := range text {
		switch {
		case r == '\'':
			b.WriteString(`''`)
		case r == '\\':
			b.WriteString(`\\`)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('\'')
	return b.String()
}
