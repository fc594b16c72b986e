-- Create the dynamic table, which Snowflake keeps fresh.
CREATE DYNAMIC TABLE greenhouse_humidity
  TARGET_LAG = '5 minutes'
  WAREHOUSE = transform_wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"GREENHOUSE_HUMIDITY","generation":1,"meaning":{"columns":"80376337bf43d57b","filter":"5d1671bd644ad4f0","having":"224c9ed34e4ec9e4","keys":"0477754c5070ee55","refresh mode":"INCREMENTAL","sources":"576a77afe30e9e2d"},"renderer":1}'
AS
  SELECT
    CAST(body:site.house AS VARCHAR) AS house,
    CAST(TIME_SLICE(CAST(body:taken AS TIMESTAMP_NTZ), 10, 'MINUTE') AS TIMESTAMP_NTZ) AS slot,
    CAST(COUNT(*) AS NUMBER(18,0)) AS readings,
    CAST(AVG(CAST(body:humidity AS FLOAT)) AS FLOAT) AS mean_humidity,
    CAST(STDDEV(CAST(body:humidity AS FLOAT)) AS FLOAT) AS humidity_spread
  FROM probe_messages
  WHERE CAST(body:state AS VARCHAR) = 'good'
  GROUP BY
    CAST(body:site.house AS VARCHAR),
    TIME_SLICE(CAST(body:taken AS TIMESTAMP_NTZ), 10, 'MINUTE');
