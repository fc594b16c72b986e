-- Create the dynamic table, which Snowflake keeps fresh.
CREATE DYNAMIC TABLE plan_seats__stage_newest
  TARGET_LAG = '5 minutes'
  WAREHOUSE = transform_wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"PLAN_SEATS__STAGE_NEWEST","stage_of":"PLAN_SEATS","generation":1,"meaning":{"columns":"3df13eecae14863e","filter":"f120b58686316db2","having":"1a16c6b241540e2b","keys":"f120b58686316db2","refresh mode":"INCREMENTAL","sources":"d3fab3673c820b79"},"renderer":1}'
AS
  SELECT
    CAST(licence_id AS VARCHAR) AS licence_id,
    CAST(op AS VARCHAR(1)) AS op,
    CAST(plan_code AS VARCHAR) AS plan_code,
    CAST(seats AS NUMBER(9,0)) AS seats
  FROM licence_log
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY licence_id
    ORDER BY log_seq DESC NULLS FIRST, op DESC NULLS LAST, plan_code DESC NULLS LAST, seats DESC NULLS LAST
  ) = 1;

-- Create the dynamic table, which Snowflake keeps fresh.
CREATE DYNAMIC TABLE plan_seats
  TARGET_LAG = '5 minutes'
  WAREHOUSE = transform_wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"PLAN_SEATS","generation":1,"meaning":{"columns":"798a431b0cdff9a6","filter":"020be4ce83fc21dc","having":"224c9ed34e4ec9e4","keys":"94c1e6482f9e227e","refresh mode":"INCREMENTAL","sources":"7587f21254ef0b20"},"renderer":1}'
AS
  SELECT
    CAST(plan_code AS VARCHAR) AS plan_code,
    CAST(COUNT(*) AS NUMBER(18,0)) AS licences,
    CAST(SUM(seats) AS NUMBER(21,0)) AS live_seats
  FROM plan_seats__stage_newest
  WHERE op <> 'D'
  GROUP BY plan_code;
