package delta

import (
	"slices"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
)

// absorbingStage returns d and its only source as one SELECT where they can be,
// which saves storing the same rows twice. It is the common ending
// "SELECT * FROM final". Otherwise it returns d.
func (d *Definition) absorbingStage() *Definition {
	stage := d.Sources[0].Stage
	if len(d.Sources) > 1 || stage == nil || d.isGrouped() || d.hasWindows() && stage.hasWindows() {
		return d
	}
	outputs := map[dialect.Ident]*expr.Expr{}
	for _, o := range stage.Outputs {
		outputs[o.Name] = o.Expr
	}
	outer := d.Rewrite(func(e *expr.Expr) *expr.Expr {
		if e.IsColumn() {
			return outputs[e.Column.Name]
		}
		return nil
	})
	if slices.ContainsFunc(slices.Collect(outer.expressions()), func(e *expr.Expr) bool { return !e.Fits() || e.Has(expr.Random) }) {
		return d
	}

	one := *stage
	one.Name, one.Outputs, one.Qualify = d.Name, outer.Outputs, expr.And(stage.Qualify, outer.Qualify)
	switch {
	case one.Qualify != nil && stage.hasWindows(), outer.Filter.Has(expr.Windows):
		one.Qualify = expr.And(one.Qualify, outer.Filter)
	case stage.hasWindows() && one.hasWindows():
		one.Qualify = outer.Filter // the windows must see the rows that it drops
	case stage.isGrouped():
		one.Having = expr.And(one.Having, outer.Filter)
	default:
		one.Filter = expr.And(one.Filter, outer.Filter)
	}
	if one.isGrouped() != stage.isGrouped() || one.Qualify != nil && !one.hasWindows() {
		return d
	}
	return &one
}

func (d *Definition) hasWindows() bool { return anyHas(expr.Windows, d.results()...) }

// IsPlain reports whether d only joins, filters and projects.
func (d *Definition) IsPlain() bool {
	return !d.isGrouped() && !d.hasWindows() && d.Having == nil && d.Qualify == nil
}
