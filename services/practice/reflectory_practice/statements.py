"""An assignment's statements: built in, typed or uploaded."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from reflectory_practice.tables import Statement
from reflectory_shared.errors import InvalidRequestError, SetupError
from reflectory_shared.table import Row, read_table
from reflectory_shared.words import visible

MAX_STATEMENTS = 200
MAX_CHARACTERS = 2000
PAGE = 5
COLUMNS = ("statement", "simple", "complex")

_BULLET = re.compile(r"^\s*(\d+[.)]|[•*-])\s+")


@cache
def built_in() -> list[Row]:
    return list(read_table(Path(__file__).with_name("statements.csv"), (*COLUMNS, "topic")))


def typed(text: str) -> list[Statement]:
    """A line each: the statement, then any model answers, with bars or tabs between them."""
    return _statements(
        Row(
            f"Line {number}",
            dict(
                zip(COLUMNS, _BULLET.sub("", line).replace("\t", "|").split("|", 2), strict=False)
            ),
        )
        for number, line in enumerate(text.splitlines(), start=1)
        if line.strip()
    )


def uploaded(name: str, content: bytes) -> list[Statement]:
    with TemporaryDirectory() as folder:
        suffix = Path(name).suffix
        path = Path(folder, f"upload{suffix if suffix[1:6].isalnum() and len(suffix) < 9 else ''}")
        path.write_bytes(content)
        try:
            return _statements(read_table(path, COLUMNS[:1], COLUMNS[1:]))
        except (SetupError, InvalidRequestError) as error:
            raise InvalidRequestError(error.detail.replace(str(path), "The file")) from None


def pages_of(statements: list[Statement]) -> list[list[Statement]]:
    return [statements[start : start + PAGE] for start in range(0, len(statements), PAGE)]


def _statements(rows: Iterable[Row]) -> list[Statement]:
    statements = []
    for row in islice(rows, MAX_STATEMENTS + 1):
        text, simple, deep = texts = [visible(row[column]).strip() for column in COLUMNS]
        if not text or max(map(len, texts)) > MAX_CHARACTERS:
            detail = f"it needs a statement, and each text may have {MAX_CHARACTERS:,} characters"
            raise InvalidRequestError(f"{row.place}: {detail}.")
        statements.append(Statement(text=text, simple=simple or None, complex=deep or None))
    if not 1 <= len(statements) <= MAX_STATEMENTS:
        raise InvalidRequestError(f"An assignment has 1 to {MAX_STATEMENTS} statements.")
    return statements
