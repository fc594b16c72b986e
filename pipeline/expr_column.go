package pipeline

import (
	"github.com/firn/firn/dialect"
	"github.com/firn/firn/internal/expr"
)

// Int is a source's column of type INT, which is NUMBER(38,0). Like every name
// in this package, its name is read as in SQL: it ignores case unless it is in
// double quotes.
func Int(name string) Expr[Number, Row] { return column[Number](name, dialect.Number.Type(), nil) }

// Decimal is a source's column of type NUMBER(precision, scale).
func Decimal(name string, precision, scale int) Expr[Number, Row] {
	t := dialect.Decimal(precision, scale)
	return column[Number](name, t, t.Validate())
}

// Float is a source's column of type FLOAT.
func Float(name string) Expr[Number, Row] { return column[Number](name, dialect.Float.Type(), nil) }

// Varchar is a source's column of type VARCHAR, of any length.
func Varchar(name string) Expr[Text, Row] { return column[Text](name, dialect.Varchar.Type(), nil) }

// Boolean is a source's column of type BOOLEAN.
func Boolean(name string) Expr[Bool, Row] { return column[Bool](name, dialect.Boolean.Type(), nil) }

// Date is a source's column of type DATE.
func Date(name string) Expr[Time, Row] { return column[Time](name, dialect.Date.Type(), nil) }

// TimestampNTZ is a source's column of type TIMESTAMP_NTZ.
func TimestampNTZ(name string) Expr[Time, Row] {
	return column[Time](name, dialect.TimestampNTZ.Type(), nil)
}

// TimestampLTZ is a source's column of type TIMESTAMP_LTZ. It has no days or
// hours until [InZone] gives it a time zone.
func TimestampLTZ(name string) Expr[Time, Row] {
	return column[Time](name, dialect.TimestampLTZ.Type(), nil)
}

// TimestampTZ is a source's column of type TIMESTAMP_TZ. It has no days or
// hours until [InZone] gives it a time zone.
func TimestampTZ(name string) Expr[Time, Row] {
	return column[Time](name, dialect.TimestampTZ.Type(), nil)
}

// Variant is a source's column of type VARIANT.
func Variant(name string) Expr[JSON, Row] { return column[JSON](name, dialect.Variant.Type(), nil) }

// Typed is a source's column of any type, which is written as in SQL:
//
//	pipeline.Typed[pipeline.Text]("country", "VARCHAR(2)")
func Typed[K Kind](name, sqlType string) Expr[K, Row] {
	t, err := typeOf[K](sqlType)
	return column[K](name, t, err)
}

func column[K Kind](name string, t dialect.Type, typeErr error) Expr[K, Row] {
	id, err := dialect.ParseIdent(name)
	n := nodeFrom(name, expr.Column(expr.Ref{Name: id}, t), typeErr)
	n.faults.Include("", err)
	return Expr[K, Row]{n}
}
