package dialect

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// synonym is one name for a type, with how many parameters it may take.
type synonym struct {
	means      Type
	parameters int
}

var synonyms = indexSynonyms(map[synonym]string{
	{Number.Type(), 2}:                  "NUMBER, DECIMAL, DEC, NUMERIC",
	{Number.Type(), 0}:                  "INT, INTEGER, BIGINT, SMALLINT, TINYINT, BYTEINT",
	{Float.Type(), 0}:                   "FLOAT, FLOAT4, FLOAT8, DOUBLE, DOUBLE PRECISION, REAL",
	{Varchar.Type(), 1}:                 "VARCHAR, VARCHAR2, STRING, TEXT, NVARCHAR, NVARCHAR2, CHAR VARYING, CHARACTER VARYING, NCHAR VARYING",
	{Type{Kind: Varchar, Length: 1}, 1}: "CHAR, CHARACTER, NCHAR",
	{Binary.Type(), 1}:                  "BINARY, VARBINARY",
	{Boolean.Type(), 0}:                 "BOOLEAN",
	{Date.Type(), 0}:                    "DATE",
	{Time.Type(), 1}:                    "TIME",
	{TimestampNTZ.Type(), 1}:            "TIMESTAMP, TIMESTAMP_NTZ, TIMESTAMPNTZ, DATETIME, TIMESTAMP WITHOUT TIME ZONE",
	{TimestampLTZ.Type(), 1}:            "TIMESTAMP_LTZ, TIMESTAMPLTZ, TIMESTAMP WITH LOCAL TIME ZONE",
	{TimestampTZ.Type(), 1}:             "TIMESTAMP_TZ, TIMESTAMPTZ, TIMESTAMP WITH TIME ZONE",
	{Variant.Type(), 0}:                 "VARIANT",
	{Array.Type(), 0}:                   "ARRAY",
	{Object.Type(), 0}:                  "OBJECT",
})

func indexSynonyms(lists map[synonym]string) map[string]synonym {
	index := map[string]synonym{}
	for s, list := range lists {
		for name := range strings.SplitSeq(list, ", ") {
			index[name] = s
		}
	}
	return index
}

// ParseType reads a type by any of its names, in any letter case. TIMESTAMP
// means TIMESTAMP_NTZ, as it does by default in Snowflake.
func ParseType(text string) (Type, error) {
	t, err := parseType(text)
	if err != nil {
		return Type{}, fmt.Errorf("invalid type %q: %w", text, err)
	}
	return t, nil
}

func parseType(text string) (Type, error) {
	name, parameters, err := splitType(text)
	if err != nil {
		return Type{}, err
	}
	s, known := synonyms[name]
	if !known {
		return Type{}, errors.New("it is none of " + strings.Join(kindNames[1:], ", ") + " or their synonyms")
	}
	if len(parameters) > s.parameters {
		return Type{}, fmt.Errorf("%s takes at most %d parameters", name, s.parameters)
	}
	t := s.means
	switch {
	case len(parameters) == 0:
	case t.Kind == Number:
		t = Decimal(parameters[0], append(parameters, 0)[1])
	case t.Kind.hasSeconds():
		t.Scale = parameters[0]
	case parameters[0] == 0:
		return Type{}, errors.New("the length must be at least 1")
	case t.Kind == Varchar && parameters[0] == defaultVarchar, t.Kind == Binary && parameters[0] == defaultBinary:
		t.Length = 0
	default:
		t.Length = parameters[0]
	}
	return t, t.Validate()
}

// splitType separates the words of a type from its parameters, which may stand
// between them: TIMESTAMP(3) WITH TIME ZONE.
func splitType(text string) (name string, parameters []int, err error) {
	words, rest, opened := strings.Cut(text, "(")
	if opened {
		list, after, closed := strings.Cut(rest, ")")
		if !closed {
			return "", nil, errors.New("its closing parenthesis is missing")
		}
		for field := range strings.SplitSeq(list, ",") {
			n, err := strconv.Atoi(strings.TrimSpace(field))
			if err != nil {
				return "", nil, fmt.Errorf("%q is not a whole number", field)
			}
			parameters = append(parameters, n)
		}
		words += " " + after
	}
	return strings.ToUpper(strings.Join(strings.Fields(words), " ")), parameters, nil
}
