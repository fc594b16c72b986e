package dynamic_test

import (
	"fmt"
	"log"
	"time"

	"github.com/firn/firn/dynamic"
)

func Example() {
	sql, err := dynamic.Table{
		Name:      "store_revenue",
		TargetLag: 5 * time.Minute,
		Warehouse: "transform_wh",
		Query:     "SELECT store_id, SUM(amount) AS revenue FROM raw_orders GROUP BY store_id",
	}.CreateSQL()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sql)
	// Output:
	// CREATE DYNAMIC TABLE store_revenue
	//   TARGET_LAG = '5 minutes'
	//   WAREHOUSE = transform_wh
	//   REFRESH_MODE = INCREMENTAL
	//   INITIALIZE = ON_CREATE
	// AS
	//   SELECT store_id, SUM(amount) AS revenue FROM raw_orders GROUP BY store_id
}

func ExampleTable_AlterSQL() {
	statements, err := dynamic.Table{Name: "store_revenue", TargetLag: time.Hour}.AlterSQL(dynamic.TargetLag)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(statements[0])
	// Output: ALTER DYNAMIC TABLE store_revenue SET TARGET_LAG = '1 hour'
}
