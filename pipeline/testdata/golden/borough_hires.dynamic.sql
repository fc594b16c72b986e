-- Create the dynamic table, which Snowflake keeps fresh.
CREATE DYNAMIC TABLE borough_hires
  TARGET_LAG = '5 minutes'
  WAREHOUSE = transform_wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"BOROUGH_HIRES","generation":1,"meaning":{"columns":"b510f14591f15c87","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"f9691c514030d3bd","refresh mode":"INCREMENTAL","sources":"2be1973ac02a7466"},"renderer":1}'
AS
  SELECT
    CAST(d.borough AS VARCHAR) AS borough,
    CAST(DATEADD('DAY', 1 - DAYOFWEEKISO(h.began_at), DATE_TRUNC('DAY', h.began_at)) AS TIMESTAMP_NTZ) AS hire_week,
    CAST(COUNT(*) AS NUMBER(18,0)) AS hires,
    CAST(SUM(h.minutes * h.rate) AS NUMBER(24,2)) AS income,
    CAST(MAX(h.began_at) AS TIMESTAMP_NTZ) AS last_hire_at
  FROM bike_hires AS h
  JOIN docks AS d ON d.dock_id = h.dock_id
  GROUP BY
    d.borough,
    DATEADD('DAY', 1 - DAYOFWEEKISO(h.began_at), DATE_TRUNC('DAY', h.began_at));
