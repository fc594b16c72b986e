package expr

import (
	"fmt"

	"github.com/firn/firn/dialect"
)

var (
	boolean = dialect.Boolean.Type()
	float   = dialect.Float.Type()
	varchar = dialect.Varchar.Type()
	variant = dialect.Variant.Type()
	date    = dialect.Date.Type()
	ntz     = dialect.TimestampNTZ.Type()

	// CountType is the type of COUNT.
	CountType = dialect.Decimal(18, 0)
)

const untyped = dialect.Kind(0)

func isNumeric(t dialect.Type) bool { return t.Kind == dialect.Number || t.Kind == dialect.Float }

// IsTemporal reports whether t is a date or a timestamp.
func IsTemporal(t dialect.Type) bool { return t.Kind == dialect.Date || t.Kind.IsTimestamp() }

func isZoned(t dialect.Type) bool {
	return t.Kind == dialect.TimestampLTZ || t.Kind == dialect.TimestampTZ
}

// IsSemiStructured reports whether t is VARIANT, ARRAY or OBJECT.
func IsSemiStructured(t dialect.Type) bool {
	return t.Kind == dialect.Variant || t.Kind == dialect.Array || t.Kind == dialect.Object
}

func returns(t dialect.Type) func([]*Expr) dialect.Type {
	return func([]*Expr) dialect.Type { return t }
}

func firstType(args []*Expr) dialect.Type { return args[0].Type }

// decimal returns the NUMBER with that many digits before and after the
// point, or as many before it as there is room for.
func decimal(leading, scale int) dialect.Type {
	scale = min(scale, dialect.MaxPrecision-1)
	return dialect.Decimal(min(dialect.MaxPrecision, max(1, leading+scale)), scale)
}

func leading(t dialect.Type) int { return t.Precision - t.Scale }

// The rules of https://docs.snowflake.com/en/sql-reference/operators-arithmetic.
const (
	keptScale      = 12 // no result is given more scale than this, unless an operand has it
	quotientDigits = 6  // what a quotient's scale adds to the numerator's
)

func sumOf(a, b dialect.Type) dialect.Type {
	return decimal(max(leading(a), leading(b))+1, max(a.Scale, b.Scale))
}

func productOf(a, b dialect.Type) dialect.Type {
	return decimal(leading(a)+leading(b), min(a.Scale+b.Scale, max(a.Scale, b.Scale, keptScale)))
}

func quotientOf(a, b dialect.Type) dialect.Type {
	return decimal(leading(a)+b.Scale, max(a.Scale, min(a.Scale+quotientDigits, keptScale)))
}

func eitherOf(a, b dialect.Type) dialect.Type {
	return decimal(max(leading(a), leading(b)), max(a.Scale, b.Scale))
}

// arithmetic types an operator on two numbers: FLOAT if either is, else by rule.
func arithmetic(rule func(a, b dialect.Type) dialect.Type) func([]*Expr) dialect.Type {
	return func(args []*Expr) dialect.Type {
		if args[0].Type.Kind == dialect.Float || args[1].Type.Kind == dialect.Float {
			return float
		}
		return rule(args[0].Type, args[1].Type)
	}
}

// exactOrFloat types a function of one number: FLOAT for a FLOAT, else by rule.
func exactOrFloat(rule func(dialect.Type) dialect.Type) func([]*Expr) dialect.Type {
	return func(args []*Expr) dialect.Type {
		if args[0].Type.Kind == dialect.Float {
			return float
		}
		return rule(args[0].Type)
	}
}

// commonType returns the type that holds every one of values, once unified.
func commonType(values []*Expr) dialect.Type {
	var common dialect.Type
	for _, v := range values {
		switch t := v.Type; {
		case t.Kind == untyped || t == common:
		case common.Kind == untyped:
			common = t
		case t.Kind == dialect.Number && common.Kind == dialect.Number:
			common = eitherOf(common, t)
		default:
			// The later kind is the wider: FLOAT over NUMBER, a timestamp over DATE.
			common = max(t.Kind, common.Kind).Type()
		}
	}
	return common
}

// unify makes values that are alternatives, as in CASE, fit one type.
func unify(values []*Expr) ([]*Expr, error) {
	values, err := align(values)
	if err != nil {
		return nil, err
	}
	var first *Expr
	for _, v := range values {
		switch {
		case v.IsNull():
		case first == nil:
			first = v
		case !sameFamily(first.Type, v.Type):
			return nil, errMismatch(first, v)
		case isZoned(v.Type) && v.Type.Kind != first.Type.Kind && !v.Has(Clock) && !first.Has(Clock):
			return nil, errSessionZone("mixing " + brief(first) + " with " + brief(v))
		}
	}
	return values, nil
}

// compared makes values fit for comparing the first with the others.
func compared(values []*Expr) ([]*Expr, error) {
	values, err := align(values)
	if err != nil {
		return nil, err
	}
	for _, v := range values[1:] {
		if a, b := values[0].Type, v.Type; !sameFamily(a, b) && !readsAs(a, b) && !readsAs(b, a) {
			return nil, errMismatch(values[0], v)
		}
	}
	return values, nil
}

// readsAs reports whether Snowflake reads from as to in order to compare them.
func readsAs(from, to dialect.Type) bool {
	return from.Kind == untyped || from.Kind == dialect.Variant ||
		from.Kind == dialect.Varchar && (isNumeric(to) || to.Kind == dialect.Boolean || to.Kind == dialect.Time) ||
		isNumeric(from) && to.Kind == dialect.Boolean
}

// coerces reports whether a comparison converts a value, which may fail.
// Any VARIANT can be read as text.
func coerces(e *Expr) bool {
	isText := func(t dialect.Type) bool { return t.Kind == dialect.Varchar || t.Kind == dialect.Variant }
	for _, v := range e.Args[1:] {
		if a, b := e.Args[0].Type, v.Type; !v.IsNull() && !sameFamily(a, b) && (!isText(a) || !isText(b)) {
			return true
		}
	}
	return false
}

func sameFamily(a, b dialect.Type) bool {
	return a.Kind == b.Kind || isNumeric(a) && isNumeric(b) || IsTemporal(a) && IsTemporal(b)
}

// align spells out the casts that Snowflake makes from text to meet a date or
// timestamp, and refuses those that would take the session's time zone.
func align(values []*Expr) ([]*Expr, error) {
	var moment *Expr
	for _, v := range values {
		switch {
		case !IsTemporal(v.Type):
		case moment == nil:
			moment = v
		case isZoned(v.Type) != isZoned(moment.Type) && !v.Has(Clock) && !moment.Has(Clock):
			return nil, errSessionZone("mixing " + brief(moment) + " with " + brief(v))
		}
	}
	for i, v := range values {
		if moment != nil && (v.Type.Kind == dialect.Varchar || v.Type.Kind == dialect.Variant) {
			var err error
			if values[i], err = Cast(v, moment.Type.Kind.Type()); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

func errMismatch(a, b *Expr) error {
	return refuse(fmt.Sprintf("%s is %s and %s is %s", brief(a), a.Type, brief(b), b.Type), "cast one to the other's type")
}

func errSessionZone(what string) error {
	return refuse(what+" depends on the session's time zone",
		"name the zone, as in CONVERT_TIMEZONE('UTC', x)::TIMESTAMP_NTZ or pipeline.InZone(x, \"UTC\")")
}

// class checks one argument of the named function, and may wrap it in a cast.
type class func(function string, arg *Expr) (*Expr, error)

func errArgument(function, wanted string, arg *Expr, fix string) error {
	return refuse(fmt.Sprintf("%s takes %s, and %s is %s", function, wanted, brief(arg), arg.Type), fix)
}

func anything(_ string, arg *Expr) (*Expr, error) { return arg, nil }

// scalar takes what has a total order that survives being stored.
func scalar(function string, arg *Expr) (*Expr, error) {
	if IsSemiStructured(arg.Type) || arg.Type.Kind == untyped {
		return nil, errArgument(function, "a plain typed value", arg, "cast it, as in body:name::VARCHAR")
	}
	return arg, nil
}

func number(function string, arg *Expr) (*Expr, error) {
	switch {
	case isNumeric(arg.Type):
		return arg, nil
	case arg.Type.Kind == untyped:
		return Cast(arg, dialect.Decimal(1, 0))
	case arg.Type.Kind == dialect.Variant:
		return Cast(arg, float)
	case IsTemporal(arg.Type) && function == "TRUNC":
		return nil, errArgument(function, "a number", arg, "use DATE_TRUNC, as in DATE_TRUNC('MONTH', x)")
	}
	return nil, errArgument(function, "a number", arg, "cast it, as in x::NUMBER(12,2)")
}

func wholeConstant(function string, arg *Expr) (*Expr, error) {
	if _, ok := arg.IntValue(); !ok {
		return nil, refuse(fmt.Sprintf("%s takes a constant whole number, not %s", function, brief(arg)), "write digits there")
	}
	return arg, nil
}

func text(_ string, arg *Expr) (*Expr, error) {
	if arg.Type.Kind == dialect.Varchar {
		return arg, nil
	}
	return Cast(arg, varchar)
}

func textConstant(function string, arg *Expr) (*Expr, error) {
	if arg.op != stringOp {
		return nil, refuse(fmt.Sprintf("%s takes constant text, not %s", function, brief(arg)), "write it in single quotes")
	}
	return arg, nil
}

func condition(function string, arg *Expr) (*Expr, error) {
	switch arg.Type.Kind {
	case dialect.Boolean:
		return arg, nil
	case untyped, dialect.Variant:
		return Cast(arg, boolean)
	}
	return nil, errArgument(function, "a condition", arg, "compare it with something")
}

// Condition returns e as the condition of the named clause.
func Condition(clause string, e *Expr) (*Expr, error) { return condition(clause, e) }

func semiStructured(function string, arg *Expr) (*Expr, error) {
	if !IsSemiStructured(arg.Type) {
		return nil, errArgument(function, "a VARIANT, ARRAY or OBJECT", arg, "read JSON text with PARSE_JSON")
	}
	return arg, nil
}
