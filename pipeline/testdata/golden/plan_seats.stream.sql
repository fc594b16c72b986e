-- Record the changes to a source.
CREATE STREAM plan_seats__stage_newest__firn1_stream
  ON TABLE licence_log
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"PLAN_SEATS__STAGE_NEWEST","stage_of":"PLAN_SEATS","generation":1}';

-- Fill the state and consume the streams in one statement, so that each row counts once.
CREATE TABLE plan_seats__stage_newest__firn1_state (
  licence_id VARCHAR,
  licence_id_anchor VARCHAR,
  log_seq NUMBER(38,0),
  op VARCHAR(1),
  plan_code VARCHAR,
  seats NUMBER(9,0)
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"PLAN_SEATS__STAGE_NEWEST","stage_of":"PLAN_SEATS","generation":1,"meaning":{"columns":"3df13eecae14863e","filter":"f120b58686316db2","having":"1a16c6b241540e2b","keys":"f120b58686316db2","sources":"d3fab3673c820b79"},"published":true}'
AS
  SELECT
    licence_id,
    COALESCE(licence_id, '') AS licence_id_anchor,
    log_seq,
    op,
    plan_code,
    seats
  FROM plan_seats__stage_newest__firn1_stream
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY licence_id
    ORDER BY log_seq DESC NULLS FIRST, op DESC NULLS LAST, plan_code DESC NULLS LAST, seats DESC NULLS LAST
  ) = 1
  ORDER BY licence_id_anchor;

-- Let other pipelines read its changes.
ALTER TABLE plan_seats__stage_newest__firn1_state SET CHANGE_TRACKING = TRUE;

-- Merge the changes into the state, whenever there are any.
CREATE TASK plan_seats__stage_newest__firn1_task
  WAREHOUSE = transform_wh
  SCHEDULE = '5 MINUTES'
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"PLAN_SEATS__STAGE_NEWEST","stage_of":"PLAN_SEATS","generation":1,"renderer":1}'
  WHEN SYSTEM$STREAM_HAS_DATA('plan_seats__stage_newest__firn1_stream')
AS
  MERGE INTO plan_seats__stage_newest__firn1_state AS state
  USING (
    WITH licence_log_changes AS (
      SELECT
        licence_id,
        op,
        plan_code,
        seats,
        log_seq,
        SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) AS weight
      FROM plan_seats__stage_newest__firn1_stream
      GROUP BY licence_id, op, plan_code, seats, log_seq
      HAVING SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) <> 0
    ),
    batch AS (
      SELECT licence_id, log_seq, op, plan_code, seats, weight
      FROM licence_log_changes
    ),
    touched AS (
      SELECT DISTINCT licence_id, COALESCE(licence_id, '') AS licence_id_anchor
      FROM batch
    ),
    leaders AS (
      SELECT licence_id, log_seq, op, plan_code, seats, weight
      FROM (
        SELECT licence_id, log_seq, op, plan_code, seats, weight
        FROM batch
        UNION ALL
        SELECT
          state.licence_id,
          state.log_seq,
          state.op,
          state.plan_code,
          state.seats,
          1
        FROM touched
        JOIN plan_seats__stage_newest__firn1_state AS state
          ON state.licence_id IS NOT DISTINCT FROM touched.licence_id
          AND state.licence_id_anchor = touched.licence_id_anchor
      ) AS contenders
      QUALIFY ROW_NUMBER() OVER (
        PARTITION BY licence_id
        ORDER BY log_seq DESC NULLS FIRST, op DESC NULLS LAST, plan_code DESC NULLS LAST, seats DESC NULLS LAST, weight
      ) = 1
    ),
    stale AS (
      SELECT licence_id
      FROM leaders
      WHERE weight < 0
    ),
    bounds AS (
      SELECT
        MIN(licence_id) AS low,
        MAX(licence_id) AS high,
        COUNT(*) > COUNT(licence_id) AS has_null
      FROM stale
    ),
    nearby AS (
      SELECT
        licence_log.licence_id,
        licence_log.op,
        licence_log.plan_code,
        licence_log.seats,
        licence_log.log_seq
      FROM licence_log
      JOIN bounds
        ON licence_log.licence_id >= bounds.low
        AND licence_log.licence_id <= bounds.high
      UNION ALL
      SELECT
        licence_log.licence_id,
        licence_log.op,
        licence_log.plan_code,
        licence_log.seats,
        licence_log.log_seq
      FROM licence_log
      JOIN bounds
        ON licence_log.licence_id IS NULL
        AND bounds.has_null
    ),
    rescanned AS (
      SELECT
        licence_log.licence_id,
        licence_log.log_seq,
        licence_log.op,
        licence_log.plan_code,
        licence_log.seats,
        TRUE AS found
      FROM nearby AS licence_log
      JOIN stale ON licence_log.licence_id IS NOT DISTINCT FROM stale.licence_id
      QUALIFY ROW_NUMBER() OVER (
        PARTITION BY licence_log.licence_id
        ORDER BY licence_log.log_seq DESC NULLS FIRST, licence_log.op DESC NULLS LAST, licence_log.plan_code DESC NULLS LAST, licence_log.seats DESC NULLS LAST
      ) = 1
    )
    SELECT
      leaders.licence_id,
      COALESCE(leaders.licence_id, '') AS licence_id_anchor,
      IFF(leaders.weight < 0, rescanned.log_seq, leaders.log_seq) AS log_seq,
      IFF(leaders.weight < 0, rescanned.op, leaders.op) AS op,
      IFF(leaders.weight < 0, rescanned.plan_code, leaders.plan_code) AS plan_code,
      IFF(leaders.weight < 0, rescanned.seats, leaders.seats) AS seats,
      leaders.weight < 0 AND rescanned.found IS NULL AS gone
    FROM leaders
    LEFT JOIN rescanned ON rescanned.licence_id IS NOT DISTINCT FROM leaders.licence_id
  ) AS delta
  ON state.licence_id IS NOT DISTINCT FROM delta.licence_id
    AND state.licence_id_anchor = delta.licence_id_anchor
  WHEN MATCHED AND delta.gone THEN DELETE
  WHEN MATCHED AND (
    delta.log_seq IS DISTINCT FROM state.log_seq
    OR delta.op IS DISTINCT FROM state.op
    OR delta.plan_code IS DISTINCT FROM state.plan_code
    OR delta.seats IS DISTINCT FROM state.seats
  ) THEN UPDATE SET
    log_seq = delta.log_seq,
    op = delta.op,
    plan_code = delta.plan_code,
    seats = delta.seats
  WHEN NOT MATCHED AND NOT delta.gone THEN
    INSERT (licence_id, licence_id_anchor, log_seq, op, plan_code, seats)
    VALUES (
      delta.licence_id,
      delta.licence_id_anchor,
      delta.log_seq,
      delta.op,
      delta.plan_code,
      delta.seats
    );

-- Start the task, since a new one is suspended.
ALTER TASK plan_seats__stage_newest__firn1_task RESUME;

-- Publish the result.
CREATE VIEW plan_seats__stage_newest
  CHANGE_TRACKING = TRUE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"PLAN_SEATS__STAGE_NEWEST","stage_of":"PLAN_SEATS","generation":1,"renderer":1}'
AS
  SELECT
    CAST(licence_id AS VARCHAR) AS licence_id,
    CAST(op AS VARCHAR(1)) AS op,
    CAST(plan_code AS VARCHAR) AS plan_code,
    CAST(seats AS NUMBER(9,0)) AS seats
  FROM plan_seats__stage_newest__firn1_state;

-- Record the changes to a source.
CREATE STREAM plan_seats__firn1_stream
  ON VIEW plan_seats__stage_newest
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"PLAN_SEATS","generation":1}';

-- Fill the state and consume the streams in one statement, so that each row counts once.
CREATE TABLE plan_seats__firn1_state (
  plan_code VARCHAR,
  plan_code_anchor VARCHAR,
  row_count NUMBER(18,0),
  seats_count NUMBER(18,0),
  seats_sum NUMBER(21,0)
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"PLAN_SEATS","generation":1,"meaning":{"columns":"798a431b0cdff9a6","filter":"020be4ce83fc21dc","having":"224c9ed34e4ec9e4","keys":"94c1e6482f9e227e","sources":"7587f21254ef0b20"},"published":true}'
AS
  SELECT
    plan_code,
    COALESCE(plan_code, '') AS plan_code_anchor,
    COUNT(*) AS row_count,
    COUNT(seats) AS seats_count,
    COALESCE(SUM(seats), 0) AS seats_sum
  FROM plan_seats__firn1_stream
  WHERE op <> 'D'
  GROUP BY plan_code
  ORDER BY plan_code_anchor;

-- Merge the changes into the state, whenever there are any.
CREATE TASK plan_seats__firn1_task
  WAREHOUSE = transform_wh
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"PLAN_SEATS","generation":1,"renderer":1}'
  WHEN SYSTEM$STREAM_HAS_DATA('plan_seats__firn1_stream')
AS
  MERGE INTO plan_seats__firn1_state AS state
  USING (
    WITH batch AS (
      SELECT plan_code, seats, IFF(METADATA$ACTION = 'INSERT', 1, -1) AS weight
      FROM plan_seats__firn1_stream
      WHERE op <> 'D'
    )
    SELECT
      plan_code,
      COALESCE(plan_code, '') AS plan_code_anchor,
      SUM(weight) AS row_count,
      SUM(IFF(seats IS NULL, 0, weight)) AS seats_count,
      COALESCE(SUM(weight * seats), 0) AS seats_sum
    FROM batch
    GROUP BY plan_code
  ) AS delta
  ON state.plan_code IS NOT DISTINCT FROM delta.plan_code
    AND state.plan_code_anchor = delta.plan_code_anchor
  WHEN MATCHED AND state.row_count + delta.row_count = 0 THEN DELETE
  WHEN MATCHED AND (
    delta.row_count <> 0
    OR delta.seats_count <> 0
    OR delta.seats_sum <> 0
  ) THEN UPDATE SET
    row_count = state.row_count + delta.row_count,
    seats_count = state.seats_count + delta.seats_count,
    seats_sum = state.seats_sum + delta.seats_sum
  WHEN NOT MATCHED AND delta.row_count > 0 THEN
    INSERT (plan_code, plan_code_anchor, row_count, seats_count, seats_sum)
    VALUES (
      delta.plan_code,
      delta.plan_code_anchor,
      delta.row_count,
      delta.seats_count,
      delta.seats_sum
    );

-- Start the task, since a new one is suspended.
ALTER TASK plan_seats__firn1_task RESUME;

-- Publish the result.
CREATE VIEW plan_seats
  COMMENT = 'firn:{"layout":1,"role":"target","of":"PLAN_SEATS","generation":1,"renderer":1}'
AS
  SELECT
    CAST(plan_code AS VARCHAR) AS plan_code,
    CAST(row_count AS NUMBER(18,0)) AS licences,
    CAST(IFF(seats_count = 0, NULL, seats_sum) AS NUMBER(21,0)) AS live_seats
  FROM plan_seats__firn1_state;
