"""The worked examples that the language model is shown."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reflectory_shared.errors import SetupError
from reflectory_shared.table import read_table
from reflectory_shared.wire import Style
from reflectory_shared.words import likeness, words_of

BUILT_IN = Path(__file__).with_name("primers.csv")
COPY_LIKENESS = 0.8


@dataclass(frozen=True)
class Primer:
    question: str
    response: str
    reflection: str
    level: str = ""


def load_primers(path: Path | None = None) -> list[Primer]:
    """Read the operator's file, or else the built-in one."""
    primers = []
    for row in read_table(path or BUILT_IN, ("response", "reflection"), ("question", "level")):
        if not (row["response"] and row["reflection"]):
            raise SetupError(f"{row.place}: a primer needs both a response and a reflection.")
        level = row["level"].casefold()
        primers.append(Primer(row["question"], row["response"], row["reflection"], level))
    if not primers:
        raise SetupError(f"{path} holds no primers.")
    return primers


def draw(
    primers: Sequence[Primer], count: int, response: str, seed: int, style: Style = "any"
) -> list[Primer]:
    """Up to `count` at random, in the style if there are enough. None has the same response."""
    words = words_of(response)
    others = [primer for primer in primers if words_of(primer.response) != words]
    styled = [primer for primer in others if primer.level == style]
    pool = styled if len(styled) >= count else others
    return random.Random(seed).sample(pool, min(count, len(pool)))


def is_copy(reflection: str, response: str, primers: Sequence[Primer]) -> bool:
    """Whether the model gave back the reflection of a primer whose client said something else."""
    words, said = words_of(reflection), set(words_of(response))
    others = (p for p in primers if not said.issuperset(words_of(p.response)))
    return any(likeness(words, words_of(p.reflection)) >= COPY_LIKENESS for p in others)
