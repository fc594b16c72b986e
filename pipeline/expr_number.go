package pipeline

// Add is x + y. Results have the precision and scale that Snowflake gives them.
func Add[L Level](x Expr[Number, L], y Value[Number]) Expr[Number, L] {
	return call[Number, L]("+", x, y)
}

// Sub is x - y.
func Sub[L Level](x Expr[Number, L], y Value[Number]) Expr[Number, L] {
	return call[Number, L]("-", x, y)
}

// Mul is x * y.
func Mul[L Level](x Expr[Number, L], y Value[Number]) Expr[Number, L] {
	return call[Number, L]("*", x, y)
}

// Div is x / y, which fails where y is 0. See [Ratio].
func Div[L Level](x Expr[Number, L], y Value[Number]) Expr[Number, L] {
	return call[Number, L]("/", x, y)
}

// Ratio is x / y, and NULL where y is 0.
func Ratio[L Level](x Expr[Number, L], y Value[Number]) Expr[Number, L] {
	return Div(x, call[Number, L]("NULLIF", y, Num(0)))
}

// Mod is the remainder of x / y, with the sign of x.
func Mod[L Level](x Expr[Number, L], y Value[Number]) Expr[Number, L] {
	return call[Number, L]("MOD", x, y)
}

// Neg is -x.
func Neg[L Level](x Expr[Number, L]) Expr[Number, L] { return call[Number, L]("NEGATE", x) }

// Abs is x without its sign.
func Abs[L Level](x Expr[Number, L]) Expr[Number, L] { return call[Number, L]("ABS", x) }

// Round rounds x to so many places after the point, with halves away from zero.
func Round[L Level](x Expr[Number, L], places int) Expr[Number, L] {
	return call[Number, L]("ROUND", x, Num(int64(places)))
}

// Floor rounds x down to so many places after the point.
func Floor[L Level](x Expr[Number, L], places int) Expr[Number, L] {
	return call[Number, L]("FLOOR", x, Num(int64(places)))
}

// Ceil rounds x up to so many places after the point.
func Ceil[L Level](x Expr[Number, L], places int) Expr[Number, L] {
	return call[Number, L]("CEIL", x, Num(int64(places)))
}

// Trunc rounds x toward zero, to so many places after the point.
func Trunc[L Level](x Expr[Number, L], places int) Expr[Number, L] {
	return call[Number, L]("TRUNC", x, Num(int64(places)))
}
