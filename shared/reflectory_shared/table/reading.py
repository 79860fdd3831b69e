"""Find a file's header under any title, and stream the rows that are not empty."""

import csv
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from reflectory_shared.errors import SetupError

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
JSON_LINES = (".jsonl", ".ndjson")
MAX_UNPACKED_MIB = 512
FORMULA = re.compile(r"\s*[=+@-]")

IsHeader = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Record:
    """A row's values as saved, one for each column. `fault` says why they cannot be trusted."""

    line: int
    values: list[Any]
    fault: str = ""


@dataclass(frozen=True)
class Table:
    """Each call of `records` reads the file afresh, so no table has to fit in memory."""

    path: Path
    header: list[str]
    records: Callable[[], Iterator[Record]]


def open_table(path: Path, is_header: IsHeader, wanted: str) -> Table:
    """The header is the first row that `is_header` takes. `wanted` describes one."""
    suffix = path.suffix.casefold()
    if suffix in (".xls", ".ods", ".numbers"):
        raise SetupError(f"{path} is in a format that is not read. Save it as xlsx or CSV.")
    opener = _json_lines if suffix in JSON_LINES else _workbook if suffix == ".xlsx" else _delimited
    with _reading(path):
        table = opener(path, is_header)
    if not table:
        raise SetupError(f"{path} has no header row with {wanted}.")
    return table


def text_of(value: Any) -> str:
    """A value as its owner would type it."""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None


def _delimited(path: Path, is_header: IsHeader) -> Table | None:
    def rows(skipped: int, separator: str) -> Iterator[tuple[int, Sequence[Any]]]:
        line = skipped + 1
        with _reading(path), path.open(encoding="utf-8-sig", newline="") as file:
            lines = islice(file, skipped, None)
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    yield (
                        line,
                        [c[1:] if c[:1] == "'" and FORMULA.match(c, 1) else c for c in cells],
                    )
                    line = skipped + reader.line_num + 1
            except csv.Error as error:
                detail = f"{path}, line {line}: {error}. Check its quotation marks."
                raise SetupError(detail) from None

    with path.open(encoding="utf-8-sig", newline="") as file:
        for number, text in enumerate(islice(file, HEADER_WITHIN_LINES), start=1):
            readers = {
                s: csv.reader([text[:100_000]], delimiter=s, skipinitialspace=True)
                for s in SEPARATORS
            }
            for separator, reader in readers.items():
                if is_header(header := _header(next(reader))):
                    hint = f" Put quotes around text that holds {separator!r}."
                    return _table(path, header, partial(rows, number, separator), hint)
    return None


def _workbook(path: Path, is_header: IsHeader) -> Table | None:
    from openpyxl import load_workbook  # It is slow to import.

    @contextmanager
    def sheets() -> Iterator[list[Any]]:
        try:
            with path.open("rb") as file:
                if (
                    sum(part.file_size for part in ZipFile(file).infolist()) >> 20
                    > MAX_UNPACKED_MIB
                ):
                    raise SetupError(f"{path} unpacks to over {MAX_UNPACKED_MIB} MiB.")
                found: list[Any] = load_workbook(file, read_only=True, data_only=True).worksheets
                for sheet in found:
                    sheet.reset_dimensions()  # Some programs state them wrongly.
                yield found
        except (BadZipFile, KeyError, SyntaxError, ValueError):
            raise SetupError(f"{path} is not an xlsx workbook.") from None

    def rows(index: int, skipped: int) -> Iterator[tuple[int, Sequence[Any]]]:
        with sheets() as found:
            yield from islice(enumerate(found[index].values, start=1), skipped, None)

    tables = {}
    with sheets() as found:
        for index, sheet in enumerate(found):
            for number, cells in enumerate(islice(sheet.values, HEADER_WITHIN_LINES), start=1):
                if is_header(header := _header(cells)):
                    width = max(len(_header(row)) for row in sheet.values)
                    header += [f"column {n + 1}" for n in range(len(header), width)]
                    tables[sheet.title] = _table(path, header, partial(rows, index, number))
                    break
    if len(tables) > 1:
        raise SetupError(
            f"{path} has such a table on several sheets: {', '.join(tables)}. Keep one."
        )
    return next(iter(tables.values()), None)


def _json_lines(path: Path, is_header: IsHeader) -> Table | None:
    def objects() -> Iterator[tuple[int, dict[str, Any] | str]]:
        with _reading(path), path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(map(str.strip, file), start=1):
                try:
                    found = json.loads(line or "{}")
                except (ValueError, RecursionError):
                    found = None
                if found != {}:
                    yield number, found if isinstance(found, dict) else line

    def records() -> Iterator[Record]:
        for number, found in objects():
            if isinstance(found, dict):
                yield Record(number, [found.get(key) for key in header])
            else:
                yield Record(number, [found, *[None] * (len(header) - 1)], "not a JSON object.")

    header = [*{key: None for _, found in objects() if isinstance(found, dict) for key in found}]
    return Table(path, header, records) if is_header(header) else None


def _header(cells: Sequence[Any]) -> list[str]:
    names = [text_of(cell).strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _table(
    path: Path,
    header: list[str],
    rows: Callable[[], Iterator[tuple[int, Sequence[Any]]]],
    hint: str = "",
) -> Table:
    width, again = len(header), [name.casefold() for name in header]

    def records() -> Iterator[Record]:
        for line, cells in rows():
            filled = _header(cells)
            if len(filled) > width:
                rest = ", ".join(filled[width - 1 :])
                fault = f"more cells than the header's {width}.{hint}"
                yield Record(line, [*cells[: width - 1], rest], fault)
            elif filled and [cell.casefold() for cell in filled] != again:
                yield Record(line, [*cells, *[None] * width][:width])

    return Table(path, header, records)
