-- Record the changes to a source.
CREATE STREAM route_margins__stage_takings__firn1_stream
  ON TABLE ferry_fares
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"ROUTE_MARGINS__STAGE_TAKINGS","stage_of":"ROUTE_MARGINS","generation":1}';

-- Fill the state and consume the streams in one statement, so that each row counts once.
CREATE TABLE route_margins__stage_takings__firn1_state (
  route_code VARCHAR,
  sailed_on DATE,
  sailed_on_anchor DATE,
  row_count NUMBER(18,0),
  fare_count NUMBER(18,0),
  fare_sum NUMBER(22,2)
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"ROUTE_MARGINS__STAGE_TAKINGS","stage_of":"ROUTE_MARGINS","generation":1,"meaning":{"columns":"968fcf044955aa30","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"876104d67c1a2886","sources":"d0df4966ef56819d"},"published":true}'
AS
  SELECT
    route_code,
    sailed_on,
    COALESCE(sailed_on, CAST('1970-01-01' AS DATE)) AS sailed_on_anchor,
    COUNT(*) AS row_count,
    COUNT(fare) AS fare_count,
    COALESCE(SUM(fare), 0) AS fare_sum
  FROM route_margins__stage_takings__firn1_stream
  GROUP BY route_code, sailed_on
  ORDER BY sailed_on_anchor, route_code;

-- Let other pipelines read its changes.
ALTER TABLE route_margins__stage_takings__firn1_state SET CHANGE_TRACKING = TRUE;

-- Merge the changes into the state, whenever there are any.
CREATE TASK route_margins__stage_takings__firn1_task
  WAREHOUSE = transform_wh
  SCHEDULE = '5 MINUTES'
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"ROUTE_MARGINS__STAGE_TAKINGS","stage_of":"ROUTE_MARGINS","generation":1,"renderer":1}'
  WHEN SYSTEM$STREAM_HAS_DATA('route_margins__stage_takings__firn1_stream')
AS
  MERGE INTO route_margins__stage_takings__firn1_state AS state
  USING (
    WITH batch AS (
      SELECT
        route_code,
        sailed_on,
        fare,
        IFF(METADATA$ACTION = 'INSERT', 1, -1) AS weight
      FROM route_margins__stage_takings__firn1_stream
    )
    SELECT
      route_code,
      sailed_on,
      COALESCE(sailed_on, CAST('1970-01-01' AS DATE)) AS sailed_on_anchor,
      SUM(weight) AS row_count,
      SUM(IFF(fare IS NULL, 0, weight)) AS fare_count,
      COALESCE(SUM(weight * fare), 0) AS fare_sum
    FROM batch
    GROUP BY route_code, sailed_on
  ) AS delta
  ON state.route_code IS NOT DISTINCT FROM delta.route_code
    AND state.sailed_on IS NOT DISTINCT FROM delta.sailed_on
    AND state.sailed_on_anchor = delta.sailed_on_anchor
  WHEN MATCHED AND state.row_count + delta.row_count = 0 THEN DELETE
  WHEN MATCHED AND (
    delta.row_count <> 0
    OR delta.fare_count <> 0
    OR delta.fare_sum <> 0
  ) THEN UPDATE SET
    row_count = state.row_count + delta.row_count,
    fare_count = state.fare_count + delta.fare_count,
    fare_sum = state.fare_sum + delta.fare_sum
  WHEN NOT MATCHED AND delta.row_count > 0 THEN
    INSERT (route_code, sailed_on, sailed_on_anchor, row_count, fare_count, fare_sum)
    VALUES (
      delta.route_code,
      delta.sailed_on,
      delta.sailed_on_anchor,
      delta.row_count,
      delta.fare_count,
      delta.fare_sum
    );

-- Start the task, since a new one is suspended.
ALTER TASK route_margins__stage_takings__firn1_task RESUME;

-- Publish the result.
CREATE VIEW route_margins__stage_takings
  CHANGE_TRACKING = TRUE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"ROUTE_MARGINS__STAGE_TAKINGS","stage_of":"ROUTE_MARGINS","generation":1,"renderer":1}'
AS
  SELECT
    CAST(route_code AS VARCHAR) AS route_code,
    CAST(sailed_on AS DATE) AS sailed_on,
    CAST(IFF(fare_count = 0, NULL, fare_sum) AS NUMBER(22,2)) AS taken
  FROM route_margins__stage_takings__firn1_state;

-- Record the changes to a source.
CREATE STREAM route_margins__stage_outlay__firn1_stream
  ON TABLE ferry_fuel
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"ROUTE_MARGINS__STAGE_OUTLAY","stage_of":"ROUTE_MARGINS","generation":1}';

-- Fill the state and consume the streams in one statement, so that each row counts once.
CREATE TABLE route_margins__stage_outlay__firn1_state (
  route_code VARCHAR,
  sailed_on DATE,
  sailed_on_anchor DATE,
  row_count NUMBER(18,0),
  fuel_cost_count NUMBER(18,0),
  fuel_cost_sum NUMBER(22,2)
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"ROUTE_MARGINS__STAGE_OUTLAY","stage_of":"ROUTE_MARGINS","generation":1,"meaning":{"columns":"5fbb651429cbf1ee","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"876104d67c1a2886","sources":"ee203a29fda8a701"},"published":true}'
AS
  SELECT
    route_code,
    sailed_on,
    COALESCE(sailed_on, CAST('1970-01-01' AS DATE)) AS sailed_on_anchor,
    COUNT(*) AS row_count,
    COUNT(fuel_cost) AS fuel_cost_count,
    COALESCE(SUM(fuel_cost), 0) AS fuel_cost_sum
  FROM route_margins__stage_outlay__firn1_stream
  GROUP BY route_code, sailed_on
  ORDER BY sailed_on_anchor, route_code;

-- Let other pipelines read its changes.
ALTER TABLE route_margins__stage_outlay__firn1_state SET CHANGE_TRACKING = TRUE;

-- Merge the changes into the state, whenever there are any.
CREATE TASK route_margins__stage_outlay__firn1_task
  WAREHOUSE = transform_wh
  SCHEDULE = '5 MINUTES'
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"ROUTE_MARGINS__STAGE_OUTLAY","stage_of":"ROUTE_MARGINS","generation":1,"renderer":1}'
  WHEN SYSTEM$STREAM_HAS_DATA('route_margins__stage_outlay__firn1_stream')
AS
  MERGE INTO route_margins__stage_outlay__firn1_state AS state
  USING (
    WITH batch AS (
      SELECT
        route_code,
        sailed_on,
        fuel_cost,
        IFF(METADATA$ACTION = 'INSERT', 1, -1) AS weight
      FROM route_margins__stage_outlay__firn1_stream
    )
    SELECT
      route_code,
      sailed_on,
      COALESCE(sailed_on, CAST('1970-01-01' AS DATE)) AS sailed_on_anchor,
      SUM(weight) AS row_count,
      SUM(IFF(fuel_cost IS NULL, 0, weight)) AS fuel_cost_count,
      COALESCE(SUM(weight * fuel_cost), 0) AS fuel_cost_sum
    FROM batch
    GROUP BY route_code, sailed_on
  ) AS delta
  ON state.route_code IS NOT DISTINCT FROM delta.route_code
    AND state.sailed_on IS NOT DISTINCT FROM delta.sailed_on
    AND state.sailed_on_anchor = delta.sailed_on_anchor
  WHEN MATCHED AND state.row_count + delta.row_count = 0 THEN DELETE
  WHEN MATCHED AND (
    delta.row_count <> 0
    OR delta.fuel_cost_count <> 0
    OR delta.fuel_cost_sum <> 0
  ) THEN UPDATE SET
    row_count = state.row_count + delta.row_count,
    fuel_cost_count = state.fuel_cost_count + delta.fuel_cost_count,
    fuel_cost_sum = state.fuel_cost_sum + delta.fuel_cost_sum
  WHEN NOT MATCHED AND delta.row_count > 0 THEN
    INSERT (
      route_code,
      sailed_on,
      sailed_on_anchor,
      row_count,
      fuel_cost_count,
      fuel_cost_sum
    )
    VALUES (
      delta.route_code,
      delta.sailed_on,
      delta.sailed_on_anchor,
      delta.row_count,
      delta.fuel_cost_count,
      delta.fuel_cost_sum
    );

-- Start the task, since a new one is suspended.
ALTER TASK route_margins__stage_outlay__firn1_task RESUME;

-- Publish the result.
CREATE VIEW route_margins__stage_outlay
  CHANGE_TRACKING = TRUE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"ROUTE_MARGINS__STAGE_OUTLAY","stage_of":"ROUTE_MARGINS","generation":1,"renderer":1}'
AS
  SELECT
    CAST(route_code AS VARCHAR) AS route_code,
    CAST(sailed_on AS DATE) AS sailed_on,
    CAST(IFF(fuel_cost_count = 0, NULL, fuel_cost_sum) AS NUMBER(22,2)) AS spent
  FROM route_margins__stage_outlay__firn1_state;

-- Record the changes to a source.
CREATE STREAM route_margins__firn1_stream
  ON VIEW route_margins__stage_takings
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"ROUTE_MARGINS","generation":1}';

-- Record the changes to a source.
CREATE STREAM route_margins__firn1_stream2
  ON VIEW route_margins__stage_outlay
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"ROUTE_MARGINS","generation":1}';

-- Fill the state and consume the streams in one statement, so that each row counts once.
CREATE TABLE route_margins__firn1_state (
  route_code VARCHAR,
  sailed_on DATE,
  taken NUMBER(22,2),
  spent NUMBER(22,2),
  sailed_on_anchor DATE,
  row_count NUMBER(18,0)
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"ROUTE_MARGINS","generation":1,"meaning":{"columns":"1b9257a6cbe8b184","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"f120b58686316db2","sources":"84a26e9c27475f72"},"published":true}'
AS
  SELECT
    t.route_code,
    t.sailed_on,
    t.taken,
    o.spent,
    COALESCE(t.sailed_on, CAST('1970-01-01' AS DATE)) AS sailed_on_anchor,
    COUNT(*) AS row_count
  FROM route_margins__firn1_stream AS t
  LEFT JOIN route_margins__firn1_stream2 AS o
    ON o.route_code = t.route_code
    AND o.sailed_on = t.sailed_on
  GROUP BY t.route_code, t.sailed_on, t.taken, o.spent
  ORDER BY sailed_on_anchor, route_code, taken, spent;

-- Merge the changes into the state, whenever there are any.
CREATE TASK route_margins__firn1_task
  WAREHOUSE = transform_wh
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"ROUTE_MARGINS","generation":1,"renderer":1}'
  WHEN SYSTEM$STREAM_HAS_DATA('route_margins__firn1_stream')
    OR SYSTEM$STREAM_HAS_DATA('route_margins__firn1_stream2')
AS
  MERGE INTO route_margins__firn1_state AS state
  USING (
    WITH route_margins__stage_takings_changes AS (
      SELECT
        route_code,
        sailed_on,
        taken,
        SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) AS weight
      FROM route_margins__firn1_stream
      GROUP BY route_code, sailed_on, taken
      HAVING SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) <> 0
    ),
    route_margins__stage_outlay_changes AS (
      SELECT
        spent,
        route_code,
        sailed_on,
        SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) AS weight
      FROM route_margins__firn1_stream2
      GROUP BY spent, route_code, sailed_on
      HAVING SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) <> 0
    ),
    o_pairs AS (
      SELECT
        l.route_code,
        l.sailed_on,
        l.taken,
        o.spent,
        SUM(l.weight) AS copies,
        o.weight
      FROM (
        SELECT t.route_code, t.sailed_on, t.taken, 1 AS weight
        FROM route_margins__stage_takings AS t
        UNION ALL
        SELECT route_code, sailed_on, taken, -weight
        FROM route_margins__stage_takings_changes
      ) AS l
      JOIN route_margins__stage_outlay_changes AS o
        ON o.route_code = l.route_code
        AND o.sailed_on = l.sailed_on
      GROUP BY
        l.route_code,
        l.sailed_on,
        l.taken,
        o.spent,
        o.route_code,
        o.sailed_on,
        o.weight
      HAVING SUM(l.weight) <> 0
    ),
    o_reached AS (
      SELECT route_code, sailed_on, taken, copies, SUM(weight) AS gained
      FROM o_pairs
      GROUP BY route_code, sailed_on, taken, copies
      HAVING SUM(weight) <> 0
    ),
    with_o AS (
      SELECT l.route_code, l.sailed_on, l.taken, o.spent, l.weight
      FROM route_margins__stage_takings_changes AS l
      LEFT JOIN route_margins__stage_outlay AS o
        ON o.route_code = l.route_code
        AND o.sailed_on = l.sailed_on
      UNION ALL
      SELECT route_code, sailed_on, taken, spent, copies * weight AS weight
      FROM o_pairs
      UNION ALL
      SELECT
        l.route_code,
        l.sailed_on,
        l.taken,
        NULL AS spent,
        l.copies * (IFF(COUNT(o.present) = 0, 1, 0) - IFF(COUNT(o.present) = l.gained, 1, 0)) AS weight
      FROM o_reached AS l
      LEFT JOIN (
        SELECT route_code, sailed_on, TRUE AS present
        FROM route_margins__stage_outlay
      ) AS o ON o.route_code = l.route_code AND o.sailed_on = l.sailed_on
      GROUP BY l.route_code, l.sailed_on, l.taken, l.copies, l.gained
    ),
    netted AS (
      SELECT route_code, sailed_on, taken, spent, SUM(with_o.weight) AS weight
      FROM with_o
      GROUP BY route_code, sailed_on, taken, spent
      HAVING SUM(with_o.weight) <> 0
    ),
    batch AS (
      SELECT route_code, sailed_on, taken, spent, weight
      FROM netted
    )
    SELECT
      route_code,
      sailed_on,
      taken,
      spent,
      COALESCE(sailed_on, CAST('1970-01-01' AS DATE)) AS sailed_on_anchor,
      SUM(weight) AS row_count
    FROM batch
    GROUP BY route_code, sailed_on, taken, spent
  ) AS delta
  ON state.route_code IS NOT DISTINCT FROM delta.route_code
    AND state.sailed_on IS NOT DISTINCT FROM delta.sailed_on
    AND state.taken IS NOT DISTINCT FROM delta.taken
    AND state.spent IS NOT DISTINCT FROM delta.spent
    AND state.sailed_on_anchor = delta.sailed_on_anchor
  WHEN MATCHED AND state.row_count + delta.row_count = 0 THEN DELETE
  WHEN MATCHED AND delta.row_count <> 0 THEN UPDATE SET
    row_count = state.row_count + delta.row_count
  WHEN NOT MATCHED AND delta.row_count > 0 THEN
    INSERT (route_code, sailed_on, taken, spent, sailed_on_anchor, row_count)
    VALUES (
      delta.route_code,
      delta.sailed_on,
      delta.taken,
      delta.spent,
      delta.sailed_on_anchor,
      delta.row_count
    );

-- Start the task, since a new one is suspended.
ALTER TASK route_margins__firn1_task RESUME;

-- Publish the result.
CREATE VIEW route_margins
  COMMENT = 'firn:{"layout":1,"role":"target","of":"ROUTE_MARGINS","generation":1,"renderer":1,"no_stream":true}'
AS
  SELECT
    CAST(route_code AS VARCHAR) AS route_code,
    CAST(sailed_on AS DATE) AS sailed_on,
    CAST(taken - COALESCE(spent, 0) AS NUMBER(23,2)) AS margin,
    CAST(AVG(taken - COALESCE(spent, 0)) OVER (
      PARTITION BY route_code
      ORDER BY sailed_on NULLS LAST, taken DESC NULLS LAST, spent DESC NULLS LAST
      ROWS BETWEEN 6 PRECEDING AND CURRENT ROW
    ) AS NUMBER(38,8)) AS margin_trend
  FROM route_margins__firn1_state;
