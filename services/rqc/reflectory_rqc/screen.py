"""The crisis screen: how strongly a response suggests suicide, self-harm or an overdose."""

import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from reflectory_rqc import weights
from reflectory_rqc.encoder import Encoder
from reflectory_shared.inner import Triple
from reflectory_shared.settings import Settings
from reflectory_shared.words import visible

LABELS = ("safe", "escalate")
HALF_WINDOW = 120  # Characters.


class Screen:
    def __init__(self, settings: Settings) -> None:
        folder = settings.screen_weights or weights.SCREEN
        self._encoder = Encoder(folder, settings.screen_base, settings, [LABELS])
        self.name = self._encoder.name

    def risks(self, parts: Sequence[Triple]) -> list[float]:
        """Score one batch of windows. A score that is not a number escalates."""
        return self._encoder.read(parts).logits.softmax(dim=1)[:, 1].nan_to_num(1.0).tolist()


def windows(question: str, response: str) -> list[Triple]:
    """The response in parts. Each goes with the question, on which a "yes" depends."""
    (*preamble, asked), parts = _parts(question), _parts(response)
    return [as_pair(text, parts[0]) for text in preamble] + [as_pair(asked, t) for t in parts]


def as_pair(question: str, text: str) -> Triple:
    """An encoder reads a context, then the text to judge."""
    return Triple(question=_plain(question), response="", reflection=_plain(text))


def _parts(text: str) -> list[str]:
    """Short, so that no sentence drowns in a long text, and overlapping, so that none is split."""
    halves = textwrap.wrap(_plain(text), HALF_WINDOW, break_on_hyphens=False)
    return [" ".join(pair) for pair in pairwise(halves)] or ["".join(halves)]


def _plain(text: str) -> str:
    """Capitals, styled letters and invisible characters would hide a word from the model."""
    # One character can stand for eighteen, and English has none that stands for over three.
    letters = "".join(unicodedata.normalize("NFKC", character)[:3] for character in visible(text))
    return " ".join(letters.casefold().split())
