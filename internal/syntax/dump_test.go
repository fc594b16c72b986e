package syntax_test

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/firn/firn/internal/syntax"
)

// dump prints a tree on one line, without positions or zero fields. Operators are printed infix, in parentheses.
func dump(tree any) string {
	switch n := tree.(type) {
	case *syntax.Literal:
		return []string{"NULL", n.Value, n.Value, fmt.Sprintf("%q", n.Value), "X'" + n.Value + "'"}[n.Kind]
	case *syntax.ColumnRef:
		if n.Table.IsZero() {
			return n.Name.String()
		}
		return n.Table.String() + "." + n.Name.String()
	case *syntax.Unary:
		return fmt.Sprintf("(%s %s)", n.Op, dump(n.X))
	case *syntax.Binary:
		return fmt.Sprintf("(%s %s %s)", dump(n.Left), n.Op, dump(n.Right))
	case syntax.TypeName:
		if n.Err != nil {
			return "unknown " + n.Text
		}
		return n.Type.String()
	case fmt.Stringer:
		return n.String()
	}
	return dumpValue(reflect.ValueOf(tree))
}

func dumpValue(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Pointer:
		return dump(v.Elem().Interface())
	case reflect.String:
		return fmt.Sprintf("%q", v.String())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i).Interface()))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for i := range v.NumField() {
			if name := v.Type().Field(i).Name; name != "Pos" && !v.Field(i).IsZero() {
				parts = append(parts, name+":"+dump(v.Field(i).Interface()))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v)
}
