"""Compare texts by their words."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from unicodedata import category


def words_of(text: str) -> list[str]:
    """In lower case and without apostrophes, since people type "dont" and "Don't" alike."""
    return re.findall(r"[^\W_]+", re.sub(r"['\u2019]", "", text.casefold()))


def visible(text: str) -> str:
    """Without control characters and invisible marks. Spaces and line breaks stay."""
    return "".join(c for c in text if c.isspace() or category(c) not in ("Cc", "Cf"))


def unquoted(text: str) -> str:
    """Without any quotation marks around the whole of it."""
    return re.sub(r'^["“]([^"“”]*)["”]$', r"\1", text.strip()).strip()


def likeness(first: Sequence[str], second: Sequence[str]) -> float:
    """The share of neighbouring pairs of words that two texts have in common, from 0 to 1."""
    ours, theirs = (Counter(pairwise(["", *words, ""])) for words in (first, second))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())
