-- Create the dynamic table, which Snowflake keeps fresh.
CREATE DYNAMIC TABLE hourly_calls
  TARGET_LAG = '5 minutes'
  WAREHOUSE = transform_wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"HOURLY_CALLS","generation":1,"meaning":{"columns":"1a98f48abfd1c83a","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"9baa40443609644a","refresh mode":"INCREMENTAL","sources":"b3dcec2548e90c70"},"renderer":1}'
AS
  SELECT
    CAST(queue_name AS VARCHAR) AS queue_name,
    CAST(DATE_TRUNC('HOUR', rang_at) AS TIMESTAMP_NTZ) AS rang_hour,
    CAST(COUNT(*) AS NUMBER(18,0)) AS calls,
    CAST(COALESCE(COUNT_IF(outcome IN ('hung_up', 'timed_out')), 0) AS NUMBER(18,0)) AS lost,
    CAST(SUM(CASE WHEN outcome = 'answered' THEN talk_seconds ELSE 0 END) AS NUMBER(21,0)) AS talk_total,
    CAST(ROUND(100 * SUM(IFF(outcome = 'answered', 1, 0)) / NULLIF(COUNT(outcome), 0), 1) AS NUMBER(18,1)) AS answered_pct,
    CAST(CASE WHEN COUNT(*) >= 200 THEN 'busy' ELSE 'calm' END AS VARCHAR) AS load_band
  FROM support_calls
  GROUP BY queue_name, DATE_TRUNC('HOUR', rang_at);
