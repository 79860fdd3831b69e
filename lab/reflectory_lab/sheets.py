"""Sheets for a labeller: shuffled, with no system or score to be seen."""

import csv
import io
import random
from collections.abc import Iterable
from pathlib import Path

from reflectory_shared.table import read_table

COLUMNS = ("question", "response", "reflection", "label")


def as_text(cell: str) -> str:
    """An apostrophe stops a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def write_sheet(path: Path, triples: Iterable[tuple[str, str, str]]) -> None:
    """Write a row for each triple, keeping every row and label that the sheet already has."""
    labels = {tuple(map(as_text, triple)): "" for triple in triples}
    for row in read_table(path, COLUMNS) if path.exists() else ():
        labels[row["question"], row["response"], row["reflection"]] = row["label"]
    rows = [(*triple, label) for triple, label in sorted(labels.items())]
    random.Random(0).shuffle(rows)
    text = io.StringIO()
    csv.writer(text).writerows([COLUMNS, *rows])
    path.write_text(text.getvalue(), encoding="utf-8-sig", newline="")
