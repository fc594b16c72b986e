package dialect_test

import (
	"fmt"
	"log"

	"github.com/firn/firn/dialect"
)

func ExampleParseName() {
	name, err := dialect.ParseName(`Sales."Raw Data".order`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(name)
	fmt.Println(name.Database.Stored(), "/", name.Schema.Stored(), "/", name.Object.Stored())
	// Output:
	// sales."Raw Data"."ORDER"
	// SALES / Raw Data / ORDER
}

func ExampleQuote() {
	fmt.Println(dialect.Quote(`it's in C:\`))
	// Output: 'it''s in C:\\'
}

func ExampleParseType() {
	t, err := dialect.ParseType("decimal(12, 2)")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t, t.Holds(dialect.Decimal(10, 2)), t.Holds(dialect.Decimal(10, 3)))
	// Output: NUMBER(12,2) true false
}
