package translate_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/firn/firn/dialect"
)

const nines = "99999999999999999999999999999999999999"

func TestArithmeticTypes(t *testing.T) {
	open(t).expectTypes(outcomes{
		"1, 12.50, .5, 1e3, 1.5e-3, 1e40, -7":        "NUMBER(1,0) NUMBER(3,1) NUMBER(2,1) NUMBER(4,0) NUMBER(5,4) FLOAT NUMBER(1,0)",
		"1::NUMBER(12,2) + 1::NUMBER(5,4)":           "NUMBER(15,4)",
		"1::NUMBER(18,0) - 1::NUMBER(18,0)":          "NUMBER(19,0)",
		"1::NUMBER(12,2) * 1::NUMBER(12,2)":          "NUMBER(24,4)",
		"1::NUMBER(10,8) * 1::NUMBER(10,8)":          "NUMBER(16,12)",
		"1::NUMBER(12,2) / 1::NUMBER(5,1)":           "NUMBER(19,8)",
		"1::INT / 3, 1::INT + 1.5, 1::INT * 1.5":     "NUMBER(38,6) NUMBER(38,1) NUMBER(38,1)",
		"1::NUMBER(20,15) / 3, 7.5 % 2, 1 + 1::REAL": "NUMBER(20,15) NUMBER(2,1) FLOAT",
		"ROUND(12.345, 1), FLOOR(1.5), ROUND(12, 2)": "NUMBER(4,1) NUMBER(2,0) NUMBER(2,0)",
		"COALESCE(1.25, 100), IFF(TRUE, NULL, 'ab')": "NUMBER(5,2) VARCHAR(2)",
	})
}

func TestArithmetic(t *testing.T) {
	d := open(t)
	d.expect(outcomes{
		"2 / 3, -2 / 3, 1 / 2000000, -1 / 2000000, 10.01 / 1.1":                                           "0.666667, -0.666667, 0.000001, -0.000001, 9.10000000",
		"999999999999999999 * 9, 999999999999999999 + 1":                                                  "8999999999999999991, 1000000000000000000",
		"-7 % 3, MOD(7.5, -2), " + nines + " % 0.7":                                                       "-1, 1.5, 0.3",
		nines + " > 1.5, -" + nines + " IN (0.5, 2)":                                                      "true, false",
		"NULL / 0, NULL::FLOAT / 0, 1 + NULL, '2' * 3, - -2":                                              "NULL, NULL, NULL, 6, 2",
		"DIV0(1, 0), DIV0(1, NULL), DIV0NULL(1, NULL), DIV0(1, 4), DIV0(NULL, 0)":                         "0.000000, NULL, 0.000000, 0.250000, NULL",
		"ROUND(2.5), ROUND(-2.5), ROUND(1250, -2), ROUND(2.5, 0, 'HALF_TO_EVEN'), ROUND(2.5::FLOAT)":      "3, -3, 1300, 2, 3",
		"CEIL(-1.25, 1), FLOOR(-1.25, 1), TRUNC(-1.29, 1), CEIL(9.5), CEIL(5, -3), FLOOR(1.27::FLOAT, 1)": "-1.2, -1.3, -1.2, 10, 1000, 1.2",
		"SELECT ROUND(1.256, n) FROM VALUES (1), (2) v(n)":                                                "1.300; 1.260",
		"ABS(-1.5), SIGN(-3), SQRT(9), POWER(2, 10), LOG(10, 1000), LN(1), EXP(0)":                        "1.5, -1, 3, 1024, 3, 0, 1",
		"'NaN'::FLOAT = 'nan'::FLOAT, 'NaN'::FLOAT > 'inf'::FLOAT":                                        "true, true",
		"HASH(10) = HASH(10.00), HASH(1.5) = HASH(1.50), HASH(1, 2) = HASH(2, 1), HASH(NULL) IS NULL":     "true, true, false, false",
	})
	d.refuse(100051, "1 / 0", "1::FLOAT / 0", "MOD(1, 0)", "1.5 % 0", "1::FLOAT % 0", "1e30 / 0", "1e15 / 0")
	d.refuse(100046, nines+" + 1", nines+" * 2", "100::NUMBER(2,0)", "'100'::NUMBER(2,0)", "1e37 / 1", "'inf'::FLOAT::INT")
	d.refuse(100044, "SQRT(-1)", "LN(0)")
	d.refuse(1044, "TRUE + 1", "CURRENT_DATE * 2", "CURRENT_TIMESTAMP + 1", "CURRENT_DATE = 1")
}

func TestBranchNotTakenIsNotEvaluated(t *testing.T) {
	d := open(t)
	d.create("t", "SELECT * FROM VALUES (0, 'x', 7), (2, '4', NULL) v(n, s, c)")
	d.expect(outcomes{
		"IFF(n = 0, 0, 4 / n), IFF(n = 0, 1, 4 / n + 1) FROM t":          "0.000000, 1.000000; 2.000000, 3.000000",
		"COALESCE(c, s::INT), COALESCE(c + 1, s::INT) FROM t":            "7, 8; 4, 4",
		"SUM(COALESCE(c, 4 / n)), MAX(COALESCE(c + 1, 4 / n)) FROM t":    "9.000000, 8.000000",
		"CASE WHEN n > 5 THEN 1 / 0 WHEN n > 6 THEN 'x'::INT END FROM t": "NULL; NULL",
		"COALESCE(n, 1 / 0), DECODE(n, 9, 1::FLOAT / 0, 1) FROM t":       "0.000000, 1; 2.000000, 1",
	})
}

func TestLongIntegersDivideExactly(t *testing.T) {
	open(t).expect(outcomes{
		`$1::INT / $2::INT FROM VALUES (1700000000123, 1000), (-999999999999999999, 7), (199999999999999, -20000000), (1e18, 3),
			(999999999999999999, 99999999999), (999999999999999999, 1e11), (NULL, 0)`: "1700000000.123000; -142857142857142857.000000; " +
			"-10000000.000000; 333333333333333333.333333; 10000000.000100; 10000000.000000; NULL",
		"999999999999 / 1, 100000000001 / -3": "999999999999.000000, -33333333333.666667",
	})
}

// TestArithmeticAgreesWithRationals draws operands of every width, so that it
// meets each fast path and each fallback.
func TestArithmeticAgreesWithRationals(t *testing.T) {
	d, random := open(t), rand.New(rand.NewPCG(1, 2))
	draw := func() (*big.Rat, string) {
		precision := 1 + random.IntN(dialect.MaxPrecision)
		scale := random.IntN(min(precision, 16) + 1)
		digits := []string{"-", ""}[random.IntN(2)] + fmt.Sprint(1+random.IntN(9))
		for range random.IntN(precision) {
			digits += fmt.Sprint(random.IntN(10))
		}
		n, _ := new(big.Rat).SetString(fmt.Sprintf("%se-%d", digits, scale))
		return n, fmt.Sprintf("'%s'::NUMBER(%d,%d)", n.FloatString(scale), precision, scale)
	}
	for range 200 {
		a, aSQL := draw()
		b, bSQL := draw()
		from := fmt.Sprintf(" FROM VALUES (%s, %s) v(a, b)", aSQL, bSQL)
		d.expect(outcomes{"a < b" + from: fmt.Sprint(a.Cmp(b) < 0)})
		for op, exact := range map[string]*big.Rat{
			"+": new(big.Rat).Add(a, b), "*": new(big.Rat).Mul(a, b), "/": new(big.Rat).Quo(a, b),
		} {
			query := "SELECT a " + op + " b" + from
			r, err := d.translate(query)
			check(t, err)
			typ := r.Columns[0].Type
			want := exact.FloatString(typ.Scale)
			if strings.Trim(want, "-0.") == "" {
				want = strings.TrimPrefix(want, "-")
			}
			if whole, _, _ := strings.Cut(strings.TrimLeft(want, "-0"), "."); len(whole) > typ.Precision-typ.Scale {
				d.refuse(100046, query)
			} else {
				d.expect(outcomes{query: want})
			}
		}
	}
}
