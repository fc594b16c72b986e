package local_test

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/local"
)

const (
	benchOrders  = 10_000_000
	benchChanges = 20_000

	createOrders = "CREATE OR REPLACE TABLE orders (id INT, store_id INT, order_ts TIMESTAMP_NTZ, amount NUMBER(12,2))"
	dailyRevenue = "SELECT store_id, order_ts::DATE AS day, COUNT(*) AS orders, SUM(amount) AS revenue FROM orders GROUP BY 1, 2"
)

// insertOrders adds n orders in 500 stores, from an id on. One comes every three seconds.
func insertOrders(first, n int) string {
	return fmt.Sprintf(`INSERT INTO orders SELECT id, UNIFORM(1, 500, RANDOM()), DATEADD(second, 3 * id, '2025-01-01'::TIMESTAMP_NTZ),
		UNIFORM(1.00, 500.00, RANDOM()) FROM (SELECT %d + SEQ4() AS id FROM TABLE(GENERATOR(ROWCOUNT => %d)))`, first, n)
}

// shop has orders, and a task that keeps their totals by store and day.
type shop struct {
	*lab
	next int // the id of the next order
}

func openShop(t testing.TB, orders int) *shop {
	t.Helper()
	return &shop{next: orders, lab: open(t, createOrders, insertOrders(0, orders),
		"CREATE TABLE totals AS "+dailyRevenue+" ORDER BY day, store_id",
		"CREATE STREAM changes ON TABLE orders",
		`CREATE TASK refresh WAREHOUSE = wh SCHEDULE = '1 MINUTE' WHEN SYSTEM$STREAM_HAS_DATA('changes') AS
		MERGE INTO totals t USING (
			SELECT store_id, order_ts::DATE AS day, SUM(weight) AS orders, SUM(weight * amount) AS revenue
			FROM (SELECT *, IFF(METADATA$ACTION = 'INSERT', 1, -1) AS weight FROM changes) GROUP BY 1, 2
		) d ON t.store_id = d.store_id AND t.day = d.day
		WHEN MATCHED AND t.orders + d.orders = 0 THEN DELETE
		WHEN MATCHED THEN UPDATE SET orders = t.orders + d.orders, revenue = t.revenue + d.revenue
		WHEN NOT MATCHED THEN INSERT VALUES (d.store_id, d.day, d.orders, d.revenue)`,
		"ALTER TASK refresh RESUME")}
}

// change makes n changes to recent orders: eight in ten are inserts, one an update and one a delete.
func (s *shop) change(n int) {
	s.Helper()
	recent := fmt.Sprintf("id >= %d AND id %% 8 =", s.next-n*8/10)
	s.exec("UPDATE orders SET amount = amount + 1 WHERE "+recent+" 0", "DELETE FROM orders WHERE "+recent+" 1", insertOrders(s.next, n*8/10))
	s.next += n * 8 / 10
}

func (s *shop) checkTotals() {
	s.Helper()
	s.want(fmt.Sprintf("(%[1]s EXCEPT %[2]s) UNION ALL (%[2]s EXCEPT %[1]s) LIMIT 5", "SELECT * FROM totals", dailyRevenue), "")
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		engine, err := local.Open()
		check(b, err)
		check(b, engine.DB().PingContext(b.Context()))
		check(b, engine.Close())
	}
}

func BenchmarkSmallStatements(b *testing.B) {
	hundredRows := "INSERT INTO orders VALUES " + strings.Repeat("(1, 2, '2026-01-05 10:00:00', 3.5), ", 99) + "(1, 2, NULL, 3.5)"
	for _, c := range []struct{ name, statement string }{
		{"select", "SELECT SUM(amount) FROM orders WHERE store_id = 7"},
		{"insert", "INSERT INTO orders VALUES (1, 2, '2026-01-05 10:00:00', 3.5)"},
		{"insert_100", hundredRows},
		{"update", "UPDATE orders SET amount = amount + 1 WHERE id = 7"},
		{"show", "SHOW STREAMS"},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := openShop(b, 1000)
			for b.Loop() {
				s.exec(c.statement)
			}
		})
	}
}

// BenchmarkBulk times statements that write 10 million rows, or a tenth of them.
func BenchmarkBulk(b *testing.B) {
	load := insertOrders(0, benchOrders)
	for _, c := range []struct{ name, before, statement string }{
		{"load", "", load},
		{"update", load, "UPDATE orders SET amount = amount + 1 WHERE store_id <= 50"},
		{"delete", load, "DELETE FROM orders WHERE store_id <= 50"},
		{"truncate", load, "TRUNCATE TABLE orders"},
	} {
		for _, kind := range []string{"plain", "streamed"} {
			b.Run(c.name+"/"+kind, func(b *testing.B) {
				l := open(b)
				for b.Loop() {
					b.StopTimer()
					l.exec("DROP STREAM IF EXISTS changes", createOrders)
					if c.before != "" {
						l.exec(c.before)
					}
					if kind == "streamed" {
						l.exec("CREATE STREAM changes ON TABLE orders")
					}
					b.StartTimer()
					l.exec(c.statement)
				}
			})
		}
	}
}

// BenchmarkRefresh times a task's run over 20,000 changes to 10 million rows, and the query that it saves.
func BenchmarkRefresh(b *testing.B) {
	b.Run("task", func(b *testing.B) {
		s := openShop(b, benchOrders)
		for b.Loop() {
			b.StopTimer()
			s.change(benchChanges)
			b.StartTimer()
			s.advance(time.Minute)
		}
		s.checkTotals()
	})
	b.Run("recompute", func(b *testing.B) {
		s := openShop(b, benchOrders)
		for b.Loop() {
			s.exec("CREATE OR REPLACE TABLE recomputed AS " + dailyRevenue)
		}
	})
	b.Run("idle", func(b *testing.B) {
		s := openShop(b, 1000)
		for b.Loop() {
			s.advance(time.Minute)
		}
	})
}

// BenchmarkMemory reports how much the process grows over 1,000 refreshes of a table whose size is steady.
func BenchmarkMemory(b *testing.B) {
	const orders, changes = 100_000, 2000
	s := openShop(b, orders)
	refresh := func(times int) {
		for range times {
			s.change(changes)
			s.exec(fmt.Sprintf("DELETE FROM orders WHERE id < %d", s.next-orders))
			s.advance(time.Minute)
		}
	}
	refresh(200) // until the caches are full
	for b.Loop() {
		before := residentMB(b)
		refresh(1000)
		b.ReportMetric(before, "MB-before")
		b.ReportMetric(residentMB(b), "MB-after")
	}
	s.checkTotals()
}

func residentMB(b *testing.B) float64 {
	b.Helper()
	debug.FreeOSMemory()
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		b.Skip("only Linux tells a process's memory this way")
	}
	var size, resident int
	_, err = fmt.Sscan(string(text), &size, &resident)
	check(b, err)
	return float64(resident*os.Getpagesize()) / (1 << 20)
}
