-- A deployment in layout 1, as the first release wrote it, less the renewals of its lease.
-- Never edit this file: later releases must go on working with these objects.

-- The sources.
CREATE TABLE orders (id INT, store_id INT, at_time TIMESTAMP_NTZ, amount NUMBER(12,2), weight FLOAT, paid BOOLEAN);
CREATE TABLE stores (store_id INT, region VARCHAR);
CREATE TABLE clicks (page VARCHAR, seconds NUMBER(6,0));
INSERT INTO orders VALUES
  (1, 1, '2026-01-05 09:00', 10.25, 1.5, TRUE), (2, 1, '2026-01-05 10:00', 20, 0.5, FALSE), (3, 1, '2026-01-06 09:00', 5, 2, TRUE),
  (4, 2, '2026-02-01 09:00', 7, NULL, TRUE), (5, NULL, NULL, NULL, 1, NULL), (6, 3, '2026-02-02 09:00', 0, 1, FALSE);
INSERT INTO stores VALUES (1, 'north'), (2, 'south');
INSERT INTO clicks VALUES ('home', 9), ('home', 2);

CREATE TABLE IF NOT EXISTS local.public.firn__lease (holder VARCHAR, expires_at TIMESTAMP_LTZ, generation NUMBER(18,0))
  COMMENT = 'Lets one deployer at a time write to this schema. firn:{"layout":1,"role":"lease"}'
AS
  SELECT NULL, CURRENT_TIMESTAMP(), 0;

UPDATE local.public.firn__lease
SET holder = '3DP5445MMOIHHCLDKSZEKBAKYB', expires_at = DATEADD('MINUTE', 10, CURRENT_TIMESTAMP()), generation = GREATEST(generation, 0) + 1
WHERE holder IS NULL OR expires_at <= CURRENT_TIMESTAMP();

CREATE STREAM local.public.daily__firn1_stream
  ON TABLE local.public.orders
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"DAILY","generation":1}';

CREATE TABLE local.public.daily__firn1_state (
  store_id NUMBER(38,0),
  day DATE,
  day_anchor DATE,
  row_count NUMBER(18,0),
  amount_count NUMBER(18,0),
  amount_sum NUMBER(24,2)
)
  CLUSTER BY (day_anchor, store_id)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"DAILY","generation":1,"meaning":{"columns":"f554a481e7ee3e5c","filter":"1a7d1d181df9a92c","having":"224c9ed34e4ec9e4","keys":"e18135a0bb613eaa","sources":"c33299517c78844f"},"schema":"local.public","revision":3}'
AS
  SELECT
    store_id,
    CAST(at_time AS DATE) AS day,
    COALESCE(CAST(at_time AS DATE), CAST('1970-01-01' AS DATE)) AS day_anchor,
    COUNT(*) AS row_count,
    COUNT(amount) AS amount_count,
    COALESCE(SUM(amount), 0) AS amount_sum
  FROM local.public.daily__firn1_stream
  WHERE amount IS DISTINCT FROM 0
  GROUP BY store_id, CAST(at_time AS DATE)
  ORDER BY day_anchor, store_id;

ALTER TABLE local.public.daily__firn1_state SET CHANGE_TRACKING = TRUE;

CREATE TASK local.public.daily__firn1_task
  WAREHOUSE = wh
  SCHEDULE = '5 MINUTES'
  AUTOCOMMIT = TRUE
  USER_TASK_TIMEOUT_MS = 60000
  COMMENT = 'firn:{"layout":1,"role":"task","of":"DAILY","generation":1,"options":{"TASK_AUTO_RETRY_ATTEMPTS":"2","USER_TASK_TIMEOUT_MS":"60000"},"renderer":1}'
  TASK_AUTO_RETRY_ATTEMPTS = 2
AS
  MERGE INTO local.public.daily__firn1_state AS state
  USING (
    WITH batch AS (
      SELECT
        store_id,
        CAST(at_time AS DATE) AS day,
        amount,
        IFF(METADATA$ACTION = 'INSERT', 1, -1) AS weight
      FROM local.public.daily__firn1_stream
      WHERE amount IS DISTINCT FROM 0
    )
    SELECT
      store_id,
      day,
      COALESCE(day, CAST('1970-01-01' AS DATE)) AS day_anchor,
      SUM(weight) AS row_count,
      SUM(IFF(amount IS NULL, 0, weight)) AS amount_count,
      COALESCE(SUM(weight * amount), 0) AS amount_sum
    FROM batch
    GROUP BY store_id, day
  ) AS delta
  ON state.store_id IS NOT DISTINCT FROM delta.store_id
    AND state.day IS NOT DISTINCT FROM delta.day
    AND state.day_anchor = delta.day_anchor
  WHEN MATCHED AND state.row_count + delta.row_count = 0 THEN DELETE
  WHEN MATCHED AND (
    delta.row_count <> 0
    OR delta.amount_count <> 0
    OR delta.amount_sum <> 0
  ) THEN UPDATE SET
    row_count = state.row_count + delta.row_count,
    amount_count = state.amount_count + delta.amount_count,
    amount_sum = state.amount_sum + delta.amount_sum
  WHEN NOT MATCHED AND delta.row_count > 0 THEN
    INSERT (store_id, day, day_anchor, row_count, amount_count, amount_sum)
    VALUES (
      delta.store_id,
      delta.day,
      delta.day_anchor,
      delta.row_count,
      delta.amount_count,
      delta.amount_sum
    );

EXECUTE TASK local.public.daily__firn1_task AWAIT;

ALTER TASK local.public.daily__firn1_task MODIFY WHEN SYSTEM$STREAM_HAS_DATA('local.public.daily__firn1_stream');

CREATE TASK local.public.daily__firn1_then_note
  WAREHOUSE = wh
  AUTOCOMMIT = TRUE
  USER_TASK_TIMEOUT_MS = 60000
  COMMENT = 'firn:{"layout":1,"role":"follow-up","of":"DAILY","generation":1,"settings":"6fd878bbdd5a"}'
  AFTER local.public.daily__firn1_task
AS
  SELECT 1;

ALTER TASK local.public.daily__firn1_then_note RESUME;

ALTER TASK local.public.daily__firn1_task RESUME;

CREATE VIEW local.public.daily
  CHANGE_TRACKING = TRUE
  COMMENT = 'Revenue by store and day. firn:{"layout":1,"role":"target","of":"DAILY","generation":1,"renderer":1,"revision":3}'
AS
  SELECT
    CAST(store_id AS NUMBER(38,0)) AS store_id,
    CAST(day AS DATE) AS day,
    CAST(IFF(amount_count = 0, NULL, amount_sum) AS NUMBER(24,2)) AS revenue,
    CAST(row_count AS NUMBER(18,0)) AS orders,
    CAST(IFF(amount_count = 0, NULL, amount_sum) / NULLIF(amount_count, 0) AS NUMBER(30,8)) AS mean
  FROM local.public.daily__firn1_state;

ALTER TABLE local.public.daily__firn1_state SET COMMENT = 'firn:{"layout":1,"role":"state","of":"DAILY","generation":1,"meaning":{"columns":"f554a481e7ee3e5c","filter":"1a7d1d181df9a92c","having":"224c9ed34e4ec9e4","keys":"e18135a0bb613eaa","sources":"c33299517c78844f"},"schema":"local.public","published":true,"revision":3}';

GRANT SELECT ON VIEW local.public.daily TO ROLE analyst;

ALTER VIEW local.public.daily SET COMMENT = 'Revenue by store and day. firn:{"layout":1,"role":"target","of":"DAILY","generation":1,"renderer":1,"revision":3,"readers":"9fbd0ced5171"}';

CREATE ALERT local.public.daily__firn1_alert
  SCHEDULE = '30 MINUTE'
  COMMENT = 'firn:{"layout":1,"role":"alert","of":"DAILY","generation":1,"renderer":1,"settings":"8d670a03a623"}'
IF (EXISTS (
  SELECT 1
  FROM (
    SELECT
      MAX(IFF(state IN ('SUCCEEDED', 'SKIPPED'), completed_time, NULL)) AS last_good,
      MAX(IFF(state IN ('FAILED', 'FAILED_AND_AUTO_SUSPENDED'), completed_time, NULL)) AS last_bad,
      COALESCE(COUNT_IF(state = 'SCHEDULED' AND scheduled_time >= CURRENT_TIMESTAMP()), 0) AS coming
    FROM (
      SELECT *
      FROM TABLE(local.information_schema.task_history(
        TASK_NAME => 'DAILY__FIRN1_TASK',
        SCHEDULED_TIME_RANGE_START => DATEADD('SECOND', -900, CURRENT_TIMESTAMP()),
        RESULT_LIMIT => 10000
      ))
      ORDER BY scheduled_time DESC
    ) AS history
    WHERE schema_name = 'PUBLIC'
  ) AS runs
  WHERE last_bad >= COALESCE(last_good, last_bad)
    OR (last_good IS NULL AND coming = 0)
))
THEN
  CALL SYSTEM$SEND_EMAIL(
    'mail',
    'data@example.com',
    'firn: local.public.daily is not refreshing',
    'The last refresh of local.public.daily failed, or none has run in time. It may be suspended. If its streams go stale, only a rebuild mends it.'
  );

ALTER ALERT local.public.daily__firn1_alert RESUME;

CREATE STREAM local.public.spread__firn1_stream
  ON TABLE local.public.orders
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"SPREAD","generation":1}';

CREATE TABLE local.public.spread__firn1_state (
  store_id NUMBER(38,0),
  store_id_anchor NUMBER(38,0),
  row_count NUMBER(18,0),
  amount_min NUMBER(12,2),
  amount_max NUMBER(12,2),
  amount_count_distinct NUMBER(18,0),
  weight_sum FLOAT,
  paid_count_if NUMBER(18,0),
  paid_count NUMBER(18,0),
  amount_median NUMBER(15,5),
  amount_max_by NUMBER(12,2),
  updated_at TIMESTAMP_LTZ
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"SPREAD","generation":1,"meaning":{"columns":"f1e8ee6af85a8355","filter":"f120b58686316db2","having":"ed6f06596574fa52","keys":"aac1fa556abc4598","sources":"c33299517c78844f","updated at":"b6e85cecf851"},"schema":"local.public"}'
AS
  SELECT
    ranked.store_id,
    COALESCE(ranked.store_id, 0) AS store_id_anchor,
    COUNT(*) AS row_count,
    MIN(ranked.amount) AS amount_min,
    MAX(ranked.amount) AS amount_max,
    COUNT(DISTINCT ranked.amount) AS amount_count_distinct,
    SUM(ranked.weight) AS weight_sum,
    COALESCE(COUNT_IF(ranked.paid), 0) AS paid_count_if,
    COUNT(ranked.paid) AS paid_count,
    MEDIAN(ranked.amount) AS amount_median,
    MAX(IFF(ranked.id = ranked.max_in_group, ranked.amount, NULL)) AS amount_max_by,
    CURRENT_TIMESTAMP() AS updated_at
  FROM (
    SELECT
      orders.store_id,
      orders.amount,
      orders.weight,
      orders.paid,
      orders.id,
      MAX(orders.id) OVER (PARTITION BY orders.store_id) AS max_in_group
    FROM local.public.spread__firn1_stream AS orders
  ) AS ranked
  GROUP BY ranked.store_id
  ORDER BY store_id_anchor;

CREATE TASK local.public.spread__firn1_task
  USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE = 'SMALL'
  SCHEDULE = 'USING CRON */5 * * * * UTC'
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"SPREAD","generation":1,"options":{"USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE":"SMALL"},"renderer":1}'
AS
  MERGE INTO local.public.spread__firn1_state AS state
  USING (
    WITH orders_changes AS (
      SELECT
        store_id,
        amount,
        weight,
        paid,
        id,
        SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) AS weight_2
      FROM local.public.spread__firn1_stream
      GROUP BY store_id, amount, weight, paid, id
      HAVING SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) <> 0
    ),
    batch AS (
      SELECT store_id, paid, weight_2
      FROM orders_changes
    ),
    totals AS (
      SELECT
        store_id,
        COALESCE(store_id, 0) AS store_id_anchor,
        SUM(weight_2) AS row_count,
        SUM(IFF(paid, weight_2, 0)) AS paid_count_if,
        SUM(IFF(paid IS NULL, 0, weight_2)) AS paid_count
      FROM batch
      GROUP BY store_id
    ),
    bounds AS (
      SELECT
        MIN(store_id) AS low,
        MAX(store_id) AS high,
        COUNT(*) > COUNT(store_id) AS has_null
      FROM totals
    ),
    nearby AS (
      SELECT orders.store_id, orders.amount, orders.weight, orders.paid, orders.id
      FROM local.public.orders AS orders
      JOIN bounds
        ON orders.store_id >= bounds.low
        AND orders.store_id <= bounds.high
      UNION ALL
      SELECT orders.store_id, orders.amount, orders.weight, orders.paid, orders.id
      FROM local.public.orders AS orders
      JOIN bounds
        ON orders.store_id IS NULL
        AND bounds.has_null
    ),
    rescanned AS (
      SELECT
        ranked.store_id,
        MIN(ranked.amount) AS amount_min,
        MAX(ranked.amount) AS amount_max,
        COUNT(DISTINCT ranked.amount) AS amount_count_distinct,
        SUM(ranked.weight) AS weight_sum,
        MEDIAN(ranked.amount) AS amount_median,
        MAX(IFF(ranked.id = ranked.max_in_group, ranked.amount, NULL)) AS amount_max_by
      FROM (
        SELECT
          orders.store_id,
          orders.amount,
          orders.weight,
          orders.id,
          MAX(orders.id) OVER (PARTITION BY orders.store_id) AS max_in_group
        FROM nearby AS orders
        JOIN totals ON orders.store_id IS NOT DISTINCT FROM totals.store_id
      ) AS ranked
      GROUP BY ranked.store_id
    )
    SELECT
      totals.store_id,
      totals.store_id_anchor,
      totals.row_count,
      totals.paid_count_if,
      totals.paid_count,
      rescanned.amount_min,
      rescanned.amount_max,
      rescanned.amount_count_distinct,
      rescanned.weight_sum,
      rescanned.amount_median,
      rescanned.amount_max_by
    FROM totals
    LEFT JOIN rescanned ON rescanned.store_id IS NOT DISTINCT FROM totals.store_id
  ) AS delta
  ON state.store_id IS NOT DISTINCT FROM delta.store_id
    AND state.store_id_anchor = delta.store_id_anchor
  WHEN MATCHED AND state.row_count + delta.row_count = 0 THEN DELETE
  WHEN MATCHED AND (
    delta.row_count <> 0
    OR delta.amount_min IS DISTINCT FROM state.amount_min
    OR delta.amount_max IS DISTINCT FROM state.amount_max
    OR delta.amount_count_distinct IS DISTINCT FROM state.amount_count_distinct
    OR delta.weight_sum IS DISTINCT FROM state.weight_sum
    OR delta.paid_count_if <> 0
    OR delta.paid_count <> 0
    OR delta.amount_median IS DISTINCT FROM state.amount_median
    OR delta.amount_max_by IS DISTINCT FROM state.amount_max_by
  ) THEN UPDATE SET
    row_count = state.row_count + delta.row_count,
    amount_min = delta.amount_min,
    amount_max = delta.amount_max,
    amount_count_distinct = delta.amount_count_distinct,
    weight_sum = delta.weight_sum,
    paid_count_if = state.paid_count_if + delta.paid_count_if,
    paid_count = state.paid_count + delta.paid_count,
    amount_median = delta.amount_median,
    amount_max_by = delta.amount_max_by,
    updated_at = CURRENT_TIMESTAMP()
  WHEN NOT MATCHED AND delta.row_count > 0 THEN
    INSERT (
      store_id,
      store_id_anchor,
      row_count,
      amount_min,
      amount_max,
      amount_count_distinct,
      weight_sum,
      paid_count_if,
      paid_count,
      amount_median,
      amount_max_by,
      updated_at
    )
    VALUES (
      delta.store_id,
      delta.store_id_anchor,
      delta.row_count,
      delta.amount_min,
      delta.amount_max,
      delta.amount_count_distinct,
      delta.weight_sum,
      delta.paid_count_if,
      delta.paid_count,
      delta.amount_median,
      delta.amount_max_by,
      CURRENT_TIMESTAMP()
    );

EXECUTE TASK local.public.spread__firn1_task AWAIT;

ALTER TASK local.public.spread__firn1_task MODIFY WHEN SYSTEM$STREAM_HAS_DATA('local.public.spread__firn1_stream');

ALTER TASK local.public.spread__firn1_task RESUME;

CREATE VIEW local.public.spread
  COMMENT = 'firn:{"layout":1,"role":"target","of":"SPREAD","generation":1,"renderer":1}'
AS
  SELECT
    CAST(store_id AS NUMBER(38,0)) AS store_id,
    CAST(amount_min AS NUMBER(12,2)) AS least_paid,
    CAST(amount_max AS NUMBER(12,2)) AS most_paid,
    CAST(amount_count_distinct AS NUMBER(18,0)) AS prices,
    CAST(weight_sum AS FLOAT) AS weight,
    CAST(paid_count_if AS NUMBER(18,0)) AS paid,
    CAST(paid_count_if = NULLIF(paid_count, 0) AS BOOLEAN) AS all_paid,
    CAST(amount_median AS NUMBER(15,5)) AS middle,
    CAST(amount_max_by AS NUMBER(12,2)) AS last_paid,
    updated_at
  FROM local.public.spread__firn1_state
  WHERE row_count > 1;

ALTER TABLE local.public.spread__firn1_state SET COMMENT = 'firn:{"layout":1,"role":"state","of":"SPREAD","generation":1,"meaning":{"columns":"f1e8ee6af85a8355","filter":"f120b58686316db2","having":"ed6f06596574fa52","keys":"aac1fa556abc4598","sources":"c33299517c78844f","updated at":"b6e85cecf851"},"schema":"local.public","published":true}';

CREATE STREAM local.public.regions__firn1_stream
  ON TABLE local.public.orders
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"REGIONS","generation":1}';

CREATE STREAM local.public.regions__firn1_stream2
  ON TABLE local.public.stores
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"REGIONS","generation":1}';

CREATE TABLE local.public.regions__firn1_state (
  region VARCHAR,
  region_anchor VARCHAR,
  row_count NUMBER(18,0),
  amount_count NUMBER(18,0),
  amount_sum NUMBER(24,2),
  amount_max NUMBER(12,2)
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"REGIONS","generation":1,"meaning":{"columns":"609c6a968e3a76ed","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"d848454580b4a27f","sources":"ee9f6a382d8b4b1c"},"schema":"local.public"}'
AS
  SELECT
    stores.region,
    COALESCE(stores.region, '') AS region_anchor,
    COUNT(*) AS row_count,
    COUNT(orders.amount) AS amount_count,
    COALESCE(SUM(orders.amount), 0) AS amount_sum,
    MAX(orders.amount) AS amount_max
  FROM local.public.regions__firn1_stream AS orders
  LEFT JOIN local.public.regions__firn1_stream2 AS stores ON stores.store_id = orders.store_id
  GROUP BY stores.region
  ORDER BY region_anchor;

CREATE TASK local.public.regions__firn1_task
  WAREHOUSE = wh
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"REGIONS","generation":1,"renderer":1}'
AS
  MERGE INTO local.public.regions__firn1_state AS state
  USING (
    WITH orders_changes AS (
      SELECT amount, store_id, SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) AS weight
      FROM local.public.regions__firn1_stream
      GROUP BY amount, store_id
      HAVING SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) <> 0
    ),
    stores_changes AS (
      SELECT region, store_id, SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) AS weight
      FROM local.public.regions__firn1_stream2
      GROUP BY region, store_id
      HAVING SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) <> 0
    ),
    stores_pairs AS (
      SELECT
        l.amount,
        l.store_id,
        stores.region,
        SUM(l.weight) AS copies,
        stores.weight
      FROM (
        SELECT orders.amount, orders.store_id, 1 AS weight
        FROM local.public.orders AS orders
        UNION ALL
        SELECT amount, store_id, -weight
        FROM orders_changes
      ) AS l
      JOIN stores_changes AS stores ON stores.store_id = l.store_id
      GROUP BY l.amount, l.store_id, stores.region, stores.store_id, stores.weight
      HAVING SUM(l.weight) <> 0
    ),
    stores_reached AS (
      SELECT amount, store_id, copies, SUM(weight) AS gained
      FROM stores_pairs
      GROUP BY amount, store_id, copies
      HAVING SUM(weight) <> 0
    ),
    with_stores AS (
      SELECT stores.region, l.amount, l.weight
      FROM orders_changes AS l
      LEFT JOIN local.public.stores AS stores ON stores.store_id = l.store_id
      UNION ALL
      SELECT region, amount, copies * weight AS weight
      FROM stores_pairs
      UNION ALL
      SELECT
        NULL AS region,
        l.amount,
        l.copies * (IFF(COUNT(stores.present) = 0, 1, 0) - IFF(COUNT(stores.present) = l.gained, 1, 0)) AS weight
      FROM stores_reached AS l
      LEFT JOIN (
        SELECT store_id, TRUE AS present
        FROM local.public.stores
      ) AS stores ON stores.store_id = l.store_id
      GROUP BY l.amount, l.store_id, l.copies, l.gained
    ),
    netted AS (
      SELECT region, amount, SUM(with_stores.weight) AS weight
      FROM with_stores
      GROUP BY region, amount
      HAVING SUM(with_stores.weight) <> 0
    ),
    batch AS (
      SELECT region, amount, weight
      FROM netted
    ),
    totals AS (
      SELECT
        region,
        COALESCE(region, '') AS region_anchor,
        SUM(weight) AS row_count,
        SUM(IFF(amount IS NULL, 0, weight)) AS amount_count,
        COALESCE(SUM(weight * amount), 0) AS amount_sum,
        MAX(IFF(weight > 0, amount, NULL)) AS amount_max,
        MAX(IFF(weight < 0, amount, NULL)) AS amount_max_gone
      FROM batch
      GROUP BY region
    ),
    candidates AS (
      SELECT
        totals.region,
        totals.region_anchor,
        totals.row_count,
        totals.amount_count,
        totals.amount_sum,
        GREATEST_IGNORE_NULLS(state.amount_max, totals.amount_max) AS amount_max,
        totals.amount_max_gone >= GREATEST_IGNORE_NULLS(state.amount_max, totals.amount_max) AS is_stale
      FROM totals
      LEFT JOIN local.public.regions__firn1_state AS state
        ON state.region IS NOT DISTINCT FROM totals.region
        AND state.region_anchor = totals.region_anchor
    ),
    stale AS (
      SELECT region
      FROM candidates
      WHERE is_stale
    ),
    rescanned AS (
      SELECT stores.region, MAX(orders.amount) AS amount_max
      FROM local.public.orders AS orders
      LEFT JOIN local.public.stores AS stores ON stores.store_id = orders.store_id
      JOIN stale ON stores.region IS NOT DISTINCT FROM stale.region
      GROUP BY stores.region
    )
    SELECT
      candidates.region,
      candidates.region_anchor,
      candidates.row_count,
      candidates.amount_count,
      candidates.amount_sum,
      IFF(candidates.is_stale, rescanned.amount_max, candidates.amount_max) AS amount_max
    FROM candidates
    LEFT JOIN rescanned ON rescanned.region IS NOT DISTINCT FROM candidates.region
  ) AS delta
  ON state.region IS NOT DISTINCT FROM delta.region
    AND state.region_anchor = delta.region_anchor
  WHEN MATCHED AND state.row_count + delta.row_count = 0 THEN DELETE
  WHEN MATCHED AND (
    delta.row_count <> 0
    OR delta.amount_count <> 0
    OR delta.amount_sum <> 0
    OR delta.amount_max IS DISTINCT FROM state.amount_max
  ) THEN UPDATE SET
    row_count = state.row_count + delta.row_count,
    amount_count = state.amount_count + delta.amount_count,
    amount_sum = state.amount_sum + delta.amount_sum,
    amount_max = delta.amount_max
  WHEN NOT MATCHED AND delta.row_count > 0 THEN
    INSERT (region, region_anchor, row_count, amount_count, amount_sum, amount_max)
    VALUES (
      delta.region,
      delta.region_anchor,
      delta.row_count,
      delta.amount_count,
      delta.amount_sum,
      delta.amount_max
    );

EXECUTE TASK local.public.regions__firn1_task AWAIT;

ALTER TASK local.public.regions__firn1_task MODIFY WHEN SYSTEM$STREAM_HAS_DATA('local.public.regions__firn1_stream')
  OR SYSTEM$STREAM_HAS_DATA('local.public.regions__firn1_stream2');

ALTER TASK local.public.regions__firn1_task RESUME;

CREATE VIEW local.public.regions
  COMMENT = 'firn:{"layout":1,"role":"target","of":"REGIONS","generation":1,"renderer":1}'
AS
  SELECT
    CAST(region AS VARCHAR) AS region,
    CAST(IFF(amount_count = 0, NULL, amount_sum) AS NUMBER(24,2)) AS revenue,
    CAST(amount_max AS NUMBER(12,2)) AS most_paid
  FROM local.public.regions__firn1_state;

ALTER TABLE local.public.regions__firn1_state SET COMMENT = 'firn:{"layout":1,"role":"state","of":"REGIONS","generation":1,"meaning":{"columns":"609c6a968e3a76ed","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"d848454580b4a27f","sources":"ee9f6a382d8b4b1c"},"schema":"local.public","published":true}';

CREATE STREAM local.public.latest__firn1_stream
  ON TABLE local.public.orders
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"LATEST","generation":1}';

CREATE TABLE local.public.latest__firn1_state (
  store_id NUMBER(38,0),
  store_id_anchor NUMBER(38,0),
  at_time TIMESTAMP_NTZ,
  id NUMBER(38,0),
  amount NUMBER(12,2)
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"LATEST","generation":1,"meaning":{"columns":"4f816364952034dc","filter":"f120b58686316db2","having":"964376af5678f94b","keys":"f120b58686316db2","sources":"c33299517c78844f"},"schema":"local.public"}'
AS
  SELECT store_id, COALESCE(store_id, 0) AS store_id_anchor, at_time, id, amount
  FROM local.public.latest__firn1_stream
  QUALIFY ROW_NUMBER() OVER (
    PARTITION BY store_id
    ORDER BY at_time DESC NULLS FIRST, id NULLS LAST, amount DESC NULLS LAST
  ) = 1
  ORDER BY store_id_anchor;

CREATE TASK local.public.latest__firn1_task
  WAREHOUSE = wh
  SCHEDULE = '5 MINUTES'
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"LATEST","generation":1,"renderer":1}'
AS
  MERGE INTO local.public.latest__firn1_state AS state
  USING (
    WITH orders_changes AS (
      SELECT
        store_id,
        id,
        amount,
        at_time,
        SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) AS weight
      FROM local.public.latest__firn1_stream
      GROUP BY store_id, id, amount, at_time
      HAVING SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) <> 0
    ),
    batch AS (
      SELECT store_id, at_time, id, amount, weight
      FROM orders_changes
    ),
    touched AS (
      SELECT DISTINCT store_id, COALESCE(store_id, 0) AS store_id_anchor
      FROM batch
    ),
    leaders AS (
      SELECT store_id, at_time, id, amount, weight
      FROM (
        SELECT store_id, at_time, id, amount, weight
        FROM batch
        UNION ALL
        SELECT state.store_id, state.at_time, state.id, state.amount, 1
        FROM touched
        JOIN local.public.latest__firn1_state AS state
          ON state.store_id IS NOT DISTINCT FROM touched.store_id
          AND state.store_id_anchor = touched.store_id_anchor
      ) AS contenders
      QUALIFY ROW_NUMBER() OVER (
        PARTITION BY store_id
        ORDER BY at_time DESC NULLS FIRST, id NULLS LAST, amount DESC NULLS LAST, weight
      ) = 1
    ),
    stale AS (
      SELECT store_id
      FROM leaders
      WHERE weight < 0
    ),
    bounds AS (
      SELECT
        MIN(store_id) AS low,
        MAX(store_id) AS high,
        COUNT(*) > COUNT(store_id) AS has_null
      FROM stale
    ),
    nearby AS (
      SELECT orders.store_id, orders.id, orders.amount, orders.at_time
      FROM local.public.orders AS orders
      JOIN bounds
        ON orders.store_id >= bounds.low
        AND orders.store_id <= bounds.high
      UNION ALL
      SELECT orders.store_id, orders.id, orders.amount, orders.at_time
      FROM local.public.orders AS orders
      JOIN bounds
        ON orders.store_id IS NULL
        AND bounds.has_null
    ),
    rescanned AS (
      SELECT orders.store_id, orders.at_time, orders.id, orders.amount, TRUE AS found
      FROM nearby AS orders
      JOIN stale ON orders.store_id IS NOT DISTINCT FROM stale.store_id
      QUALIFY ROW_NUMBER() OVER (
        PARTITION BY orders.store_id
        ORDER BY orders.at_time DESC NULLS FIRST, orders.id NULLS LAST, orders.amount DESC NULLS LAST
      ) = 1
    )
    SELECT
      leaders.store_id,
      COALESCE(leaders.store_id, 0) AS store_id_anchor,
      IFF(leaders.weight < 0, rescanned.at_time, leaders.at_time) AS at_time,
      IFF(leaders.weight < 0, rescanned.id, leaders.id) AS id,
      IFF(leaders.weight < 0, rescanned.amount, leaders.amount) AS amount,
      leaders.weight < 0 AND rescanned.found IS NULL AS gone
    FROM leaders
    LEFT JOIN rescanned ON rescanned.store_id IS NOT DISTINCT FROM leaders.store_id
  ) AS delta
  ON state.store_id IS NOT DISTINCT FROM delta.store_id
    AND state.store_id_anchor = delta.store_id_anchor
  WHEN MATCHED AND delta.gone THEN DELETE
  WHEN MATCHED AND (
    delta.at_time IS DISTINCT FROM state.at_time
    OR delta.id IS DISTINCT FROM state.id
    OR delta.amount IS DISTINCT FROM state.amount
  ) THEN UPDATE SET
    at_time = delta.at_time,
    id = delta.id,
    amount = delta.amount
  WHEN NOT MATCHED AND NOT delta.gone THEN
    INSERT (store_id, store_id_anchor, at_time, id, amount)
    VALUES (delta.store_id, delta.store_id_anchor, delta.at_time, delta.id, delta.amount);

EXECUTE TASK local.public.latest__firn1_task AWAIT;

ALTER TASK local.public.latest__firn1_task MODIFY WHEN SYSTEM$STREAM_HAS_DATA('local.public.latest__firn1_stream');

ALTER TASK local.public.latest__firn1_task RESUME;

CREATE VIEW local.public.latest
  COMMENT = 'firn:{"layout":1,"role":"target","of":"LATEST","generation":1,"renderer":1}'
AS
  SELECT
    CAST(store_id AS NUMBER(38,0)) AS store_id,
    CAST(id AS NUMBER(38,0)) AS id,
    CAST(amount AS NUMBER(12,2)) AS amount
  FROM local.public.latest__firn1_state;

ALTER TABLE local.public.latest__firn1_state SET COMMENT = 'firn:{"layout":1,"role":"state","of":"LATEST","generation":1,"meaning":{"columns":"4f816364952034dc","filter":"f120b58686316db2","having":"964376af5678f94b","keys":"f120b58686316db2","sources":"c33299517c78844f"},"schema":"local.public","published":true}';

CREATE STREAM local.public.prices__stage_pairs__firn1_stream
  ON TABLE local.public.orders
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"PRICES__STAGE_PAIRS","stage_of":"PRICES","generation":1}';

CREATE TABLE local.public.prices__stage_pairs__firn1_state (
  amount NUMBER(12,2),
  amount_anchor NUMBER(12,2),
  row_count NUMBER(18,0)
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"PRICES__STAGE_PAIRS","stage_of":"PRICES","generation":1,"meaning":{"columns":"2aca101a2f666a6b","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"080843da73a8d58e","sources":"c33299517c78844f"},"schema":"local.public"}'
AS
  SELECT amount, COALESCE(amount, 0) AS amount_anchor, COUNT(*) AS row_count
  FROM local.public.prices__stage_pairs__firn1_stream
  GROUP BY amount
  ORDER BY amount_anchor;

ALTER TABLE local.public.prices__stage_pairs__firn1_state SET CHANGE_TRACKING = TRUE;

CREATE TASK local.public.prices__stage_pairs__firn1_task
  WAREHOUSE = wh
  SCHEDULE = '5 MINUTES'
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"PRICES__STAGE_PAIRS","stage_of":"PRICES","generation":1,"renderer":1}'
AS
  MERGE INTO local.public.prices__stage_pairs__firn1_state AS state
  USING (
    WITH batch AS (
      SELECT amount, IFF(METADATA$ACTION = 'INSERT', 1, -1) AS weight
      FROM local.public.prices__stage_pairs__firn1_stream
    )
    SELECT amount, COALESCE(amount, 0) AS amount_anchor, SUM(weight) AS row_count
    FROM batch
    GROUP BY amount
  ) AS delta
  ON state.amount IS NOT DISTINCT FROM delta.amount
    AND state.amount_anchor = delta.amount_anchor
  WHEN MATCHED AND state.row_count + delta.row_count = 0 THEN DELETE
  WHEN MATCHED AND delta.row_count <> 0 THEN UPDATE SET
    row_count = state.row_count + delta.row_count
  WHEN NOT MATCHED AND delta.row_count > 0 THEN
    INSERT (amount, amount_anchor, row_count)
    VALUES (delta.amount, delta.amount_anchor, delta.row_count);

EXECUTE TASK local.public.prices__stage_pairs__firn1_task AWAIT;

ALTER TASK local.public.prices__stage_pairs__firn1_task MODIFY WHEN SYSTEM$STREAM_HAS_DATA('local.public.prices__stage_pairs__firn1_stream');

ALTER TASK local.public.prices__stage_pairs__firn1_task RESUME;

CREATE VIEW local.public.prices__stage_pairs
  CHANGE_TRACKING = TRUE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"PRICES__STAGE_PAIRS","stage_of":"PRICES","generation":1,"renderer":1}'
AS
  SELECT CAST(amount AS NUMBER(12,2)) AS amount
  FROM local.public.prices__stage_pairs__firn1_state;

ALTER TABLE local.public.prices__stage_pairs__firn1_state SET COMMENT = 'firn:{"layout":1,"role":"state","of":"PRICES__STAGE_PAIRS","stage_of":"PRICES","generation":1,"meaning":{"columns":"2aca101a2f666a6b","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"080843da73a8d58e","sources":"c33299517c78844f"},"schema":"local.public","published":true}';

CREATE STREAM local.public.prices__firn1_stream
  ON VIEW local.public.prices__stage_pairs
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"PRICES","generation":1}';

CREATE TABLE local.public.prices__firn1_state (
  row_count NUMBER(18,0),
  amount_count NUMBER(18,0)
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"PRICES","generation":1,"meaning":{"columns":"582b3690d006cdf1","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"f120b58686316db2","sources":"6749195bd3d904bd"},"schema":"local.public"}'
AS
  SELECT COUNT(*) AS row_count, COUNT(amount) AS amount_count
  FROM local.public.prices__firn1_stream;

CREATE TASK local.public.prices__firn1_task
  WAREHOUSE = wh
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"PRICES","generation":1,"renderer":1}'
AS
  MERGE INTO local.public.prices__firn1_state AS state
  USING (
    WITH batch AS (
      SELECT amount, IFF(METADATA$ACTION = 'INSERT', 1, -1) AS weight
      FROM local.public.prices__firn1_stream
    )
    SELECT
      SUM(weight) AS row_count,
      SUM(IFF(amount IS NULL, 0, weight)) AS amount_count
    FROM batch
    HAVING COUNT(*) > 0
  ) AS delta
  ON TRUE
  WHEN MATCHED AND (
    delta.row_count <> 0
    OR delta.amount_count <> 0
  ) THEN UPDATE SET
    row_count = state.row_count + delta.row_count,
    amount_count = state.amount_count + delta.amount_count;

EXECUTE TASK local.public.prices__firn1_task AWAIT;

ALTER TASK local.public.prices__firn1_task MODIFY WHEN SYSTEM$STREAM_HAS_DATA('local.public.prices__firn1_stream');

ALTER TASK local.public.prices__firn1_task RESUME;

CREATE VIEW local.public.prices
  COMMENT = 'firn:{"layout":1,"role":"target","of":"PRICES","generation":1,"renderer":1}'
AS
  SELECT CAST(amount_count AS NUMBER(18,0)) AS prices
  FROM local.public.prices__firn1_state;

ALTER TABLE local.public.prices__firn1_state SET COMMENT = 'firn:{"layout":1,"role":"state","of":"PRICES","generation":1,"meaning":{"columns":"582b3690d006cdf1","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"f120b58686316db2","sources":"6749195bd3d904bd"},"schema":"local.public","published":true}';

CREATE STREAM local.public.pages__firn1_stream
  ON TABLE local.public.clicks
  APPEND_ONLY = TRUE
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"PAGES","generation":1}';

CREATE TABLE local.public.pages__firn1_state (
  page VARCHAR,
  page_anchor VARCHAR,
  row_count NUMBER(18,0),
  seconds_max NUMBER(6,0)
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"PAGES","generation":1,"meaning":{"columns":"15fb9182aba91daf","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"718da85a659a62ae","sources":"04cf4d0c4f8cd637"},"schema":"local.public"}'
AS
  SELECT
    page,
    COALESCE(page, '') AS page_anchor,
    COUNT(*) AS row_count,
    MAX(seconds) AS seconds_max
  FROM local.public.pages__firn1_stream
  GROUP BY page
  ORDER BY page_anchor;

CREATE TASK local.public.pages__firn1_task
  WAREHOUSE = wh
  SCHEDULE = '5 MINUTES'
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"PAGES","generation":1,"renderer":1}'
AS
  MERGE INTO local.public.pages__firn1_state AS state
  USING (
    WITH batch AS (
      SELECT page, seconds
      FROM local.public.pages__firn1_stream
    )
    SELECT
      page,
      COALESCE(page, '') AS page_anchor,
      COUNT(*) AS row_count,
      MAX(seconds) AS seconds_max
    FROM batch
    GROUP BY page
  ) AS delta
  ON state.page IS NOT DISTINCT FROM delta.page
    AND state.page_anchor = delta.page_anchor
  WHEN MATCHED AND (
    delta.row_count <> 0
    OR GREATEST_IGNORE_NULLS(state.seconds_max, delta.seconds_max) IS DISTINCT FROM state.seconds_max
  ) THEN UPDATE SET
    row_count = state.row_count + delta.row_count,
    seconds_max = GREATEST_IGNORE_NULLS(state.seconds_max, delta.seconds_max)
  WHEN NOT MATCHED THEN
    INSERT (page, page_anchor, row_count, seconds_max)
    VALUES (delta.page, delta.page_anchor, delta.row_count, delta.seconds_max);

EXECUTE TASK local.public.pages__firn1_task AWAIT;

ALTER TASK local.public.pages__firn1_task MODIFY WHEN SYSTEM$STREAM_HAS_DATA('local.public.pages__firn1_stream');

ALTER TASK local.public.pages__firn1_task RESUME;

CREATE VIEW local.public.pages
  COMMENT = 'firn:{"layout":1,"role":"target","of":"PAGES","generation":1,"renderer":1}'
AS
  SELECT
    CAST(page AS VARCHAR) AS page,
    CAST(row_count AS NUMBER(18,0)) AS clicks,
    CAST(seconds_max AS NUMBER(6,0)) AS longest
  FROM local.public.pages__firn1_state;

ALTER TABLE local.public.pages__firn1_state SET COMMENT = 'firn:{"layout":1,"role":"state","of":"PAGES","generation":1,"meaning":{"columns":"15fb9182aba91daf","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"718da85a659a62ae","sources":"04cf4d0c4f8cd637"},"schema":"local.public","published":true}';

CREATE TRANSIENT DYNAMIC TABLE local.public.monthly
  TARGET_LAG = '5 minutes'
  WAREHOUSE = wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  CLUSTER BY (month)
  COMMENT = 'Revenue by month. firn:{"layout":1,"role":"target","of":"MONTHLY","generation":1,"meaning":{"columns":"8227bcc02994a773","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"11e5eb7599a76f8c","refresh mode":"INCREMENTAL","sources":"5d43d6b2ce2cb15c","transient":"true"},"schema":"local.public","renderer":1,"settings":"1fd9d77703e6","revision":3}'
AS
  SELECT
    CAST(DATE_TRUNC('MONTH', daily.day) AS DATE) AS month,
    CAST(SUM(daily.revenue) AS NUMBER(36,2)) AS revenue
  FROM local.public.daily AS daily
  GROUP BY DATE_TRUNC('MONTH', daily.day);

GRANT SELECT ON DYNAMIC TABLE local.public.monthly TO ROLE analyst;

ALTER DYNAMIC TABLE local.public.monthly SET COMMENT = 'Revenue by month. firn:{"layout":1,"role":"target","of":"MONTHLY","generation":1,"meaning":{"columns":"8227bcc02994a773","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"11e5eb7599a76f8c","refresh mode":"INCREMENTAL","sources":"5d43d6b2ce2cb15c","transient":"true"},"schema":"local.public","renderer":1,"settings":"1fd9d77703e6","revision":3,"readers":"9fbd0ced5171"}';

CREATE ALERT local.public.monthly__firn1_alert
  SCHEDULE = '30 MINUTE'
  COMMENT = 'firn:{"layout":1,"role":"alert","of":"MONTHLY","generation":1,"renderer":1,"settings":"8d670a03a623"}'
IF (EXISTS (
  SELECT 1
  FROM (
    SELECT
      MAX(IFF(state IN ('SUCCEEDED'), data_timestamp, NULL)) AS last_good,
      MAX(IFF(state IN ('FAILED', 'UPSTREAM_FAILED'), data_timestamp, NULL)) AS last_bad
    FROM (
      SELECT *
      FROM TABLE(local.information_schema.dynamic_table_refresh_history(
        NAME => 'LOCAL.PUBLIC.MONTHLY',
        DATA_TIMESTAMP_START => DATEADD('SECOND', -900, CURRENT_TIMESTAMP()),
        RESULT_LIMIT => 10000
      ))
      ORDER BY data_timestamp DESC
    ) AS history
    WHERE schema_name = 'PUBLIC'
  ) AS runs
  WHERE last_bad >= COALESCE(last_good, last_bad) OR (last_good IS NULL)
))
THEN
  CALL SYSTEM$SEND_EMAIL(
    'mail',
    'data@example.com',
    'firn: local.public.monthly is not refreshing',
    'The last refresh of local.public.monthly failed, or none has run in time. It may be suspended.'
  );

ALTER ALERT local.public.monthly__firn1_alert RESUME;

CREATE STREAM local.public.best_month__firn1_stream
  ON DYNAMIC TABLE local.public.monthly
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"BEST_MONTH","generation":1}';

CREATE TABLE local.public.best_month__firn1_state (
  row_count NUMBER(18,0),
  revenue_max NUMBER(36,2)
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"BEST_MONTH","generation":1,"meaning":{"columns":"9152e82584f3f62f","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"f120b58686316db2","sources":"6764836aeffc0585"},"schema":"local.public"}'
AS
  SELECT COUNT(*) AS row_count, MAX(monthly.revenue) AS revenue_max
  FROM (
    SELECT revenue
    FROM local.public.monthly
    UNION ALL
    SELECT revenue
    FROM local.public.best_month__firn1_stream
    WHERE 0 = 1
  ) AS monthly;

CREATE TASK local.public.best_month__firn1_task
  WAREHOUSE = wh
  SCHEDULE = '5 MINUTES'
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"BEST_MONTH","generation":1,"renderer":1}'
AS
  MERGE INTO local.public.best_month__firn1_state AS state
  USING (
    WITH monthly_changes AS (
      SELECT revenue, SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) AS weight
      FROM local.public.best_month__firn1_stream
      GROUP BY revenue
      HAVING SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) <> 0
    ),
    batch AS (
      SELECT revenue, weight
      FROM monthly_changes
    ),
    totals AS (
      SELECT
        SUM(weight) AS row_count,
        MAX(IFF(weight > 0, revenue, NULL)) AS revenue_max,
        MAX(IFF(weight < 0, revenue, NULL)) AS revenue_max_gone
      FROM batch
      HAVING COUNT(*) > 0
    ),
    candidates AS (
      SELECT
        totals.row_count,
        GREATEST_IGNORE_NULLS(state.revenue_max, totals.revenue_max) AS revenue_max,
        totals.revenue_max_gone >= GREATEST_IGNORE_NULLS(state.revenue_max, totals.revenue_max) AS is_stale
      FROM totals
      LEFT JOIN local.public.best_month__firn1_state AS state ON TRUE
    ),
    stale AS (
      SELECT TRUE AS present
      FROM candidates
      WHERE is_stale
    ),
    rescanned AS (
      SELECT MAX(monthly.revenue) AS revenue_max
      FROM local.public.monthly AS monthly
      CROSS JOIN stale
    )
    SELECT
      candidates.row_count,
      IFF(candidates.is_stale, rescanned.revenue_max, candidates.revenue_max) AS revenue_max
    FROM candidates
    LEFT JOIN rescanned ON TRUE
  ) AS delta
  ON TRUE
  WHEN MATCHED AND (
    delta.row_count <> 0
    OR delta.revenue_max IS DISTINCT FROM state.revenue_max
  ) THEN UPDATE SET
    row_count = state.row_count + delta.row_count,
    revenue_max = delta.revenue_max;

EXECUTE TASK local.public.best_month__firn1_task AWAIT;

ALTER TASK local.public.best_month__firn1_task MODIFY WHEN SYSTEM$STREAM_HAS_DATA('local.public.best_month__firn1_stream');

ALTER TASK local.public.best_month__firn1_task RESUME;

CREATE VIEW local.public.best_month
  COMMENT = 'firn:{"layout":1,"role":"target","of":"BEST_MONTH","generation":1,"renderer":1}'
AS
  SELECT CAST(revenue_max AS NUMBER(36,2)) AS revenue
  FROM local.public.best_month__firn1_state;

ALTER TABLE local.public.best_month__firn1_state SET COMMENT = 'firn:{"layout":1,"role":"state","of":"BEST_MONTH","generation":1,"meaning":{"columns":"9152e82584f3f62f","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"f120b58686316db2","sources":"6764836aeffc0585"},"schema":"local.public","published":true}';

CREATE DYNAMIC TABLE local.public.sizes__stage_counted
  TARGET_LAG = '5 minutes'
  WAREHOUSE = wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"SIZES__STAGE_COUNTED","stage_of":"SIZES","generation":1,"meaning":{"columns":"30ea5943cb99f46f","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"aac1fa556abc4598","refresh mode":"INCREMENTAL","sources":"c33299517c78844f"},"schema":"local.public","renderer":1}'
AS
  SELECT
    CAST(store_id AS NUMBER(38,0)) AS store_id,
    CAST(COUNT(*) AS NUMBER(18,0)) AS n
  FROM local.public.orders
  GROUP BY store_id;

CREATE DYNAMIC TABLE local.public.sizes
  TARGET_LAG = '5 minutes'
  WAREHOUSE = wh
  REFRESH_MODE = INCREMENTAL
  INITIALIZE = ON_CREATE
  COMMENT = 'firn:{"layout":1,"role":"target","of":"SIZES","generation":1,"meaning":{"columns":"d4c0ec9b84912045","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"671be09c9df3b17b","refresh mode":"INCREMENTAL","sources":"62b3bcd3d482808b"},"schema":"local.public","renderer":1}'
AS
  SELECT CAST(n AS NUMBER(18,0)) AS n, CAST(COUNT(*) AS NUMBER(18,0)) AS stores
  FROM local.public.sizes__stage_counted
  GROUP BY n;

UPDATE local.public.firn__lease SET holder = NULL WHERE holder = '3DP5445MMOIHHCLDKSZEKBAKYB';

-- A rebuild, which leaves one pipeline in a later generation.

UPDATE local.public.firn__lease
SET holder = 'E2Q7QDKQZBRFZFLAEZAR32CYMH', expires_at = DATEADD('MINUTE', 10, CURRENT_TIMESTAMP()), generation = GREATEST(generation, 1) + 1
WHERE holder IS NULL OR expires_at <= CURRENT_TIMESTAMP();

CREATE STREAM local.public.regions__firn2_stream
  ON TABLE local.public.orders
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"REGIONS","generation":2}';

CREATE STREAM local.public.regions__firn2_stream2
  ON TABLE local.public.stores
  SHOW_INITIAL_ROWS = TRUE
  COMMENT = 'firn:{"layout":1,"role":"stream","of":"REGIONS","generation":2}';

CREATE TABLE local.public.regions__firn2_state (
  region VARCHAR,
  region_anchor VARCHAR,
  row_count NUMBER(18,0),
  amount_count NUMBER(18,0),
  amount_sum NUMBER(24,2),
  amount_max NUMBER(12,2)
)
  DEFAULT_DDL_COLLATION = ''
  COMMENT = 'firn:{"layout":1,"role":"state","of":"REGIONS","generation":2,"meaning":{"columns":"609c6a968e3a76ed","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"d848454580b4a27f","sources":"ee9f6a382d8b4b1c"},"schema":"local.public"}'
AS
  SELECT
    stores.region,
    COALESCE(stores.region, '') AS region_anchor,
    COUNT(*) AS row_count,
    COUNT(orders.amount) AS amount_count,
    COALESCE(SUM(orders.amount), 0) AS amount_sum,
    MAX(orders.amount) AS amount_max
  FROM local.public.regions__firn2_stream AS orders
  LEFT JOIN local.public.regions__firn2_stream2 AS stores ON stores.store_id = orders.store_id
  GROUP BY stores.region
  ORDER BY region_anchor;

CREATE TASK local.public.regions__firn2_task
  WAREHOUSE = wh
  AUTOCOMMIT = TRUE
  COMMENT = 'firn:{"layout":1,"role":"task","of":"REGIONS","generation":2,"renderer":1}'
AS
  MERGE INTO local.public.regions__firn2_state AS state
  USING (
    WITH orders_changes AS (
      SELECT amount, store_id, SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) AS weight
      FROM local.public.regions__firn2_stream
      GROUP BY amount, store_id
      HAVING SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) <> 0
    ),
    stores_changes AS (
      SELECT region, store_id, SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) AS weight
      FROM local.public.regions__firn2_stream2
      GROUP BY region, store_id
      HAVING SUM(IFF(METADATA$ACTION = 'INSERT', 1, -1)) <> 0
    ),
    stores_pairs AS (
      SELECT
        l.amount,
        l.store_id,
        stores.region,
        SUM(l.weight) AS copies,
        stores.weight
      FROM (
        SELECT orders.amount, orders.store_id, 1 AS weight
        FROM local.public.orders AS orders
        UNION ALL
        SELECT amount, store_id, -weight
        FROM orders_changes
      ) AS l
      JOIN stores_changes AS stores ON stores.store_id = l.store_id
      GROUP BY l.amount, l.store_id, stores.region, stores.store_id, stores.weight
      HAVING SUM(l.weight) <> 0
    ),
    stores_reached AS (
      SELECT amount, store_id, copies, SUM(weight) AS gained
      FROM stores_pairs
      GROUP BY amount, store_id, copies
      HAVING SUM(weight) <> 0
    ),
    with_stores AS (
      SELECT stores.region, l.amount, l.weight
      FROM orders_changes AS l
      LEFT JOIN local.public.stores AS stores ON stores.store_id = l.store_id
      UNION ALL
      SELECT region, amount, copies * weight AS weight
      FROM stores_pairs
      UNION ALL
      SELECT
        NULL AS region,
        l.amount,
        l.copies * (IFF(COUNT(stores.present) = 0, 1, 0) - IFF(COUNT(stores.present) = l.gained, 1, 0)) AS weight
      FROM stores_reached AS l
      LEFT JOIN (
        SELECT store_id, TRUE AS present
        FROM local.public.stores
      ) AS stores ON stores.store_id = l.store_id
      GROUP BY l.amount, l.store_id, l.copies, l.gained
    ),
    netted AS (
      SELECT region, amount, SUM(with_stores.weight) AS weight
      FROM with_stores
      GROUP BY region, amount
      HAVING SUM(with_stores.weight) <> 0
    ),
    batch AS (
      SELECT region, amount, weight
      FROM netted
    ),
    totals AS (
      SELECT
        region,
        COALESCE(region, '') AS region_anchor,
        SUM(weight) AS row_count,
        SUM(IFF(amount IS NULL, 0, weight)) AS amount_count,
        COALESCE(SUM(weight * amount), 0) AS amount_sum,
        MAX(IFF(weight > 0, amount, NULL)) AS amount_max,
        MAX(IFF(weight < 0, amount, NULL)) AS amount_max_gone
      FROM batch
      GROUP BY region
    ),
    candidates AS (
      SELECT
        totals.region,
        totals.region_anchor,
        totals.row_count,
        totals.amount_count,
        totals.amount_sum,
        GREATEST_IGNORE_NULLS(state.amount_max, totals.amount_max) AS amount_max,
        totals.amount_max_gone >= GREATEST_IGNORE_NULLS(state.amount_max, totals.amount_max) AS is_stale
      FROM totals
      LEFT JOIN local.public.regions__firn2_state AS state
        ON state.region IS NOT DISTINCT FROM totals.region
        AND state.region_anchor = totals.region_anchor
    ),
    stale AS (
      SELECT region
      FROM candidates
      WHERE is_stale
    ),
    rescanned AS (
      SELECT stores.region, MAX(orders.amount) AS amount_max
      FROM local.public.orders AS orders
      LEFT JOIN local.public.stores AS stores ON stores.store_id = orders.store_id
      JOIN stale ON stores.region IS NOT DISTINCT FROM stale.region
      GROUP BY stores.region
    )
    SELECT
      candidates.region,
      candidates.region_anchor,
      candidates.row_count,
      candidates.amount_count,
      candidates.amount_sum,
      IFF(candidates.is_stale, rescanned.amount_max, candidates.amount_max) AS amount_max
    FROM candidates
    LEFT JOIN rescanned ON rescanned.region IS NOT DISTINCT FROM candidates.region
  ) AS delta
  ON state.region IS NOT DISTINCT FROM delta.region
    AND state.region_anchor = delta.region_anchor
  WHEN MATCHED AND state.row_count + delta.row_count = 0 THEN DELETE
  WHEN MATCHED AND (
    delta.row_count <> 0
    OR delta.amount_count <> 0
    OR delta.amount_sum <> 0
    OR delta.amount_max IS DISTINCT FROM state.amount_max
  ) THEN UPDATE SET
    row_count = state.row_count + delta.row_count,
    amount_count = state.amount_count + delta.amount_count,
    amount_sum = state.amount_sum + delta.amount_sum,
    amount_max = delta.amount_max
  WHEN NOT MATCHED AND delta.row_count > 0 THEN
    INSERT (region, region_anchor, row_count, amount_count, amount_sum, amount_max)
    VALUES (
      delta.region,
      delta.region_anchor,
      delta.row_count,
      delta.amount_count,
      delta.amount_sum,
      delta.amount_max
    );

EXECUTE TASK local.public.regions__firn2_task AWAIT;

ALTER TASK local.public.regions__firn2_task MODIFY WHEN SYSTEM$STREAM_HAS_DATA('local.public.regions__firn2_stream')
  OR SYSTEM$STREAM_HAS_DATA('local.public.regions__firn2_stream2');

ALTER TASK local.public.regions__firn2_task RESUME;

CREATE OR REPLACE VIEW local.public.regions
  COPY GRANTS
  COMMENT = 'firn:{"layout":1,"role":"target","of":"REGIONS","generation":2,"renderer":1}'
AS
  SELECT
    CAST(region AS VARCHAR) AS region,
    CAST(IFF(amount_count = 0, NULL, amount_sum) AS NUMBER(24,2)) AS revenue,
    CAST(amount_max AS NUMBER(12,2)) AS most_paid
  FROM local.public.regions__firn2_state;

ALTER TABLE local.public.regions__firn2_state SET COMMENT = 'firn:{"layout":1,"role":"state","of":"REGIONS","generation":2,"meaning":{"columns":"609c6a968e3a76ed","filter":"f120b58686316db2","having":"224c9ed34e4ec9e4","keys":"d848454580b4a27f","sources":"ee9f6a382d8b4b1c"},"schema":"local.public","published":true}';

DROP TASK IF EXISTS local.public.regions__firn1_task;

DROP TABLE IF EXISTS local.public.regions__firn1_state;

DROP STREAM IF EXISTS local.public.regions__firn1_stream;

DROP STREAM IF EXISTS local.public.regions__firn1_stream2;

UPDATE local.public.firn__lease SET holder = NULL WHERE holder = 'E2Q7QDKQZBRFZFLAEZAR32CYMH';

-- A pause.

UPDATE local.public.firn__lease
SET holder = 'J57CFBO2WJG34QF6SMFACXQ3UN', expires_at = DATEADD('MINUTE', 10, CURRENT_TIMESTAMP()), generation = GREATEST(generation, 1) + 1
WHERE holder IS NULL OR expires_at <= CURRENT_TIMESTAMP();

ALTER TASK local.public.latest__firn1_task SUSPEND;

ALTER TASK local.public.latest__firn1_task SET COMMENT = 'firn:{"layout":1,"role":"task","of":"LATEST","generation":1,"renderer":1,"paused":true}';

UPDATE local.public.firn__lease SET holder = NULL WHERE holder = 'J57CFBO2WJG34QF6SMFACXQ3UN';

-- A purge, and changes that are left pending.
DELETE FROM clicks;
INSERT INTO clicks VALUES ('cart', 4);
INSERT INTO orders VALUES (7, 1, '2026-01-07 09:00', 1, 1, TRUE);
