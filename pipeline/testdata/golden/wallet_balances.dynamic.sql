-- Create the dynamic table, which Snowflake keeps fresh.
CREATE DYNAMIC TABLE wallet_balances
  TARGET_LAG = '5 minutes'
  WAREHOUSE = transform_wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"WALLET_BALANCES","generation":1,"meaning":{"columns":"e12d6a3cc1947426","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"ae3b3c234684f449","refresh mode":"INCREMENTAL","sources":"f69d0d3a47d43387"},"renderer":1}'
AS
  SELECT
    CAST(wallet_id AS NUMBER(38,0)) AS wallet_id,
    CAST(COUNT(*) AS NUMBER(18,0)) AS postings,
    CAST(SUM(points) AS NUMBER(30,2)) AS balance
  FROM wallet_postings
  GROUP BY wallet_id;
