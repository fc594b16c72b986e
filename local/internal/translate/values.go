package translate

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/firn/firn/dialect"
)

// Listing returns a query of rows whose values are as [Constant] takes them.
func Listing(columns []dialect.Column, rows [][]driver.Value) (Relation, error) {
	typed := make([]Column, len(columns))
	blank := make([]value, len(columns))
	for i, c := range columns {
		typed[i], blank[i] = Column{Name: c.Name, Type: c.Type, Physical: physical(i)}, nullOf(c.Type)
	}
	if len(rows) == 0 {
		return Relation{SQL: "SELECT " + selectList(blank, typed) + " LIMIT 0", Columns: typed}, nil
	}
	cells := make([][]value, len(rows))
	for i, row := range rows {
		for j, given := range row {
			cell, err := Constant(given, columns[j].Type)
			if err != nil {
				return Relation{}, err
			}
			cells[i] = append(cells[i], value{sql: cell.SQL, typ: cell.Type})
		}
	}
	return valuesRelation(cells, typed), nil
}

// fewRows is the most that are quicker as VALUES than packed.
const fewRows = 4

func valuesRelation(rows [][]value, columns []Column) Relation {
	if len(rows) > fewRows {
		if sql, ok := packedRows(rows, columns); ok {
			return Relation{SQL: sql, Columns: columns}
		}
	}
	sql := fmt.Sprintf("SELECT * FROM (VALUES (%s)) AS q(%s)",
		list(rows, "), (", commas), list(columns, ", ", func(c Column) string { return c.Physical }))
	return Relation{SQL: sql, Columns: columns}
}

const (
	cellSeparator = "\x1f"
	formLetters   = "abcdefghijklmnopqrstuvwxyz"
)

// form is the SQL of a cell around its first constant. A cell without one is all before.
type form struct{ before, after string }

// packedRows writes each column as one string, since DuckDB parses some ten
// thousand cells a second and splits millions. Each piece is the letter of a
// form, and the constant to put in it. It fails if the cells are too unlike.
func packedRows(rows [][]value, columns []Column) (sql string, ok bool) {
	pieces, outputs := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		var forms []form
		var packed strings.Builder
		for _, row := range rows {
			f, constant := formOf(row[i].sql)
			if !slices.Contains(forms, f) {
				forms = append(forms, f)
			}
			if len(forms) > len(formLetters) || strings.Contains(constant, cellSeparator) {
				return "", false
			}
			packed.WriteString(cellSeparator + string(formLetters[slices.Index(forms, f)]) + constant)
		}
		piece := fmt.Sprint("piece", i)
		pieces[i] = fmt.Sprintf("unnest(string_split('%s', '%s')) AS %s", packed.String()[1:], cellSeparator, piece)
		outputs[i] = unpacked(piece, forms) + " AS " + column.Physical
	}
	return fmt.Sprintf("SELECT %s FROM (SELECT %s)", strings.Join(outputs, ", "), strings.Join(pieces, ", ")), true
}

func unpacked(piece string, forms []form) string {
	var arms strings.Builder
	for i, f := range forms {
		cell := f.before
		if f.after != "" {
			cell += "substr(" + piece + ", 2)" + f.after
		}
		if len(forms) == 1 {
			return cell
		}
		fmt.Fprintf(&arms, " WHEN '%c' THEN %s", formLetters[i], cell)
	}
	return "CASE left(" + piece + ", 1)" + arms.String() + " END"
}

// formOf takes the first string out of sql, if a cast follows it. Its quotes stay doubled.
func formOf(sql string) (f form, constant string) {
	start := strings.IndexByte(sql, '\'')
	if start < 0 || strings.Contains(sql[:start], "SELECT") {
		return form{before: sql}, ""
	}
	end := start + 1
	for ; sql[end] != '\'' || strings.HasPrefix(sql[end:], "''"); end++ {
		if sql[end] == '\'' {
			end++
		}
	}
	if !strings.HasPrefix(sql[end+1:], "::") {
		return form{before: sql}, ""
	}
	return form{sql[:start], sql[end+1:]}, sql[start+1 : end]
}
