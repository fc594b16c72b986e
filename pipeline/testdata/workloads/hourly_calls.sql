-- Conditional measures, a rate and a label.
CREATE TABLE support_calls (
  call_id VARCHAR NOT NULL,
  queue_name VARCHAR,
  rang_at TIMESTAMP_NTZ NOT NULL,
  outcome VARCHAR,
  talk_seconds NUMBER(9,0)
);

SELECT queue_name, DATE_TRUNC('HOUR', rang_at) AS rang_hour,
       COUNT(*) AS calls,
       COUNT_IF(outcome IN ('hung_up', 'timed_out')) AS lost,
       SUM(CASE WHEN outcome = 'answered' THEN talk_seconds ELSE 0 END) AS talk_total,
       ROUND(100 * SUM(IFF(outcome = 'answered', 1, 0)) / NULLIF(COUNT(outcome), 0), 1) AS answered_pct,
       CASE WHEN COUNT(*) >= 200 THEN 'busy' ELSE 'calm' END AS load_band
FROM support_calls
GROUP BY 1, 2;
