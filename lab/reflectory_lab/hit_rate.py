"""The system's hit rate: collect replies, have their candidates labelled blind, then count."""

import random
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel
from rich.progress import track

from reflectory import AsyncClient, ReflectReply
from reflectory_lab import datasets
from reflectory_lab.datasets import Example, Exchange, labelled
from reflectory_lab.filter_evaluation import agreement
from reflectory_lab.metrics import rate
from reflectory_lab.sheets import as_text, write_sheet
from reflectory_shared.errors import SetupError

REPLIES = "replies.jsonl"
SHEET = "sheet.csv"


class Trial(BaseModel):
    question: str
    response: str
    reply: ReflectReply


def choose(path: Path, split: str | None, rows: int, min_words: int) -> list[Exchange]:
    """A fixed random sample of a table's exchanges. A larger one begins with the smaller."""
    exchanges = datasets.exchanges([path], split)
    random.Random(0).shuffle(exchanges)
    chosen = [exchange for exchange in exchanges if len(exchange[1].split()) >= min_words][:rows]
    if not chosen:
        raise SetupError(f"No row of {path} has that split and that many words.")
    return chosen


async def collect(
    client: AsyncClient, exchanges: Sequence[Exchange], folder: Path, max_attempts: int
) -> None:
    """Reflect each exchange that `folder` lacks, seeded by its position, and write the sheet."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / REPLIES).open("a", encoding="utf-8") as file:
        done = [(trial.question, trial.response) for trial in _trials(folder)]
        if done != exchanges[: len(done)]:
            raise SetupError(f"{folder} holds replies to other rows. Choose another folder.")
        for seed in track(range(len(done), len(exchanges)), "Reflecting"):
            question, response = exchanges[seed]
            reply = await client.reflect(
                response, question=question, seed=seed, max_attempts=max_attempts
            )
            trial = Trial(question=question, response=response, reply=reply)
            print(trial.model_dump_json(), file=file, flush=True)
    write_sheet(
        folder / SHEET,
        {
            (t.question, t.response, c.reflection)
            for t in _trials(folder)
            for c in t.reply.candidates
        },
    )


def measure(folder: Path, min_words: int) -> dict[str, str]:
    """Without the filter, the first candidate would go out. With it, a fallback is a miss."""
    trials = [t for t in _trials(folder) if len(t.response.split()) >= min_words]
    if not trials:
        raise SetupError(f"No response in {folder} has {min_words} words.")
    systems = {f"{', '.join(t.reply.models.values())}; {t.reply.threshold}" for t in trials}
    labels = {(e.question, e.response, e.reflection): e for e in labelled([folder / SHEET])}

    def label(trial: Trial, reflection: str) -> Example:
        key = as_text(trial.question), as_text(trial.response), as_text(reflection)
        if key not in labels:
            raise SetupError(f"{folder / SHEET} lacks a candidate: a row was deleted or edited.")
        return labels[key]

    first = [label(t, t.reply.candidates[0].reflection) for t in trials]
    sent = [label(t, t.reply.reflection).acceptable for t in trials if t.reply.status == "accepted"]
    fallbacks = len(trials) - len(sent)
    filter_figures = agreement(
        [(example, t.reply.candidates[0].score) for example, t in zip(first, trials, strict=True)]
    )
    return {
        "Models; threshold": " AND ".join(sorted(systems)),
        "Hit rate without the filter": rate([example.acceptable for example in first]),
        "Hit rate with the filter": rate(sent + [False] * fallbacks),
        "Hit rate of accepted replies": rate(sent),
        "Fallbacks": rate([t.reply.status != "accepted" for t in trials]),
        "Mean attempts": f"{sum(t.reply.attempts for t in trials) / len(trials):.2f}",
        **{f"First candidates. {name}": value for name, value in filter_figures.items()},
    }


def _trials(folder: Path) -> list[Trial]:
    with (folder / REPLIES).open(encoding="utf-8") as file:
        return [Trial.model_validate_json(line) for line in file]
