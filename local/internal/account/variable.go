package account

import (
	"database/sql/driver"
	"maps"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/syntax"
)

// variable is what SET gave a name, for one session.
type variable struct {
	value driver.Value
	typ   dialect.Type
}

// setVariables is SET or UNSET. It changes all of its variables or none.
func (sc *scope) setVariables(st *syntax.SetVariables) error {
	after := map[string]variable{}
	maps.Copy(after, sc.session.variables)
	for i, name := range st.Names {
		if len(st.Values) == 0 {
			if _, _, err := sc.Variable(&syntax.Variable{Name: name}); err != nil {
				return err
			}
			delete(after, name)
			continue
		}
		value, typ, err := sc.value(st.Values[i], dialect.Type{})
		if err != nil {
			return err
		}
		after[name] = variable{value, typ}
	}
	sc.session.variables = after
	return nil
}

// Variable implements [translate.Env].
func (sc *scope) Variable(v *syntax.Variable) (driver.Value, dialect.Type, error) {
	found, ok := sc.session.variables[v.Name]
	if !ok {
		return nil, dialect.Type{}, codeNoVariable.compile("Session variable '$%s' does not exist", v.Name)
	}
	return found.value, found.typ, nil
}
