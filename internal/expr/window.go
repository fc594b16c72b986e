package expr

import (
	"slices"
	"strings"

	"github.com/firn/firn/dialect"
)

// Window is the inside of OVER (...).
type Window struct {
	PartitionBy []*Expr
	OrderBy     []Order
	Frame       string // as SQL, such as ROWS BETWEEN 6 PRECEDING AND CURRENT ROW
}

// ranking is the part of a table entry that only functions that need OVER have.
type ranking struct {
	framed bool // whether it takes a frame
	// sharesTies is set where rows that tie get the same result, so that their order is of no account.
	sharesTies bool
}

func rankings() []*operator {
	neighbour := func(name string) *operator {
		return &operator{name: name, params: []class{anything, wholeConstant, anything}, optional: 2, prepare: unifyDefault, result: neighbourType, ranking: &ranking{}}
	}
	return []*operator{
		{name: "ROW_NUMBER", result: returns(CountType), ranking: &ranking{}},
		{name: "RANK", result: returns(CountType), ranking: &ranking{sharesTies: true}},
		{name: "DENSE_RANK", result: returns(CountType), ranking: &ranking{sharesTies: true}},
		neighbour("LAG"), neighbour("LEAD"),
		{name: "FIRST_VALUE", params: []class{anything}, result: firstType, ranking: &ranking{framed: true}},
		{name: "LAST_VALUE", params: []class{anything}, result: firstType, ranking: &ranking{framed: true}},
	}
}

func unifyDefault(args []*Expr) ([]*Expr, error) {
	if len(args) < 3 {
		return args, nil
	}
	values, err := unify([]*Expr{args[0], args[2]})
	if err != nil {
		return nil, err
	}
	return []*Expr{values[0], args[1], values[1]}, nil
}

func neighbourType(args []*Expr) dialect.Type {
	return commonType(slices.Delete(slices.Clone(args), 1, min(2, len(args))))
}

func (op *operator) over(args []*Expr, m Modifiers) (*Expr, error) {
	w := m.Over
	e := Expr{op: op, Args: args, window: true, Partition: RewriteAll(w.PartitionBy, typed), OrderBy: RewriteOrder(w.OrderBy, typed), Frame: w.Frame}
	switch {
	case op.ranking == nil && (op.aggregate == nil || !op.aggregate.windowed):
		return nil, refuse(op.name+" cannot take OVER here", "use SUM, AVG, MIN, MAX, COUNT or a ranking function, or put the window in a view of your own")
	case m.Distinct || len(m.WithinGroup) > 0:
		return nil, refuse("a window function cannot take DISTINCT or WITHIN GROUP here", "put the window in a view of your own")
	case len(w.OrderBy) == 0 && (op.ranking != nil || w.Frame != ""):
		return nil, refuse("this window of "+op.name+" needs an order", "add ORDER BY")
	case op.ranking != nil && !op.ranking.framed && w.Frame != "":
		return nil, refuse(op.name+" takes no frame", "remove "+w.Frame)
	}
	for child := range e.children {
		if child.Has(Windows) {
			return nil, refuse("a window function cannot hold another", "compute "+brief(child)+" in a CTE")
		}
	}
	e.Type = op.result(args)
	return finish(e)
}

// typed gives a type to the NULL of ORDER BY NULL, since it may have to be stored.
func typed(e *Expr) *Expr {
	if e.Type.Kind == untyped {
		return Must(Cast(e, boolean))
	}
	return e
}

// WithTiesBroken returns e with the tie-breakers added to each window whose
// result depends on the order of rows that tie.
func (e *Expr) WithTiesBroken(tieBreakers []Order) *Expr {
	return e.Rewrite(func(part *Expr) *Expr {
		switch {
		case !part.Has(Windows):
			return part
		case !part.window:
			return nil
		case !part.dependsOnTies():
			return part
		}
		ordered, constant := *part, NewSet(part.Partition...)
		varying := slices.DeleteFunc(slices.Clone(tieBreakers), func(o Order) bool { return constant.Has(o.By) })
		ordered.OrderBy = ThenBy(ordered.OrderBy, varying...)
		return seal(ordered)
	})
}

func (e *Expr) dependsOnTies() bool {
	if e.Frame != "" {
		return strings.HasPrefix(e.Frame, "ROWS")
	}
	return e.op.ranking != nil && !e.op.ranking.sharesTies
}
