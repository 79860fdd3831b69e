"""A causal language model in this process, on the CPU or a GPU."""

import random
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile

from reflectory_generator.decoding import Line, decode
from reflectory_generator.engines.base import Row
from reflectory_generator.model import Model, load_model
from reflectory_generator.prompt import Prompt, read_completion
from reflectory_shared.batching import Batcher
from reflectory_shared.inner import Generated
from reflectory_shared.runtime import in_turn, run_model
from reflectory_shared.settings import Settings
from reflectory_shared.wire import MAX_ATTEMPTS

OPENING_TOKENS = 2

Order = tuple[Prompt, int]  # With its seed.


class LocalBackend:
    def __init__(self, settings: Settings, model: Model | None = None) -> None:
        self._profile = profile = settings.chosen_profile
        self.model = model = model or load_model(settings)
        self.together = MAX_ATTEMPTS if model.on_gpu else 1
        context = min(model.context or profile.context_tokens, profile.context_tokens)
        self._room = context - profile.output_tokens
        self._encoded = lru_cache(2 * profile.primer_sets)(model.engine.encode)
        rows = settings.max_batch * self.together
        self._batcher = Batcher("generator", self._write, lambda b: len(b) <= rows, settings)
        run_model(self._warm_up)

    async def generate(self, prompt: Prompt, seed: int) -> Generated:
        [written] = await self._batcher.submit([(prompt, seed)])
        return written

    async def check(self) -> None:
        """The model was loaded, and ran once, before the service began to listen."""

    async def aclose(self) -> None:
        """A local model holds no connection."""

    def encode(self, text: str) -> list[int]:
        ids: list[int] = self.model.tokenizer.encode(text, split_special_tokens=True, verbose=False)
        return ids

    def fit(self, prompt: Prompt) -> Prompt:
        return prompt.fit(lambda p: len(self.encode(p.text)), self._room)

    async def _write(self, orders: list[Order]) -> list[Generated]:
        steps = self._steps(orders)
        while (written := await in_turn(lambda: next(steps))) is None:
            pass
        return written

    def _steps(self, orders: list[Order]) -> Iterator[list[Generated] | None]:
        """None after each piece of the work, and at last the candidates."""
        prompts, lines = [], []
        for prompt, seed in orders:
            prompts.append(prompt := self.fit(prompt))
            temperature, banned = prompt.temperature(self._profile), self._openings(prompt.avoid)
            lines.append(Line(self._row(prompt), temperature, random.Random(seed), banned))
            yield None
        by_length = sorted(lines, key=lambda line: len(line.row.new))  # Neighbours end together.
        yield from decode(self.model.engine, by_length, self._profile, self._stops)
        yield list(map(self._read, prompts, lines))

    def _row(self, prompt: Prompt) -> Row:
        ids = self.encode(prompt.text)
        if not (self._profile.primer_sets and prompt.primers):
            return Row(ids)
        pairs = zip(self.encode(prompt.examples), ids, strict=False)
        known = tuple(ours for ours, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        return Row(ids, len(known), self._encoded(known))

    def _openings(self, texts: Sequence[str]) -> list[list[int]]:
        if not self._profile.fresh_openings:
            return []
        encode = self.model.tokenizer.encode
        return [encode(f" {t}", add_special_tokens=False)[:OPENING_TOKENS] for t in texts if t]

    def _stops(self, token: int) -> bool:
        return token in self.model.ends or "\n" in self.model.tokenizer.decode([token])

    def _read(self, prompt: Prompt, line: Line) -> Generated:
        text = self.model.tokenizer.decode(line.tokens, skip_special_tokens=True)
        reflection, finished = read_completion(prompt.opening + text, line.stopped)
        return Generated(
            reflection=reflection,
            finished=finished,
            truncated=prompt.truncated,
            model=self.model.name,
        )

    def _warm_up(self) -> None:
        row = self._row(self.fit(Prompt.of([], "", "Hello")))
        self.model.engine.start([row], len(row.ids) + 2)
