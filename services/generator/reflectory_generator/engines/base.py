"""What decoding needs from an engine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch


@dataclass(frozen=True)
class Row:
    """A prompt's tokens. `encoded` is the engine's own state for the first `known` of them."""

    ids: Sequence[int]
    known: int = 0
    encoded: Any = None

    @property
    def new(self) -> Sequence[int]:
        return self.ids[self.known :]


class Engine(Protocol):
    """Holds one batch at a time. Logits have a row for each prompt that `start` was given."""

    def encode(self, ids: Sequence[int]) -> Any:
        """The state after these tokens, from which any number of prompts can go on."""

    def start(self, rows: Sequence[Row], length: int) -> torch.Tensor:
        """Read prompts, none of which will grow to `length` tokens."""

    def step(self, tokens: Mapping[int, int]) -> torch.Tensor:
        """Add a token to each of these rows. The logits of the others mean nothing."""
