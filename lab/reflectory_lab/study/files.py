"""Score or reflect every row of a file, and write it back with the results beside each."""

import asyncio
import hashlib
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from pydantic import ValidationError
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from reflectory import AsyncClient, ReflectoryError, ReflectReply
from reflectory_lab.study.journal import Entry, Journal
from reflectory_lab.study.layout import Layout
from reflectory_shared.errors import BackendError, SetupError
from reflectory_shared.problems import invalid
from reflectory_shared.table import Record, name_of, write_csv, write_table
from reflectory_shared.wire import Exchange, Item, Score, Style

T = TypeVar("T")

ROLES = ("question", "response", "reflection")
SCORES = ("acceptable", "acceptability", "depth", "level", "reasons", "truncated")
PREFIX = "reflectory_"  # For a result whose name an input column has.
CALLERS = 16
MAX_WAITS = 30

Texts = dict[str, str]


@dataclass(frozen=True)
class Task:
    """`run` takes rows by their numbers, and gives the `columns` for each."""

    name: str
    columns: tuple[str, ...]
    rows_at_once: int
    body: type[Exchange]
    run: Callable[[AsyncClient, dict[int, Texts]], Awaitable[list[Entry]]]


def scoring() -> Task:
    async def run(client: AsyncClient, rows: dict[int, Texts]) -> list[Entry]:
        reply = await patiently(lambda: client.score(rows.values()))
        return list(map(scores_of, reply.results))

    return Task("Scoring", SCORES, 100, Item, run)


def reflecting(style: Style, seed: int | None) -> Task:
    async def one(client: AsyncClient, number: int, row: Texts) -> Entry:
        own = None if seed is None else seed + number
        response, question = row["response"], row.get("question", "")
        return reply_of(
            await patiently(
                lambda: client.reflect(response, question=question, style=style, seed=own)
            )
        )

    async def run(client: AsyncClient, rows: dict[int, Texts]) -> list[Entry]:
        tries = (one(client, *row) for row in rows.items())
        found = await asyncio.gather(*tries, return_exceptions=True)
        errors = [each for each in found if isinstance(each, BaseException)]
        for error in errors:
            if len(errors) == len(found) > 1 or not _is_a_refusal(error):
                raise error
        return [each if isinstance(each, dict) else {"error": str(each)} for each in found]

    columns = "reflection", "status", "attempts", *SCORES, "seed"
    return Task("Reflecting", columns, CALLERS, Exchange, run)


def _is_a_refusal(error: BaseException) -> bool:
    """A model that is up, and fails on one row, would fail on it again after a resume."""
    return (
        isinstance(error, ReflectoryError)
        and error.code == BackendError.code
        and not error.transient
    )


def scores_of(score: Score) -> Entry:
    return score.model_dump(include=set(SCORES)) | {"reasons": " ".join(score.reasons)}


def reply_of(reply: ReflectReply) -> Entry:
    """A reply with no candidate, such as a fallback, is a miss."""
    scores = scores_of(reply.score) if reply.score else {"acceptable": False}
    return reply.model_dump(include={"reflection", "status", "attempts", "seed"}) | scores


async def patiently(call: Callable[[], Awaitable[T]]) -> T:
    """Wait out a rate limit or a full queue."""
    for _ in range(MAX_WAITS):
        try:
            return await call()
        except ReflectoryError as error:
            if error.retry_after is None:
                raise
            await asyncio.sleep(error.retry_after)
    return await call()


@contextmanager
def progress(name: str, total: int, done: int) -> Iterator[Callable[[int], None]]:
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True)) as bar:
        task = bar.add_task(name, total=total, completed=done)
        yield lambda count: bar.advance(task, count)


def parts(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while part := list(islice(rest, size)):
        yield part


@contextmanager
def journal_for(layout: Layout, out: Path | None, options: object) -> Iterator[Journal]:
    """It is named for the input and the options, so no other run resumes from it."""
    with layout.table.path.open("rb") as file, TemporaryDirectory() as scratch:
        digest = hashlib.file_digest(file, "sha256")
        digest.update(repr((layout.columns, options)).encode())
        name = f"{out.name if out else ''}.{digest.hexdigest()[:12]}.partial"
        journal = Journal(out.with_name(name) if out else Path(scratch, name))
        yield journal
        journal.path.unlink()


async def fill(
    journal: Journal, layout: Layout, task: Task, connect: Callable[[], AsyncClient]
) -> None:
    total = sum(1 for _ in layout.table.records())  # A broken file fails before models load.
    if not total:
        raise SetupError(f"{layout.table.path} has no rows under its header.")
    waiting = islice(enumerate(layout.table.records()), journal.count, None)
    async with connect() as client:
        with progress(task.name, total, journal.count) as advance:
            for part in parts(waiting, task.rows_at_once):
                faults = {number: fault_of(record, layout, task.body) for number, record in part}
                good = {
                    number: layout.texts(record) for number, record in part if not faults[number]
                }
                results = iter(await task.run(client, good) if good else ())
                journal.add(
                    {"error": fault} if fault else next(results) for fault in faults.values()
                )
                advance(len(part))


def write(journal: Journal, layout: Layout, task: Task, out: Path | None) -> None:
    """Where headers alone would not tell which texts were used, copies of them are added."""
    header = list(layout.table.header)
    unclear = layout.flagged or any(PREFIX + role in header for role in ROLES)
    copied = [role for role in ROLES if unclear and role not in task.columns]
    columns = *task.columns, "error"
    for name in (*(PREFIX + role for role in copied), *columns):
        while name_of(name) in map(name_of, header):
            name = PREFIX + name
        header.append(name)
    rows: Iterator[list[Any]] = (
        [*record.values, *map(layout.texts(record).get, copied), *map(entry.get, columns)]
        for record, entry in zip(layout.table.records(), journal, strict=True)
    )
    if out:
        write_table(out, header, rows)
    else:
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
        write_csv(sys.stdout, header, rows)


def fault_of(record: Record, layout: Layout, body: type[Exchange]) -> str:
    try:
        if not record.fault:
            texts = layout.texts(record).items()
            body.model_validate({role: text for role, text in texts if role in body.model_fields})
    except ValidationError as error:
        return invalid(error.errors()).detail
    return record.fault
