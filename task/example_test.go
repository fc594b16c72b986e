package task_test

import (
	"fmt"
	"log"
	"time"

	"github.com/firn/firn/stream"
	"github.com/firn/firn/task"
)

func Example() {
	hasData, err := stream.HasData("sales.public.new_orders")
	if err != nil {
		log.Fatal(err)
	}
	archive := task.Task{
		Name:      "sales.public.archive_orders",
		Warehouse: "transform_wh",
		Every:     5 * time.Minute,
		When:      hasData,
		Body:      "INSERT INTO sales.public.archive SELECT id FROM sales.public.new_orders",
	}
	for _, statement := range []func() (string, error){archive.CreateSQL, archive.ResumeSQL} {
		sql, err := statement()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(sql + ";")
	}
	// Output:
	// CREATE TASK sales.public.archive_orders
	//   WAREHOUSE = transform_wh
	//   SCHEDULE = '5 MINUTES'
	//   WHEN SYSTEM$STREAM_HAS_DATA('sales.public.new_orders')
	// AS
	//   INSERT INTO sales.public.archive SELECT id FROM sales.public.new_orders;
	// ALTER TASK sales.public.archive_orders RESUME;
}

func ExampleTask_AlterSQL() {
	hourly := task.Task{Name: "archive_orders", Every: time.Hour}
	statements, err := hourly.AlterSQL(task.Schedule, task.Timeout)
	if err != nil {
		log.Fatal(err)
	}
	for _, sql := range statements {
		fmt.Println(sql + ";")
	}
	// Output:
	// ALTER TASK archive_orders UNSET USER_TASK_TIMEOUT_MS;
	// ALTER TASK archive_orders SET
	//   SCHEDULE = '1 HOUR';
}

// A weekly run at 2:30 is skipped when the clocks go forward, which leaves a
// stream unread for nearly all of its default 14 days.
func ExampleTask_LongestGap() {
	gap, err := task.Task{Cron: "30 2 * * SUN America/New_York"}.LongestGap()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f days\n", gap.Hours()/24)
	// Output: 13.96 days
}

func ExampleTask_Validate() {
	fmt.Println(task.Task{Name: "archive_orders", Every: time.Second, Retries: 50, Body: "CALL archive()"}.Validate())
	// Output:
	// Retries 50: it is out of range; use 0 to 30
	// Every 1s: it is below Snowflake's minimum; use 10 seconds or more
}
