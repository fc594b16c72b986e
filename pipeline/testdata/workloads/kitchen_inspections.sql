-- Aggregates that need the whole group, and a threshold.
CREATE TABLE kitchen_visits (
  visit_id NUMBER(38,0) NOT NULL,
  kitchen_id NUMBER(38,0) NOT NULL,
  visited_at TIMESTAMP_NTZ NOT NULL,
  score NUMBER(5,1),
  finding VARCHAR
);

SELECT kitchen_id, MEDIAN(score) AS typical_score,
       MAX_BY(score, visited_at) AS newest_score,
       LISTAGG(DISTINCT finding, '|') WITHIN GROUP (ORDER BY finding) AS findings
FROM kitchen_visits
GROUP BY kitchen_id
HAVING COUNT(*) >= 3;
