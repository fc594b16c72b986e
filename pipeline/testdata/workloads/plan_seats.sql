-- The latest row of each key, then an aggregate.
CREATE TABLE licence_log (
  licence_id VARCHAR NOT NULL,
  log_seq NUMBER(38,0) NOT NULL,
  op VARCHAR(1) NOT NULL,
  plan_code VARCHAR,
  seats NUMBER(9,0)
);

WITH newest AS (
  SELECT licence_id, op, plan_code, seats
  FROM licence_log
  QUALIFY ROW_NUMBER() OVER (PARTITION BY licence_id ORDER BY log_seq DESC) = 1
)
SELECT plan_code, COUNT(*) AS licences, SUM(seats) AS live_seats
FROM newest
WHERE op <> 'D'
GROUP BY plan_code;
