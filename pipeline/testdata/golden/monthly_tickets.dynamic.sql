-- Create the dynamic table, which Snowflake keeps fresh.
CREATE DYNAMIC TABLE monthly_tickets
  TARGET_LAG = '5 minutes'
  WAREHOUSE = transform_wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"MONTHLY_TICKETS","generation":1,"meaning":{"columns":"86d919b3966bca9b","filter":"b31d8e2bfca9ba56","having":"224c9ed34e4ec9e4","keys":"64f212537dd9bc25","refresh mode":"INCREMENTAL","sources":"196a63e412867f55"},"renderer":1}'
AS
  SELECT
    CAST(DATE_TRUNC('MONTH', opened_at) AS DATE) AS opened_month,
    CAST(stage AS VARCHAR) AS stage,
    CAST(COUNT(*) AS NUMBER(18,0)) AS tickets,
    CAST(SUM(quote - COALESCE(rebate, 0)) AS NUMBER(25,2)) AS net_quoted
  FROM repair_tickets
  WHERE NOT is_drill
  GROUP BY CAST(DATE_TRUNC('MONTH', opened_at) AS DATE), stage;
