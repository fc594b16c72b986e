package dialect

// SourceKind is the kind of object that a stream or a query reads.
type SourceKind int

// The kinds of source. The zero value is a table.
const (
	TableSource SourceKind = iota
	ViewSource
	DynamicTableSource
)

// String returns the kind's keywords, as in CREATE STREAM ... ON VIEW.
func (k SourceKind) String() string {
	switch k {
	case TableSource:
		return "TABLE"
	case ViewSource:
		return "VIEW"
	case DynamicTableSource:
		return "DYNAMIC TABLE"
	}
	return "UNKNOWN"
}
