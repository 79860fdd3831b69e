"""Pick columns by name: in any letter case, or by a usual synonym."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from reflectory_shared.errors import SetupError
from reflectory_shared.table.reading import open_table, text_of

SYNONYMS = {
    "question": ("prompt", "counselor question", "counsellor question", "questions"),
    "response": (
        *("answer", "statement", "text", "client", "client response", "client statement"),
        *("patient", "utterance", "responses", "reflectory response"),
    ),
    "reflection": (
        *("reply", "candidate", "counselor reflection", "counsellor reflection"),
        *(
            "counselor response",
            "counsellor response",
            "output",
            "reflections",
            "reflectory reflection",
        ),
    ),
    "label": ("acceptable", "verdict"),
    "statement": ("client statement", "client", "prompt", "response", "text", "statements"),
    "simple": ("simple reflection", "simple answer", "model answer", "model answer 1", "answer"),
    "complex": ("complex reflection", "complex answer", "model answer 2"),
    "speaker": ("role", "interlocutor", "who"),
    "text": ("utterance", "utterance text", "content", "message"),
}


@dataclass(frozen=True)
class Row:
    """The wanted cells of one row, and its place for error messages."""

    place: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """Yield each row that is not empty. Cells are trimmed and otherwise stay as typed."""
    table = open_table(
        path,
        lambda header: all(find(path, header, name) is not None for name in required),
        f"the columns {', '.join(required)}",
    )
    places = {name: find(path, table.header, name) for name in (*required, *optional)}
    columns = {name: at for name, at in places.items() if at is not None}
    for record in table.records():
        place = f"{path}, line {record.line}"
        if record.fault:
            raise SetupError(f"{place}: {record.fault}")
        yield Row(place, {name: text_of(record.values[at]).strip() for name, at in columns.items()})


def find(path: Path, header: Sequence[str], column: str) -> int | None:
    names = list(map(name_of, header))
    for name in (name_of(column), *SYNONYMS.get(column, ())):
        if names.count(name) > 1:
            raise SetupError(f"{path} has two columns named {name!r}. Rename one.")
        if name in names:
            return names.index(name)
    return None


def name_of(heading: str) -> str:
    return re.sub(r"[\s_-]+", " ", heading.casefold()).strip()
