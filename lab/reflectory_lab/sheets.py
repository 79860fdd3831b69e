"""Sheets for a labeller: shuffled, with no system or score to be seen."""

import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from reflectory_shared.table import Row, as_text, read_table, write_table

Key = tuple[str, ...]


def key_of(row: Mapping[str, str] | Row, shown: Sequence[str]) -> Key:
    """The row's text as a sheet holds it. An apostrophe stops a cell running as a formula."""
    return tuple(as_text(row[column].strip()) for column in shown)


def read_sheet(path: Path, shown: Sequence[str], asked: Sequence[str]) -> dict[Key, Row]:
    return {key_of(row, shown): row for row in read_table(path, (*shown, *asked))}


def write_sheet(
    path: Path, rows: Iterable[Mapping[str, str]], shown: Sequence[str], asked: Sequence[str]
) -> None:
    """Add rows to a sheet, keeping every row and answer that it already has."""
    answers = {key_of(row, shown): [""] * len(asked) for row in rows}
    if path.exists():
        for key, row in read_sheet(path, shown, asked).items():
            answers[key] = [row[column] for column in asked]
    lines = [(*key, *given) for key, given in sorted(answers.items())]
    random.Random(0).shuffle(lines)
    write_table(path, (*shown, *asked), lines)
