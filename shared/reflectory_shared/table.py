"""Read a table as people save it: any common separator, a title on top, empty rows."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from reflectory_shared.errors import SetupError

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
SYNONYMS = {
    "question": ("prompt",),
    "response": ("answer", "statement", "text"),
    "label": ("acceptable", "verdict"),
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
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from _rows(path, file, required, optional)
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None


def _rows(
    path: Path, file: TextIO, required: Sequence[str], optional: Sequence[str]
) -> Iterator[Row]:
    line = 1
    try:
        header_line, separator, header = _find_header(path, file, required)
        columns = {name: _position(path, header, name) for name in (*required, *optional)}
        width = max(index for index, name in enumerate(header) if name) + 1
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
        line = header_line + 1
        for record in reader:
            place, line = f"{path}, line {line}", header_line + reader.line_num + 1
            cells = [cell.strip() for cell in record]
            if not any(cells) or _names(cells) == header:
                continue
            if any(cells[width:]):
                raise SetupError(
                    f"{place}: more cells than the header's {width}. "
                    f"Put quotes around text that holds {separator!r}."
                )
            cells += [""] * (len(header) - len(cells))
            yield Row(place, {name: cells[at] for name, at in columns.items() if at is not None})
    except csv.Error as error:
        raise SetupError(f"{path}, line {line}: {error}. Check its quotation marks.") from None


def _find_header(path: Path, file: TextIO, required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header is the first line that names every required column; it gives the separator."""
    for number, text in enumerate(islice(file, HEADER_WITHIN_LINES), start=1):
        for separator in SEPARATORS:
            header = _names(next(csv.reader([text], delimiter=separator, skipinitialspace=True)))
            if all(_position(path, header, name) is not None for name in required):
                return number, separator, header
    raise SetupError(f"{path} has no header row with the columns {', '.join(required)}.")


def _names(cells: Sequence[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def _position(path: Path, header: list[str], column: str) -> int | None:
    for name in (column, *SYNONYMS.get(column, ())):
        if header.count(name) > 1:
            raise SetupError(f"{path} has two columns named {name!r}. Rename one.")
        if name in header:
            return header.index(name)
    return None
