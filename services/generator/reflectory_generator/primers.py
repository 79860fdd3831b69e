"""The worked examples that the language model is shown."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reflectory_shared.errors import SetupError
from reflectory_shared.table import read_table
from reflectory_shared.words import likeness, words_of

BUILT_IN = Path(__file__).with_name("primers.csv")
COPY_LIKENESS = 0.8


@dataclass(frozen=True)
class Primer:
    question: str
    response: str
    reflection: str


def load_primers(path: Path | None = None) -> list[Primer]:
    """Read the operator's file, or else the built-in one."""
    primers = []
    for row in read_table(path or BUILT_IN, ("response", "reflection"), ("question",)):
        if not (row["response"] and row["reflection"]):
            raise SetupError(f"{row.place}: a primer needs both a response and a reflection.")
        primers.append(Primer(row["question"], row["response"], row["reflection"]))
    if not primers:
        raise SetupError(f"{path} holds no primers.")
    return primers


def draw(primers: Sequence[Primer], count: int, response: str, seed: int) -> list[Primer]:
    """Up to `count` primers at random. A response is never among its own primers."""
    words = words_of(response)
    others = [primer for primer in primers if words_of(primer.response) != words]
    return random.Random(seed).sample(others, min(count, len(others)))


def is_copy(reflection: str, response: str, primers: Sequence[Primer]) -> bool:
    """Whether the model gave back the reflection of a primer whose client said something else."""
    words, said = words_of(reflection), set(words_of(response))
    others = (p for p in primers if not said.issuperset(words_of(p.response)))
    return any(likeness(words, words_of(p.reflection)) >= COPY_LIKENESS for p in others)
