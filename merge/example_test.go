package merge_test

import (
	"fmt"
	"log"

	"github.com/firn/firn/merge"
)

// stock adds up a stream of movements, in which an update is a delete and an insert.
var stock = merge.Statement{
	Into:  "stock",
	Using: "SELECT item, SUM(IFF(METADATA$ACTION = 'INSERT', units, -units)) AS units\nFROM movements_stream\nGROUP BY item",
	Keys:  []string{"item"},
	When: []merge.Clause{
		merge.Delete{If: "target.units + source.units = 0"},
		merge.Update{Set: []merge.Assignment{{Column: "units", Value: "target.units + source.units"}}},
		merge.Insert{If: "source.units <> 0", Set: []merge.Assignment{
			{Column: "item", Value: "source.item"},
			{Column: "units", Value: "source.units"},
		}},
	},
}

func Example() {
	sql, err := stock.SQL()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sql)
	// Output:
	// MERGE INTO stock AS target
	// USING (
	//   SELECT item, SUM(IFF(METADATA$ACTION = 'INSERT', units, -units)) AS units
	//   FROM movements_stream
	//   GROUP BY item
	// ) AS source
	// ON target.item IS NOT DISTINCT FROM source.item
	// WHEN MATCHED AND target.units + source.units = 0 THEN DELETE
	// WHEN MATCHED THEN UPDATE SET
	//   units = target.units + source.units
	// WHEN NOT MATCHED AND source.units <> 0 THEN
	//   INSERT (item, units)
	//   VALUES (source.item, source.units)
}
