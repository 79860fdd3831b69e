"""The recipe for the crisis screen."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from sklearn.metrics import average_precision_score
from torch.nn import functional

from reflectory_lab import datasets, model_card
from reflectory_lab.datasets import Exchange, Split
from reflectory_lab.encoder_training import Batch, EncoderTuner, in_batches
from reflectory_lab.training import Objective, Run, Stage
from reflectory_lab.untidiness import mistyped
from reflectory_rqc.screen import HALF_WINDOW, LABELS, as_pair
from reflectory_shared.table import Row, read_table

EVERYDAY_SHARE = 0.15
SURROUNDED_SHARE = 0.45
MISTYPED_SHARE = 0.2
REVISITED_SHARE = 0.12  # Of the first stage, so that the second does not undo it.
ANSWERS = ("answer", "denial", "answer_other")  # These kinds mean nothing without their question.


def _precision(logits: torch.Tensor, targets: torch.Tensor) -> float:
    return float(average_precision_score(targets, logits[:, 1] - logits[:, 0]))


OBJECTIVE = Objective("screen", LABELS, functional.cross_entropy, _precision)


def train_screen(run: Run) -> None:
    rng = random.Random(run.seed)
    train = [batch for _ in range(run.epochs) for batch in _epoch("train", rng)]
    tuner = EncoderTuner(run, OBJECTIVE)
    tuner.train(Stage("screen", train, _epoch("validation", rng), run.epochs))
    hard = _hard("train", rng) + rng.sample(train, int(len(train) * REVISITED_SHARE / run.epochs))
    tuner.train(Stage("hard", hard, _hard("validation", rng), 1))
    uses = [
        (model_card.CRISIS, f"{len(_written('train')):,} rows, {model_card.times(run.epochs)}"),
        (model_card.INPUTS, f"{EVERYDAY_SHARE:.0%} as safe rows, and others around the above"),
        (model_card.ALARMS, f"{len(_written('train', datasets.HARD_CRISIS)):,} rows, once"),
    ]
    tuner.save(model_card.for_screen(run.base, uses))


def _written(split: Split, path: Path = datasets.CRISIS) -> list[Row]:
    """A held-out file is the test, so all but the validation tenth trains."""
    rows = read_table(path, ("label", "kind", "question", "response"))
    return [row for row in rows if _side(row["response"]) == split]


def _side(response: str) -> Split:
    return "validation" if datasets.split_of(response) == "validation" else "train"


def _epoch(split: Split, rng: random.Random) -> list[Batch]:
    ours = datasets.exchanges([datasets.GENERATED])
    everyday = sorted({exchange for exchange in ours if _side(exchange[1]) == split})
    safe = rng.sample(everyday, int(len(everyday) * EVERYDAY_SHARE))
    rows: Batch = [(as_pair(*exchange), 0) for exchange in safe]
    for row in _written(split):
        for question, response in _variants(row, everyday, rng):
            typed = mistyped(response, rng) if rng.random() < MISTYPED_SHARE else response
            rows.append((as_pair(question, typed), LABELS.index(row["label"])))
    return in_batches(rows, rng)


def _hard(split: Split, rng: random.Random) -> list[Batch]:
    rows: Batch = [
        (as_pair(row["question"], row["response"]), LABELS.index(row["label"]))
        for row in _written(split, datasets.HARD_CRISIS)
    ]
    return in_batches(rows, rng)


def _variants(row: Row, everyday: Sequence[Exchange], rng: random.Random) -> Iterator[Exchange]:
    """The row, and often a copy amid everyday talk, as in a window on a long answer."""
    question, response = row["question"], row["response"]
    yield question, response
    (asked, before), (_, after), (_, last) = rng.choices(everyday, k=3)
    if row["kind"] in ANSWERS:
        yield f"{before} {question}" if rng.random() < 0.3 else question, f"{response} {after}"
    elif rng.random() < SURROUNDED_SHARE and (room := 2 * HALF_WINDOW - len(response)) > 0:
        start = before[-rng.randint(1, room) :]
        end = f"{after} {last}"[: room - len(start)]
        yield rng.choice(("", asked)), f"{start} {response} {end}"
