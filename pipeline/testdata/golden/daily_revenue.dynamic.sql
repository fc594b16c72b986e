-- Create the dynamic table, which Snowflake keeps fresh.
CREATE DYNAMIC TABLE daily_revenue
  TARGET_LAG = '5 minutes'
  WAREHOUSE = transform_wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"DAILY_REVENUE","generation":1,"meaning":{"columns":"665723123e121da9","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"6c79fc8578068f55","refresh mode":"INCREMENTAL","sources":"9e554272231c5c1e"},"renderer":1}'
AS
  SELECT
    CAST(store_id AS NUMBER(38,0)) AS store_id,
    CAST(order_ts AS DATE) AS order_date,
    CAST(SUM(amount) AS NUMBER(24,2)) AS revenue,
    CAST(COUNT(*) AS NUMBER(18,0)) AS orders
  FROM raw_orders
  GROUP BY store_id, CAST(order_ts AS DATE);
