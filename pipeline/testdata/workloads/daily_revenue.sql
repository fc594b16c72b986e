-- The README's pipeline.
CREATE TABLE raw_orders (
  store_id NUMBER(38,0),
  order_ts TIMESTAMP_NTZ,
  amount NUMBER(12,2)
);

SELECT store_id, TO_DATE(order_ts) AS order_date, SUM(amount) AS revenue, COUNT(*) AS orders
FROM raw_orders
GROUP BY 1, 2;
