"""Scored rows, from a run that has just ended or from the file that it wrote."""

from collections.abc import Iterator
from dataclasses import dataclass

from reflectory_lab import datasets
from reflectory_lab.study.files import PREFIX
from reflectory_lab.study.journal import Entry, Journal
from reflectory_lab.study.layout import Layout
from reflectory_shared.errors import SetupError
from reflectory_shared.table import Record, name_of, text_of


@dataclass(frozen=True)
class Scored:
    group: str
    question: str
    response: str
    reflection: str
    acceptable: bool
    acceptability: float | None  # None for a fallback, a crisis message and the like.
    depth: float | None
    reasons: tuple[str, ...]
    error: str

    @property
    def id(self) -> str:
        """It hides the row's place and system, and no spreadsheet takes it for a number."""
        return f"r{datasets.digest(ascii((self.question, self.response, self.reflection))):x}"[:13]


def scored(entry: Entry, group: str = "") -> Scored:
    def text(name: str) -> str:
        return text_of(entry.get(name)).strip()

    def number(name: str) -> float | None:
        value = float(text(name).replace(",", ".")) if text(name) else None
        if not 0 <= (value or 0) <= 1:
            raise ValueError
        return value

    if not text("error") and text("acceptable").casefold() not in datasets.PASSES + datasets.FAILS:
        raise ValueError
    return Scored(
        group,
        *(text("question"), text("response"), text("reflection")),
        acceptable=text("acceptable").casefold() in datasets.PASSES,
        acceptability=number("acceptability"),
        depth=number("depth"),
        reasons=tuple(text("reasons").split()),
        error=text("error"),
    )


def from_run(layout: Layout, journal: Journal, by: list[int]) -> Iterator[Scored]:
    for record, entry in zip(layout.table.records(), journal, strict=True):
        yield scored(layout.texts(record) | entry, _group(record, by))


def from_file(layout: Layout, by: list[int]) -> Iterator[Scored]:
    """Where an input had a result's name, ours is the later column."""
    table = layout.table
    places = {name.casefold().replace(PREFIX, ""): at for at, name in enumerate(table.header)}
    if "acceptable" not in places:
        raise SetupError(f"{table.path} has no `acceptable` column. Run `reflectory score` on it.")
    ours = {name.replace(PREFIX, ""): at for at, name in enumerate(table.header) if PREFIX in name}
    texts = layout.columns | ours
    for record in table.records():
        entry = {name: record.values[at] for name, at in (places | texts).items()}
        try:
            yield scored(
                entry | ({"error": record.fault} if record.fault else {}), _group(record, by)
            )
        except ValueError:
            detail = "acceptable must be true or false, and a score between 0 and 1."
            raise SetupError(f"{table.path}, line {record.line}: {detail}") from None


def grouping(layout: Layout, columns: list[str]) -> list[int]:
    header = layout.table.header
    names = list(map(name_of, header))
    for column in columns:
        if name_of(column) not in names:
            raise SetupError(f"There is no column {column!r}. Choose from {', '.join(header)}.")
    return [names.index(name_of(column)) for column in columns]


def _group(record: Record, by: list[int]) -> str:
    return ", ".join(text_of(record.values[at]).strip() or "(empty)" for at in by)
