-- Create the dynamic table, which Snowflake keeps fresh.
CREATE DYNAMIC TABLE member_profiles
  TARGET_LAG = '5 minutes'
  WAREHOUSE = transform_wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"MEMBER_PROFILES","generation":1,"meaning":{"columns":"b8eb5c601e9728ef","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"3ca04777698baa28","refresh mode":"INCREMENTAL","sources":"3fc151908fb2ed13"},"renderer":1}'
AS
  SELECT
    CAST(m.member_id AS NUMBER(38,0)) AS member_id,
    CAST(m.branch AS VARCHAR) AS branch,
    CAST(COUNT(l.loan_id) AS NUMBER(18,0)) AS loan_count,
    CAST(COALESCE(SUM(l.fine), 0) AS NUMBER(20,2)) AS fines,
    CAST(MIN(l.lent_on) AS DATE) AS first_loan,
    CAST(MAX(l.lent_on) AS DATE) AS latest_loan
  FROM members AS m
  LEFT JOIN loans AS l ON l.member_id = m.member_id
  GROUP BY m.member_id, m.branch;
