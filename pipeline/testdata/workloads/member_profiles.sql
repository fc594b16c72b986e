-- One row for each entity, through a LEFT JOIN.
CREATE TABLE members (
  member_id NUMBER(38,0) NOT NULL,
  branch VARCHAR
);

CREATE TABLE loans (
  loan_id NUMBER(38,0) NOT NULL,
  member_id NUMBER(38,0),
  lent_on DATE,
  fine NUMBER(8,2)
);

SELECT m.member_id, m.branch,
       COUNT(l.loan_id) AS loan_count, COALESCE(SUM(l.fine), 0) AS fines,
       MIN(l.lent_on) AS first_loan, MAX(l.lent_on) AS latest_loan
FROM members m
LEFT JOIN loans l ON l.member_id = m.member_id
GROUP BY 1, 2;
