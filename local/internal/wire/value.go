package wire

import (
	"bytes"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// binding is a bound value, or an array of them, as text.
type binding struct {
	Type  string     `json:"type"`
	Value bindValues `json:"value"`
}

type bindValues struct {
	array bool
	items []*string
}

func (v *bindValues) UnmarshalJSON(raw []byte) error {
	if v.array = bytes.HasPrefix(raw, []byte("[")); v.array {
		return json.Unmarshal(raw, &v.items)
	}
	v.items = make([]*string, 1)
	return json.Unmarshal(raw, &v.items[0])
}

// bindType says how to read the text of one type. Times go on as text with a cast, as a time.Time could not say
// which of the five types it is.
type bindType struct {
	read func(text string) (driver.Value, error)
	cast bool
}

var bindTypes = map[string]bindType{
	"TEXT":          {read: func(text string) (driver.Value, error) { return text, nil }},
	"FIXED":         {read: func(text string) (driver.Value, error) { return strconv.ParseInt(text, 10, 64) }},
	"REAL":          {read: func(text string) (driver.Value, error) { return strconv.ParseFloat(text, 64) }},
	"BOOLEAN":       {read: func(text string) (driver.Value, error) { return strconv.ParseBool(text) }},
	"BINARY":        {read: func(text string) (driver.Value, error) { return hex.DecodeString(text) }},
	"DATE":          {readTime(time.Millisecond, time.DateOnly), true},
	"TIME":          {readTime(time.Nanosecond, "15:04:05.999999999"), true},
	"TIMESTAMP_NTZ": {readTime(time.Nanosecond, "2006-01-02 15:04:05.999999999"), true},
	"TIMESTAMP_LTZ": {readTime(time.Nanosecond, "2006-01-02 15:04:05.999999999 -07:00"), true},
	"TIMESTAMP_TZ":  {readTime(time.Nanosecond, "2006-01-02 15:04:05.999999999 -07:00"), true},
}

// element returns the i'th value and the placeholder to write for it.
func (b binding) element(i int) (value driver.Value, placeholder string, err error) {
	t, ok := bindTypes[b.Type]
	if !ok {
		return nil, "", unsupported("binds of the type %.40q are not supported; bind text and convert it in SQL", b.Type)
	}
	placeholder = "?"
	if t.cast {
		placeholder = "?::" + b.Type
	}
	text := b.Value.items[i]
	if text == nil {
		return nil, placeholder, nil
	}
	if value, err = t.read(*text); err != nil {
		return nil, "", &Failure{codeBadValue, "22018", fmt.Sprintf("the bound value %.40q is not a valid %s", *text, b.Type)}
	}
	return value, placeholder, nil
}

// readTime reads a count of units since 1970, perhaps followed by an offset, and writes it in the given layout.
func readTime(unit time.Duration, layout string) func(string) (driver.Value, error) {
	const maxDigits = 24
	return func(text string) (driver.Value, error) {
		digits, offset, zoned := strings.Cut(text, " ")
		if len(digits) > maxDigits {
			return nil, errors.New("too many digits")
		}
		count, ok := new(big.Int).SetString(digits, 10) // nanoseconds overflow an int64 after the year 2262
		if !ok {
			return nil, errors.New("not a number")
		}
		seconds, nanos := count.DivMod(count.Mul(count, big.NewInt(int64(unit))), big.NewInt(int64(time.Second)), new(big.Int))
		if !seconds.IsInt64() {
			return nil, errors.New("out of range")
		}
		t := time.Unix(seconds.Int64(), nanos.Int64()).UTC()
		if zoned {
			minutes, err := strconv.Atoi(offset)
			if err != nil {
				return nil, err
			}
			t = t.In(time.FixedZone("", (minutes-offsetBias)*60))
		}
		return t.Format(layout), nil
	}
}
