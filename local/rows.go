package local

import (
	"database/sql/driver"
	"io"
	"reflect"
	"time"

	"github.com/firn/firn/dialect"
	"github.com/firn/firn/local/internal/account"
)

// rows is a finished result, so reading it holds nothing up. It describes its columns as gosnowflake does.
type rows struct {
	columns []dialect.Column
	left    [][]driver.Value
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.Name.Stored()
	}
	return names
}

func (r *rows) Next(dest []driver.Value) error {
	if len(r.left) == 0 {
		return io.EOF
	}
	copy(dest, r.left[0])
	r.left = r.left[1:]
	return nil
}

func (r *rows) Close() error { return nil }

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	return account.WireName(r.columns[i].Type.Kind)
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	n, ok := account.Length(r.columns[i].Type)
	return int64(n), ok
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.columns[i].Type
	return int64(t.Precision), int64(t.Scale), t.Kind == dialect.Number || t.Kind == dialect.Time || t.Kind.IsTimestamp()
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	switch t := r.columns[i].Type; {
	case t.Kind == dialect.Number && t.Scale == 0 && t.Precision < 19:
		return reflect.TypeFor[int64]()
	case t.Kind == dialect.Float, t.Kind == dialect.Number && t.Scale > 0:
		return reflect.TypeFor[float64]()
	case t.Kind == dialect.Boolean:
		return reflect.TypeFor[bool]()
	case t.Kind == dialect.Binary:
		return reflect.TypeFor[[]byte]()
	case t.Kind == dialect.Date, t.Kind == dialect.Time, t.Kind.IsTimestamp():
		return reflect.TypeFor[time.Time]()
	default:
		return reflect.TypeFor[string]()
	}
}
