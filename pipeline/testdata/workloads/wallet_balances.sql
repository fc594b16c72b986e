-- A running total for each key, over rows that are corrected and deleted.
CREATE TABLE wallet_postings (
  posting_id NUMBER(38,0) NOT NULL,
  wallet_id NUMBER(38,0),
  points NUMBER(18,2)
);

SELECT wallet_id, COUNT(*) AS postings, SUM(points) AS balance
FROM wallet_postings
GROUP BY wallet_id;
