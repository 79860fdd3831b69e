"""Labelled reflections, ours or a user's, and their splits."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Literal

from reflectory_shared.errors import SetupError
from reflectory_shared.inner import Triple
from reflectory_shared.rubric import FAULTS
from reflectory_shared.table import Row, read_table
from reflectory_shared.words import words_of

Split = Literal["train", "validation", "test"]
Exchange = tuple[str, str]

GENERATED = Path(str(files("reflectory_lab.data") / "generated.csv"))
CONTESTS = GENERATED.with_name("contests.csv")
TUNED = GENERATED.with_name("tuned.csv")
HARD = GENERATED.with_name("hard.csv")
LINKS = GENERATED.with_name("links.csv")
TWINS = GENERATED.with_name("twins.csv")
HELD_OUT_TWINS = GENERATED.with_name("held-out-twins.csv")
RELABELLED = GENERATED.with_name("relabelled.csv")
LEVELS = GENERATED.with_name("levels.csv")
PARAPHRASES = GENERATED.with_name("paraphrases.csv")
REFLECTIONS = GENERATED.with_name("reflections.csv")
CRISIS = GENERATED.with_name("crisis.csv")
HARD_CRISIS = GENERATED.with_name("hard-crisis.csv")
HELD_OUT_CRISIS = GENERATED.with_name("held-out-crisis.csv")
BEHAVIOUR = GENERATED.with_name("behaviour.csv")

PASSES = ("acceptable", "1", "1.0", "yes", "y", "true", "good", "pass")
FAILS = ("unacceptable", "0", "0.0", "no", "n", "false", "bad", "fail")


@dataclass(frozen=True)
class Example:
    """A triple and its verdict. `fault` is the rubric's code, where the label gave one.

    `grade` is the chance that a careful labeller would pass it.
    """

    question: str
    response: str
    reflection: str
    acceptable: bool
    fault: str = ""
    grade: float | None = None
    earlier: str = ""

    @property
    def triple(self) -> Triple:
        return Triple(
            question=self.question,
            response=self.response,
            reflection=self.reflection,
            earlier=self.earlier,
        )


def labelled(paths: Sequence[Path]) -> list[Example]:
    """Read tables of response, reflection and any label, with an optional question and earlier."""
    return [
        example_of(row)
        for path in paths
        for row in read_table(path, ("response", "reflection", "label"), ("question", "earlier"))
        if row["label"]
    ]


def example_of(row: Row) -> Example:
    label = re.sub(r"[\s-]+", "_", row["label"].casefold())
    if label not in (*PASSES, *FAILS, *FAULTS):
        raise SetupError(
            f"{row.place}: the label must be acceptable, 1 or yes; unacceptable, 0 or no; "
            f"or one of {', '.join(FAULTS)}."
        )
    if not row["response"]:
        raise SetupError(f"{row.place}: the response is empty.")
    fault = label if label in FAULTS else ""
    texts = row["question"], row["response"], row["reflection"]
    return Example(*texts, label in PASSES, fault, earlier=row["earlier"])


def graded(path: Path) -> list[Example]:
    """The rows of one of our files that have a grade, from 0 to 10."""
    rows = read_table(path, ("question", "response", "reflection", "label", "grade"), ("earlier",))
    return [replace(example_of(row), grade=int(row["grade"]) / 10) for row in rows if row["grade"]]


def exchanges(paths: Sequence[Path], split: str | None = None) -> list[Exchange]:
    """Read tables of question (optional) and response, or only their rows of one `split`."""
    return [(row["question"], row["response"]) for path in paths for row in inputs(path, split)]


def inputs(path: Path, split: str | None, *optional: str) -> list[Row]:
    required = ("response", "split") if split else ("response",)
    return [
        row
        for row in read_table(path, required, ("question", *optional))
        if row["response"] and row["split"].casefold() == (split or "").casefold()
    ]


def part(examples: Iterable[Example], split: Split) -> list[Example]:
    return [example for example in examples if split_of(example.response) == split]


def split_of(response: str) -> Split:
    """80/10/10 by the response's words, so that no client statement is on two sides."""
    tenth = digest(" ".join(words_of(response))) % 10
    return "test" if tenth == 0 else "validation" if tenth == 1 else "train"


def digest(text: str) -> int:
    return int(hashlib.sha256(text.encode()).hexdigest(), 16)
