"""The ways in which a reflection fails, and the bands of its depth. See docs/rubric.md."""

from typing import Literal, get_args

Fault = Literal[
    "contradicts",
    "off_topic",
    "invents",
    "parrots",
    "generic",
    "advice",
    "question",
    "judges",
    "malformed",
]
Level = Literal["non_reflection", "simple", "complex"]

FAULTS: tuple[Fault, ...] = get_args(Fault)
LEVELS: tuple[Level, ...] = get_args(Level)
SIMPLE_FROM = 0.3
COMPLEX_FROM = 0.7


def level_of(depth: float) -> Level:
    return LEVELS[(depth >= SIMPLE_FROM) + (depth >= COMPLEX_FROM)]
