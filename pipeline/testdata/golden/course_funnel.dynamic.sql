-- Create the dynamic table, which Snowflake keeps fresh.
CREATE DYNAMIC TABLE course_funnel
  TARGET_LAG = '5 minutes'
  WAREHOUSE = transform_wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"COURSE_FUNNEL","generation":1,"meaning":{"columns":"cacb230fd00abb9b","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"93b6ede8c66fc9d3","refresh mode":"INCREMENTAL","sources":"7d0513e36b9213e1"},"renderer":1}'
AS
  SELECT
    CAST(course_code AS VARCHAR) AS course_code,
    CAST(step_day AS DATE) AS step_day,
    CAST(COUNT(DISTINCT learner_id) AS NUMBER(18,0)) AS learners,
    CAST(COUNT(DISTINCT IFF(step_kind = 'finish', learner_id, NULL)) AS NUMBER(18,0)) AS finishers,
    CAST(ROUND(COUNT(DISTINCT IFF(step_kind = 'finish', learner_id, NULL)) / NULLIF(COUNT(DISTINCT learner_id), 0), 3) AS NUMBER(22,3)) AS finish_share
  FROM lesson_steps
  GROUP BY course_code, step_day;
