"""Run a plan's grid. Each result is a line that names its settings and models."""

import asyncio
import hashlib
import random
import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from reflectory import AsyncClient
from reflectory_lab import datasets
from reflectory_lab.study import files
from reflectory_lab.study.journal import Entry, Journal
from reflectory_lab.study.layout import layout_of
from reflectory_lab.study.plan import Plan, Point, settings_of
from reflectory_shared.adapters import adapter_name
from reflectory_shared.errors import SetupError
from reflectory_shared.settings import Settings
from reflectory_shared.wire import MAX_ATTEMPTS, Exchange

RESULTS = "results.jsonl"
RECORDED = re.compile(
    r".*(_weights|_base|threshold)|adapter|primer_file|screen|msrp|precision|depth_scorer"
    r"|openai_(api|server)"
)

Input = tuple[int, dict[str, str]]  # With its seed.


async def run(plan: Plan, folder: Path, connect: Callable[[Settings], AsyncClient]) -> Journal:
    inputs = _inputs(plan)
    folder.mkdir(parents=True, exist_ok=True)
    journal = Journal(folder / RESULTS)
    wanted = [start for point in plan.points for start in _starts(plan, point, inputs)]
    begun = zip(journal, wanted, strict=False)
    if journal.count > len(wanted) or any(done | start != done for done, start in begun):
        raise SetupError(f"{folder} holds the results of other inputs or settings. Choose another.")

    with files.progress("Running", len(wanted), journal.count) as advance:
        for at, point in enumerate(plan.points):
            if waiting := wanted[journal.count : (at + 1) * len(inputs)]:
                async with connect(settings_of(point)) as client:
                    for part in files.parts(waiting, files.CALLERS):
                        journal.add(await asyncio.gather(*(_finish(client, s) for s in part)))
                        advance(len(part))
    return journal


def _inputs(plan: Plan) -> list[Input]:
    """Every point gets the same rows with the same seeds, so that points can be paired."""
    if not plan.inputs:
        raise SetupError("Name a table of responses: --inputs, or `inputs` in the file.")
    layout = layout_of(plan.inputs, ("question", "response", *["split"] * bool(plan.split)), {})
    rows = []
    for record in layout.table.records():
        row = layout.texts(record)
        long_enough = len(row["response"].split()) >= plan.min_words
        if record.fault or long_enough:
            if fault := files.fault_of(record, layout, Exchange):
                raise SetupError(f"{plan.inputs}, line {record.line}: {fault}")
            if row.pop("split", "").casefold() == (plan.split or "").casefold():
                rows.append(row)
    if not rows:
        raise SetupError("No input has that split and that many words.")
    rows = list({tuple(row.values()): row for row in rows}.values())  # A repeat is no new evidence.
    print(f"Distinct inputs of {plan.min_words} words or more: {len(rows)}")
    random.Random(plan.seed).shuffle(rows)
    return [
        (datasets.digest(f"{plan.seed} {n}") % 2**31, r) for n, r in enumerate(rows[: plan.rows])
    ]


def _starts(plan: Plan, point: Point, inputs: list[Input]) -> list[Entry]:
    settings = settings_of(point)
    used = asdict(settings.chosen_profile)
    used |= {name: _recorded(value) for name, value in settings if RECORDED.fullmatch(name)}
    named = {"point": plan.label(point), **point}
    return [{**named, **row, "seed": seed, "settings": used} for seed, row in inputs]


def _recorded(value: object) -> object:
    """A file is known by its contents, so that a run does not resume after they change."""
    if not isinstance(value, Path):
        return value
    if value.is_dir():
        return adapter_name(value)
    return f"{value.name}@{hashlib.sha256(value.read_bytes()).hexdigest()[:12]}"


async def _finish(client: AsyncClient, start: Entry) -> Entry:
    """Without the filter, the first candidate goes out whatever its score."""
    reply = await files.patiently(
        lambda: client.reflect(
            start["response"],
            question=start.get("question", ""),
            seed=start["seed"],
            max_attempts=MAX_ATTEMPTS if start["filter"] else 1,
            on_reject=start["on_reject"] if start["filter"] else "last",
        )
    )
    return start | files.reply_of(reply) | {"models": reply.models}
