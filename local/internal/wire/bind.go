package wire

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firn/firn/internal/syntax"
)

// bind returns the statement with a ? for each value, and the values in that order. Array binds repeat the row of an
// INSERT, so that it stays one atomic statement.
func bind(text string, tokens []syntax.Token, bindings map[string]binding) (string, []any, error) {
	if len(bindings) == 0 || len(tokens) == 0 {
		return text, nil, nil
	}
	rows, err := arrayLength(bindings)
	if err != nil {
		return "", nil, err
	}
	b := &binder{text: text, bindings: bindings}
	if rows == notArrays {
		err := b.write(tokens, 0)
		return b.out.String(), b.args, err
	}
	head, row := splitInsert(text, tokens)
	if row == nil {
		return "", nil, unsupported("array binds need an INSERT with one row of VALUES; run other statements once for each value")
	}
	b.out.WriteString(head)
	for i := range rows {
		if i > 0 {
			b.out.WriteByte(',')
		}
		if err := b.write(row, i); err != nil {
			return "", nil, err
		}
	}
	return b.out.String(), b.args, nil
}

const notArrays = -1

// arrayLength returns the length that all the arrays share.
func arrayLength(bindings map[string]binding) (int, error) {
	var lengths []int
	for _, b := range bindings {
		if b.Value.array {
			lengths = append(lengths, len(b.Value.items))
		}
	}
	switch {
	case lengths == nil:
		return notArrays, nil
	case len(lengths) < len(bindings):
		return 0, unsupported("array binds cannot be mixed with single values; make every bind an array")
	case slices.Min(lengths) == 0 || slices.Min(lengths) != slices.Max(lengths):
		return 0, unsupported("the array binds hold from %d to %d values; give each the same number, at least one", slices.Min(lengths), slices.Max(lengths))
	}
	return lengths[0], nil
}

// splitInsert cuts an INSERT with one row of VALUES before that row. For any other statement, row is nil.
func splitInsert(text string, tokens []syntax.Token) (head string, row []syntax.Token) {
	statement, _ := syntax.Parse(text)
	insert, ok := statement.(*syntax.Insert)
	if !ok {
		return "", nil
	}
	values, ok := insert.Query.Body.(*syntax.Values)
	if !ok || len(values.Rows) != 1 {
		return "", nil
	}
	start := 1 + slices.IndexFunc(tokens, func(t syntax.Token) bool { return t.Pos == values.Pos })
	end := len(tokens)
	for !isSymbol(tokens[end-1], ")") {
		end--
	}
	return text[:tokens[start].Offset], tokens[start:end]
}

type binder struct {
	text     string
	bindings map[string]binding
	out      strings.Builder
	args     []any
}

// write copies the text that the tokens span, binding the given element of each array.
func (b *binder) write(tokens []syntax.Token, element int) error {
	copied, marks := tokens[0].Offset, 0
	for _, token := range tokens {
		if token.Kind != syntax.BindToken {
			continue
		}
		name := token.Value
		if name == "" {
			marks++
			name = strconv.Itoa(marks)
		}
		b.out.WriteString(b.text[copied:token.Offset])
		copied = token.Offset + len(token.Text)
		if err := b.placeholder(name, element); err != nil {
			return err
		}
	}
	last := tokens[len(tokens)-1]
	b.out.WriteString(b.text[copied : last.Offset+len(last.Text)])
	if b.out.Len() > syntax.MaxText {
		return unsupported("with its binds the statement is longer than %d bytes; bind fewer rows at a time", syntax.MaxText)
	}
	return nil
}

func (b *binder) placeholder(name string, element int) error {
	binding, ok := b.bindings[name]
	if !ok || len(binding.Value.items) == 0 {
		return &Failure{codeBindNotSet, "42601", fmt.Sprintf("SQL compilation error: Bind variable :%s not set.", name)}
	}
	value, placeholder, err := binding.element(element)
	if err != nil {
		return err
	}
	b.out.WriteString(placeholder)
	b.args = append(b.args, value)
	return nil
}
