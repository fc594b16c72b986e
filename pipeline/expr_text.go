package pipeline

// Like is x LIKE pattern, where % stands for any text and _ for one character.
func Like[L Level](x Expr[Text, L], pattern string) Expr[Bool, L] {
	return call[Bool, L]("LIKE", x, Str(pattern))
}

// ILike is [Like] in any letter case.
func ILike[L Level](x Expr[Text, L], pattern string) Expr[Bool, L] {
	return call[Bool, L]("ILIKE", x, Str(pattern))
}

// Contains holds where part occurs in x.
func Contains[L Level](x Expr[Text, L], part Value[Text]) Expr[Bool, L] {
	return call[Bool, L]("CONTAINS", x, part)
}

// StartsWith holds where x starts with prefix.
func StartsWith[L Level](x Expr[Text, L], prefix Value[Text]) Expr[Bool, L] {
	return call[Bool, L]("STARTSWITH", x, prefix)
}

// EndsWith holds where x ends with suffix.
func EndsWith[L Level](x Expr[Text, L], suffix Value[Text]) Expr[Bool, L] {
	return call[Bool, L]("ENDSWITH", x, suffix)
}

// Concat joins its operands, and is NULL if any is.
func Concat[L Level](x Expr[Text, L], rest ...Value[Text]) Expr[Text, L] {
	return call[Text, L]("CONCAT", items(x, rest)...)
}

// Upper is x in upper case.
func Upper[L Level](x Expr[Text, L]) Expr[Text, L] { return call[Text, L]("UPPER", x) }

// Lower is x in lower case.
func Lower[L Level](x Expr[Text, L]) Expr[Text, L] { return call[Text, L]("LOWER", x) }

// Trim is x without the spaces at either end.
func Trim[L Level](x Expr[Text, L]) Expr[Text, L] { return call[Text, L]("TRIM", x) }

// Length is the number of characters in x.
func Length[L Level](x Expr[Text, L]) Expr[Number, L] { return call[Number, L]("LENGTH", x) }

// Substr is up to length characters of x from start, which counts from 1.
func Substr[L Level](x Expr[Text, L], start, length int) Expr[Text, L] {
	return call[Text, L]("SUBSTR", x, Num(int64(start)), Num(int64(length)))
}

// Left is the first n characters of x.
func Left[L Level](x Expr[Text, L], n int) Expr[Text, L] {
	return call[Text, L]("LEFT", x, Num(int64(n)))
}

// Right is the last n characters of x.
func Right[L Level](x Expr[Text, L], n int) Expr[Text, L] {
	return call[Text, L]("RIGHT", x, Num(int64(n)))
}

// Replace is x with replacement for every occurrence of part.
func Replace[L Level](x Expr[Text, L], part, replacement string) Expr[Text, L] {
	return call[Text, L]("REPLACE", x, Str(part), Str(replacement))
}

// SplitPart is the nth piece of x between separators: from 1, or from -1 at the end.
func SplitPart[L Level](x Expr[Text, L], separator string, n int) Expr[Text, L] {
	return call[Text, L]("SPLIT_PART", x, Str(separator), Num(int64(n)))
}
