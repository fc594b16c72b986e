package expr

import (
	"fmt"
	"regexp"

	"github.com/firn/firn/dialect"
)

var (
	castOp    = &operator{name: "CAST", declaresType: true, strict: true, mayFail: narrows, print: printCast}
	tryCastOp = &operator{name: "TRY_CAST", declaresType: true, strict: true, print: printCast}
)

// Cast converts x to a type. A cast to the type that x has is x.
func Cast(x *Expr, to dialect.Type) (*Expr, error) {
	if err := checkCast(x, to); err != nil {
		return nil, err
	}
	if x.Type == to {
		return x, nil
	}
	return finish(Expr{op: castOp, Args: []*Expr{x}, Type: to})
}

// TryCast converts text to a type, giving NULL where it does not fit.
func TryCast(x *Expr, to dialect.Type) (*Expr, error) {
	if x.Type.Kind != dialect.Varchar {
		return nil, errArgument("TRY_CAST", "text", x, "cast it to VARCHAR first")
	}
	if IsSemiStructured(to) {
		return nil, refuse("TRY_CAST cannot give "+to.String(), "use TRY_PARSE_JSON")
	}
	if err := checkCast(x, to); err != nil {
		return nil, err
	}
	return finish(Expr{op: tryCastOp, Args: []*Expr{x}, Type: to})
}

// IsCast reports whether e's SQL already states its type.
func (e *Expr) IsCast() bool { return e.op.declaresType }

var endsInOffset = regexp.MustCompile(`:\d\d(\.\d*)?\s*(Z|[-+]\d\d(:?\d\d)?)\s*$`)

func checkCast(x *Expr, to dialect.Type) error {
	if err := to.Validate(); err != nil {
		return refuse(err.Error(), "")
	}
	from := x.Type
	what := fmt.Sprintf("casting %s to %s", brief(x), to)
	switch {
	case from.Kind == untyped, from.Kind == to.Kind:
		return nil
	case !converts(from, to):
		return refuse(fmt.Sprintf("Snowflake cannot cast %s, which is %s, to %s", brief(x), from, to), "")
	case x.Has(Clock):
		return nil
	case to.Kind == dialect.Varchar && (IsTemporal(from) || from.Kind == dialect.Time):
		return refuse(what+" depends on the session's output format", "give a format, as in TO_CHAR(x, 'YYYY-MM-DD')")
	case isZoned(to) && x.op == stringOp && !endsInOffset.MatchString(x.text):
		return refuse(brief(x)+" would be read in the session's time zone", "add an offset, as in '2026-01-01 00:00:00 +00:00'")
	case isZoned(to) && x.op != stringOp && (from.Kind != dialect.TimestampTZ):
		return refuse(what+" depends on the session's time zone", "use TIMESTAMP_NTZ and name the zones, as in CONVERT_TIMEZONE('UTC', zone, x)")
	case !isZoned(to) && !hasOwnCalendar(x):
		return errSessionZone(what)
	}
	return nil
}

// converts reports whether Snowflake has a cast between two kinds of type.
func converts(from, to dialect.Type) bool {
	switch {
	case from.Kind == dialect.Variant, to.Kind == dialect.Variant, sameFamily(from, to):
		return true
	case from.Kind == dialect.Varchar:
		return !IsSemiStructured(to)
	case to.Kind == dialect.Varchar:
		return true
	case from.Kind == dialect.Number:
		return to.Kind == dialect.Boolean || to.Kind.IsTimestamp()
	case from.Kind == dialect.Boolean:
		return to.Kind == dialect.Number
	}
	return from.Kind.IsTimestamp() && to.Kind == dialect.Time
}

// narrows reports whether a cast fails for some value.
func narrows(e *Expr) bool {
	from, to := e.Args[0].Type, e.Type
	switch {
	case !e.Args[0].Has(Columns | Aggregates):
		return false // it fails always or never
	case from.Kind == dialect.Number && to.Kind == dialect.Number:
		return leading(to) < leading(from) || leading(to) == leading(from) && to.Scale < from.Scale
	}
	return to != varchar && (!isNumeric(from) || to != float) && (!IsTemporal(from) || !IsTemporal(to))
}

// conversions is the TO_ functions, and those of semi-structured values.
func conversions() []*operator {
	formatted := []class{anything, anything}
	table := []*operator{
		{name: "TO_CHAR", synonyms: []string{"TO_VARCHAR"}, params: []class{anything, textConstant}, optional: 1, expand: formatOrCast, result: returns(varchar), strict: true, traits: Fallible},
		{name: "GET", params: []class{semiStructured, anything}, result: returns(variant), strict: true, print: printPath},
		{name: "GET_PATH", params: []class{semiStructured, textConstant}, result: returns(variant), strict: true},
		{name: "PARSE_JSON", params: []class{text}, result: returns(variant), strict: true, traits: Fallible},
		{name: "TRY_PARSE_JSON", params: []class{text}, result: returns(variant), strict: true},
		{name: "ARRAY_SIZE", params: []class{semiStructured}, result: returns(dialect.Decimal(9, 0)), strict: true},
	}
	for prefix, cast := range map[string]func(*Expr, dialect.Type) (*Expr, error){"": Cast, "TRY_": TryCast} {
		convert := func(to dialect.Type, params []class, names ...string) {
			op := &operator{params: params, optional: len(params) - 1, result: returns(to), strict: true, traits: Fallible}
			op.name = prefix + names[0]
			for _, name := range names[1:] {
				op.synonyms = append(op.synonyms, prefix+name)
			}
			op.expand = func(args []*Expr) (*Expr, error) { return expandConversion(cast, to, args) }
			table = append(table, op)
		}
		convert(date, formatted, "TO_DATE")
		convert(ntz, formatted, "TO_TIMESTAMP_NTZ", "TO_TIMESTAMP")
		convert(float, formatted[:1], "TO_DOUBLE")
		convert(boolean, formatted[:1], "TO_BOOLEAN")
		convert(dialect.Number.Type(), []class{anything, wholeConstant, wholeConstant}, "TO_NUMBER", "TO_DECIMAL", "TO_NUMERIC")
	}
	return append(table, &operator{name: "DATE", params: formatted, optional: 1, expand: rename("TO_DATE")})
}

// expandConversion turns a TO_ function into the cast it means, unless it has
// a format or the scale of an epoch, which no cast can say.
func expandConversion(cast func(*Expr, dialect.Type) (*Expr, error), to dialect.Type, args []*Expr) (*Expr, error) {
	x := args[0]
	if to.Kind == dialect.Number && len(args) > 1 {
		precision, _ := args[1].IntValue()
		return cast(x, dialect.Decimal(precision, roundedPlaces(args[1:])))
	}
	if len(args) == 1 {
		return cast(x, to)
	}
	_, scaled := args[1].IntValue()
	if x.Type.Kind == dialect.Varchar && args[1].op == stringOp || x.Type.Kind == dialect.Number && scaled && to == ntz {
		return nil, nil
	}
	return nil, refuse(fmt.Sprintf("%s cannot be read as %s with %s", brief(x), to, brief(args[1])), "give text with a constant format, or an epoch with its scale")
}

func formatOrCast(args []*Expr) (*Expr, error) {
	switch {
	case len(args) == 1:
		return Cast(args[0], varchar)
	case !hasOwnCalendar(args[0]):
		return nil, errSessionZone("TO_CHAR of " + brief(args[0]))
	}
	return nil, nil
}
