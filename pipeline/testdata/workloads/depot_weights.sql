-- An average and extremes.
CREATE TABLE parcel_scans (
  scan_id NUMBER(38,0) NOT NULL,
  depot_code VARCHAR(8),
  scanned_at TIMESTAMP_NTZ NOT NULL,
  weight_kg NUMBER(9,3)
);

SELECT depot_code, TO_DATE(scanned_at) AS scan_day,
       COUNT(weight_kg) AS weighed, AVG(weight_kg) AS mean_kg,
       MIN(weight_kg) AS lightest_kg, MAX(weight_kg) AS heaviest_kg,
       MAX(scanned_at) AS last_scan_at
FROM parcel_scans
GROUP BY 1, 2;
