package stream_test

import (
	"fmt"
	"log"

	"github.com/firn/firn/stream"
)

func Example() {
	sql, err := stream.Stream{Name: "new_orders", Source: "raw_orders", ShowInitialRows: true}.CreateSQL()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sql)
	// Output:
	// CREATE STREAM new_orders
	//   ON TABLE raw_orders
	//   SHOW_INITIAL_ROWS = TRUE
}

func ExampleHasData() {
	when, err := stream.HasData("sales.public.new_orders", "sales.public.new_stores")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("WHEN", when)
	// Output:
	// WHEN SYSTEM$STREAM_HAS_DATA('sales.public.new_orders')
	//   OR SYSTEM$STREAM_HAS_DATA('sales.public.new_stores')
}
