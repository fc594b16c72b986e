-- Distinct counts, and a ratio of two.
CREATE TABLE lesson_steps (
  step_id VARCHAR NOT NULL,
  course_code VARCHAR NOT NULL,
  learner_id NUMBER(38,0),
  step_kind VARCHAR,
  step_day DATE NOT NULL
);

SELECT course_code, step_day,
       COUNT(DISTINCT learner_id) AS learners,
       COUNT(DISTINCT IFF(step_kind = 'finish', learner_id, NULL)) AS finishers,
       ROUND(COUNT(DISTINCT IFF(step_kind = 'finish', learner_id, NULL))
             / NULLIF(COUNT(DISTINCT learner_id), 0), 3) AS finish_share
FROM lesson_steps
GROUP BY 1, 2;
