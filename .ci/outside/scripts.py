"""Reads firn's golden SQL with sqlglot's tokenizer, and no code of firn's."""

import sys
from dataclasses import dataclass
from pathlib import Path

import sqlglot
from sqlglot.dialects.snowflake import Snowflake
from sqlglot.tokens import TokenType

ROOT = Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "pipeline" / "testdata"

MODIFIERS = {"OR", "REPLACE", "TRANSIENT", "DYNAMIC"}


class Tokenizer(Snowflake.Tokenizer):
    # By default, all that follows EXECUTE or CALL becomes one token.
    COMMANDS = set()


@dataclass(frozen=True)
class Statement:
    origin: str
    text: str

    @property
    def kind(self):
        """The verb and the kind of object, such as CREATE TASK."""
        words = [token.text.upper() for token in Tokenizer().tokenize(self.text)]
        return " ".join([word for word in words if word not in MODIFIERS][:2])

    def cut(self, keyword):
        """Returns the text before and after the first keyword outside parentheses."""
        depth = 0
        for token in Tokenizer().tokenize(self.text):
            depth += {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(token.token_type, 0)
            if depth == 0 and self.text[token.start : token.end + 1] == keyword:
                return self.text[: token.start], self.text[token.end + 1 :]
        return self.text, ""


def split(origin, script):
    statements, start = [], None
    for token in Tokenizer().tokenize(script + "\n;"):
        if token.token_type != TokenType.SEMICOLON:
            start = token.start if start is None else start
        elif start is not None:
            statements.append(Statement(origin, script[start : token.start].rstrip()))
            start = None
    return statements


def read(path):
    return split(path.name, path.read_text())


def goldens():
    """Returns the statements of every golden script."""
    statements = [s for path in sorted((TESTDATA / "golden").glob("*.sql")) for s in read(path)]
    if not statements:
        sys.exit(f"there are no golden scripts under {TESTDATA}")
    return statements


def parse(text):
    """Returns sqlglot's tree, and refuses one that holds unparsed text."""
    tree = sqlglot.parse_one(text, read="snowflake")
    if tree.find(sqlglot.exp.Command):
        raise sqlglot.ParseError("sqlglot fell back to an opaque Command")
    return tree


def finish(passed, failures):
    for failure in failures:
        print("FAIL", failure)
    print(f"{passed} passed, {len(failures)} failed")
    sys.exit(1 if failures or not passed else 0)
