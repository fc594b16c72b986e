-- Paths into JSON, ten-minute slices and FLOAT statistics.
CREATE TABLE probe_messages (
  body VARIANT,
  received_at TIMESTAMP_NTZ NOT NULL
);

SELECT body:site.house::VARCHAR AS house,
       TIME_SLICE(body:taken::TIMESTAMP_NTZ, 10, 'MINUTE') AS slot,
       COUNT(*) AS readings,
       AVG(body:humidity::FLOAT) AS mean_humidity,
       STDDEV(body:humidity::FLOAT) AS humidity_spread
FROM probe_messages
WHERE body:state::VARCHAR = 'good'
GROUP BY 1, 2;
