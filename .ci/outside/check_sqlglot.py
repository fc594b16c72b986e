"""Has sqlglot parse every golden query, view, table and MERGE, task bodies included."""

import logging
from collections import Counter

import sqlglot

import scripts

# sqlglot has no grammar for these. check_sqlfluff.py takes them.
LEFT_TO_SQLFLUFF = {"CREATE STREAM", "ALTER TASK", "EXECUTE TASK"}

CONTROLS = [
    "CREATE VIEW v AS SELECT SUM(a FROM t",
    "CREATE TABLE t (a INT) NO SUCH OPTION AS SELECT 1",  # only falls back to a Command
    "CREATE TASK t AS MERGE INTO a USING b ON a.k = b.k WHEN MATCHED THEN UPDATE SET v = (1",
    "CREATE TASK t WHEN SYSTEM$STREAM_HAS_DATA('s') OR AS SELECT 1",
]


def parts(statement):
    """Returns the texts in a statement that sqlglot is to parse."""
    if statement.kind in LEFT_TO_SQLFLUFF:
        return []
    if statement.kind != "CREATE TASK":
        return [statement.text]
    head, body = statement.cut("AS")
    _, condition = scripts.Statement(statement.origin, head).cut("WHEN")
    return [body, condition] if condition else [body]


def fault(statement):
    try:
        for text in parts(statement):
            scripts.parse(text)
    except sqlglot.errors.SqlglotError as error:
        return f"{statement.origin}: {statement.kind}: {error}"
    return None


def main():
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    statements = [s for s in scripts.goldens() if parts(s)]
    for kind, count in sorted(Counter(s.kind for s in statements).items()):
        print(f"sqlglot {sqlglot.__version__}: {count} of {kind}")
    failures = [f for f in map(fault, statements) if f]
    failures += [f"the control was accepted: {c}" for c in CONTROLS if not fault(scripts.Statement("control", c))]
    scripts.finish(len(statements) + len(CONTROLS) - len(failures), failures)


if __name__ == "__main__":
    main()
