"""Write a table in the format that its name asks for. No text becomes a formula."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from reflectory_shared.errors import SetupError
from reflectory_shared.table.reading import FORMULA, JSON_LINES, text_of

Rows = Iterable[Sequence[Any]]

SUFFIXES = (".csv", ".tsv", ".xlsx", *JSON_LINES)
MAX_XLSX_CELL = 32_767

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def check_output(path: Path, *inputs: Path) -> None:
    if path.suffix.casefold() not in SUFFIXES:
        raise SetupError(f"The name {path} must end in one of {', '.join(SUFFIXES)}.")
    if not path.parent.is_dir():
        raise SetupError(f"The folder {path.parent} does not exist.")
    if path.resolve() in map(Path.resolve, inputs):
        raise SetupError(f"{path} is an input. Write to another file.")


def write_table(path: Path, header: Sequence[str], rows: Rows) -> None:
    """The file appears whole or not at all."""
    check_output(path)
    suffix, partial = path.suffix.casefold(), path.with_name(f"{path.name}.part")
    if suffix == ".xlsx":
        _write_workbook(partial, chain([header], rows))
    elif suffix in JSON_LINES:
        if len(set(header)) < len(header):
            raise SetupError("Two columns share a name, so JSON would lose one. Write a CSV file.")
        with partial.open("w", encoding="utf-8", errors="backslashreplace") as file:
            for row in rows:
                line = dict(zip(header, row, strict=True))
                print(json.dumps(line, ensure_ascii=False, default=str), file=file)
    else:  # Excel needs the byte-order mark to read accents.
        with partial.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            write_csv(file, header, rows, "\t" if suffix == ".tsv" else ",")
    partial.replace(path)


def write_csv(file: TextIO, header: Sequence[str], rows: Rows, separator: str = ",") -> None:
    writer = csv.writer(file, delimiter=separator)
    writer.writerows(map(as_text, row) for row in chain([header], rows))


def as_text(value: Any) -> str:
    """An apostrophe stops a spreadsheet from running a cell. Our reader takes it off again."""
    text = text_of(value)
    return f"'{text}" if FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _write_workbook(path: Path, rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if not isinstance(value, str | dict | list):
            return value
        text = _NOT_IN_XML.sub("\ufffd", text_of(value))
        if len(text) > MAX_XLSX_CELL:
            raise SetupError(f"An xlsx cell holds {MAX_XLSX_CELL:,} characters. Write a CSV file.")
        written = WriteOnlyCell(sheet, text)
        written.data_type = "s"
        return written

    for row in rows:
        sheet.append(list(map(cell, row)))
    book.save(path)
