// Package mistakes must not compile: a test wants an error on each marked line, and on no other.
package mistakes

import "github.com/firn/firn/pipeline"

var (
	store  = pipeline.Int("store_id")
	at     = pipeline.TimestampNTZ("order_ts")
	name   = pipeline.Varchar("name")
	orders = pipeline.New("result").From("orders")

	_ = orders.Where(store.Gt(pipeline.Num(1))).GroupBy(pipeline.Day(at)).Measures(pipeline.Sum(store))

	_ = pipeline.Sum(at)                                       // mistake
	_ = pipeline.Avg(name)                                     // mistake
	_ = pipeline.Day(store)                                    // mistake
	_ = pipeline.Upper(store)                                  // mistake
	_ = store.Eq(name)                                         // mistake
	_ = pipeline.Add(store, at)                                // mistake
	_ = pipeline.If(name.IsNull(), store, name)                // mistake
	_ = pipeline.Sum(pipeline.Max(store))                      // mistake
	_ = pipeline.Count(pipeline.CountRows())                   // mistake
	_ = orders.GroupBy(pipeline.Sum(store))                    // mistake
	_ = orders.Where(store)                                    // mistake
	_ = orders.Where(pipeline.CountRows().Gt(pipeline.Num(1))) // mistake
)
