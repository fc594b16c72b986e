-- A time bucket, a key that changes, and a filter that rows move in and out of.
CREATE TABLE repair_tickets (
  ticket_id VARCHAR NOT NULL,
  opened_at TIMESTAMP_NTZ NOT NULL,
  stage VARCHAR,
  quote NUMBER(12,2),
  rebate NUMBER(12,2),
  is_drill BOOLEAN NOT NULL
);

SELECT DATE_TRUNC('MONTH', opened_at)::DATE AS opened_month, stage,
       COUNT(*) AS tickets,
       SUM(quote - COALESCE(rebate, 0)) AS net_quoted
FROM repair_tickets
WHERE NOT is_drill
GROUP BY 1, 2;
