-- Create the dynamic table, which Snowflake keeps fresh.
CREATE DYNAMIC TABLE depot_weights
  TARGET_LAG = '5 minutes'
  WAREHOUSE = transform_wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"DEPOT_WEIGHTS","generation":1,"meaning":{"columns":"ba63ff71c3018b17","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"0180f10c64fe7095","refresh mode":"INCREMENTAL","sources":"4c157f9a7e6a0173"},"renderer":1}'
AS
  SELECT
    CAST(depot_code AS VARCHAR(8)) AS depot_code,
    CAST(scanned_at AS DATE) AS scan_day,
    CAST(COUNT(weight_kg) AS NUMBER(18,0)) AS weighed,
    CAST(AVG(weight_kg) AS NUMBER(27,9)) AS mean_kg,
    CAST(MIN(weight_kg) AS NUMBER(9,3)) AS lightest_kg,
    CAST(MAX(weight_kg) AS NUMBER(9,3)) AS heaviest_kg,
    CAST(MAX(scanned_at) AS TIMESTAMP_NTZ) AS last_scan_at
  FROM parcel_scans
  GROUP BY depot_code, CAST(scanned_at AS DATE);
