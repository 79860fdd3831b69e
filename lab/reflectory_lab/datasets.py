"""Labelled examples from each source, and their splits."""

import csv
import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Literal

from reflectory_lab import sources
from reflectory_shared.errors import SetupError
from reflectory_shared.table import Row, read_table

Split = Literal["train", "validation", "test"]

BUNDLED = Path(str(files("reflectory_lab.data") / "generated.csv"))
FAULTS = (
    "contradicts",
    "off_topic",
    "invents",
    "parrots",
    "generic",
    "advice",
    "question",
    "judges",
    "malformed",
)
PASSES = ("acceptable", "1", "1.0", "yes", "y", "true", "good", "pass")
FAILS = ("unacceptable", "0", "0.0", "no", "n", "false", "bad", "fail")


@dataclass(frozen=True)
class Example:
    """A triple and its verdict. `fault` is the rubric's code, where the label gave one."""

    question: str
    response: str
    reflection: str
    acceptable: bool
    fault: str = ""


def labelled(paths: Sequence[Path] = ()) -> list[Example]:
    """Read tables of question (optional), response, reflection and label; by default, our own."""
    return [
        _example(row)
        for path in paths or [BUNDLED]
        for row in read_table(path, ("response", "reflection", "label"), ("question",))
    ]


def _example(row: Row) -> Example:
    label = re.sub(r"[\s-]+", "_", row["label"].casefold())
    if label not in (*PASSES, *FAILS, *FAULTS):
        raise SetupError(
            f"{row.place}: the label must be acceptable, 1 or yes; unacceptable, 0 or no; "
            f"or one of {', '.join(FAULTS)}."
        )
    if not row["response"]:
        raise SetupError(f"{row.place}: the response is empty.")
    fault = label if label in FAULTS else ""
    return Example(row["question"], row["response"], row["reflection"], label in PASSES, fault)


def part(examples: Iterable[Example], split: Split) -> list[Example]:
    """Split 80/10/10 by the response's words, so that no client statement is on two sides."""
    tenths = {"test": (0,), "validation": (1,), "train": range(2, 10)}[split]
    return [
        example
        for example in examples
        if _digest(" ".join(re.findall(r"\w+", example.response.casefold()))) % 10 in tenths
    ]


def pair_training_split(folder: Path | None) -> list[Example]:
    """PAIR's replies: three reflections and five non-reflections for each statement."""
    with sources.PAIR.fetch(folder).open(encoding="utf-8", newline="") as file:
        return [
            Example("", statement.strip(), reply.strip(), acceptable=position < 3)
            for statement, *replies, _topic in csv.reader(file)
            if _digest(statement.strip()) % 5 != 0
            for position, reply in enumerate(replies)
            if reply.strip()
        ]


def msrp(folder: Path | None) -> tuple[list[Example], list[Example]]:
    """MSRP's training part as training and validation pairs; a paraphrase counts as acceptable."""
    with sources.MSRP.fetch(folder).open(encoding="utf-8-sig", newline="") as file:
        examples = [
            Example("", row["#1 String"], row["#2 String"], row["Quality"] == "1")
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]
    return (
        [example for example in examples if _digest(example.response) % 5 != 0],
        [example for example in examples if _digest(example.response) % 5 == 0],
    )


def _digest(text: str) -> int:
    return int(hashlib.sha256(text.encode()).hexdigest(), 16)
