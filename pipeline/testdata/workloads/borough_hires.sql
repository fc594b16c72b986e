-- A fact table joined to a dimension.
CREATE TABLE bike_hires (
  hire_id NUMBER(38,0) NOT NULL,
  dock_id NUMBER(38,0),
  began_at TIMESTAMP_NTZ NOT NULL,
  minutes NUMBER(6,0),
  rate NUMBER(6,2)
);

CREATE TABLE docks (
  dock_id NUMBER(38,0) NOT NULL,
  borough VARCHAR
);

SELECT d.borough, DATE_TRUNC('WEEK', h.began_at) AS hire_week,
       COUNT(*) AS hires, SUM(h.minutes * h.rate) AS income, MAX(h.began_at) AS last_hire_at
FROM bike_hires h
JOIN docks d ON d.dock_id = h.dock_id
GROUP BY 1, 2;
