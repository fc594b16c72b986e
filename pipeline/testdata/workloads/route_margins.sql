-- Two facts at one grain, then a window.
CREATE TABLE ferry_fares (
  route_code VARCHAR NOT NULL,
  sailed_on DATE NOT NULL,
  fare NUMBER(10,2)
);

CREATE TABLE ferry_fuel (
  route_code VARCHAR NOT NULL,
  sailed_on DATE NOT NULL,
  fuel_cost NUMBER(10,2)
);

WITH takings AS (
  SELECT route_code, sailed_on, SUM(fare) AS taken FROM ferry_fares GROUP BY 1, 2
), outlay AS (
  SELECT route_code, sailed_on, SUM(fuel_cost) AS spent FROM ferry_fuel GROUP BY 1, 2
)
SELECT t.route_code, t.sailed_on,
       t.taken - COALESCE(o.spent, 0) AS margin,
       AVG(t.taken - COALESCE(o.spent, 0)) OVER (
         PARTITION BY t.route_code ORDER BY t.sailed_on
         ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) AS margin_trend
FROM takings t
LEFT JOIN outlay o ON o.route_code = t.route_code AND o.sailed_on = t.sailed_on;
