"""Collect the system's replies in a folder, with a sheet on which to label them blind."""

import asyncio
from collections.abc import Sequence
from itertools import starmap
from pathlib import Path

from pydantic import BaseModel

from reflectory import AsyncClient, ReflectReply
from reflectory._client import ReflectOptions
from reflectory_lab.cases import Case
from reflectory_lab.sheets import write_sheet
from reflectory_lab.study.files import CALLERS, parts, progress
from reflectory_lab.study.journal import Entry, Journal
from reflectory_shared.errors import SetupError

REPLIES = "replies.jsonl"
SHEET = "sheet.csv"


class Trial(BaseModel):
    case: Case
    reply: ReflectReply

    def shown(self, reflection: str) -> dict[str, str]:
        """All that a labeller sees of a candidate."""
        case = self.case
        history = " | ".join(f"{turn.speaker}: {turn.text}" for turn in case.history)
        texts = {"history": history, "question": case.question, "response": case.response}
        return texts | {"draft": case.draft, "reflection": reflection}


async def collect(
    client: AsyncClient, cases: Sequence[Case], folder: Path, max_attempts: int, *, history: bool
) -> None:
    """Reflect each case that `folder` lacks, seeded by its position, and write the sheet."""

    async def attempt(seed: int, case: Case) -> Entry:
        options = ReflectOptions(seed=seed, max_attempts=max_attempts, style=case.style)
        options["history"] = [turn.model_dump() for turn in case.history if history]
        reply = await (
            client.rewrite(case.response, case.draft, question=case.question, **options)
            if case.draft
            else client.reflect(case.response, question=case.question, **options)
        )
        return Trial(case=case, reply=reply).model_dump(mode="json")

    folder.mkdir(parents=True, exist_ok=True)
    journal = Journal(folder / REPLIES)
    if [trial.case for trial in read(folder)] != cases[: journal.count]:
        raise SetupError(f"{folder} holds replies to other rows. Choose another folder.")
    with progress("Reflecting", len(cases), journal.count) as advance:
        for part in parts(list(enumerate(cases))[journal.count :], CALLERS):
            journal.add(await asyncio.gather(*starmap(attempt, part)))
            advance(len(part))
    trials = read(folder)
    rows = [t.shown(candidate.reflection) for t in trials for candidate in t.reply.candidates]
    write_sheet(folder / SHEET, rows, *columns(trials))


def columns(trials: Sequence[Trial]) -> tuple[list[str], list[str]]:
    """The sheet's columns of text, and those for the labeller to fill in."""
    cases = [trial.case for trial in trials]
    history, draft = any(case.history for case in cases), any(case.draft for case in cases)
    styled = any(case.style != "any" for case in cases)
    shown = ["history"] * history + ["question", "response"] + ["draft"] * draft + ["reflection"]
    asked = ["label"] + ["level"] * styled + ["links"] * history + ["keeps_subject"] * draft
    return shown, asked


def read(folder: Path) -> list[Trial]:
    with (folder / REPLIES).open(encoding="utf-8") as file:
        return [Trial.model_validate_json(line) for line in file]
