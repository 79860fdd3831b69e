"""Write the generator's unfiltered output for many inputs, as rows to be labelled."""

import asyncio
import csv
import random
from collections.abc import Sequence
from pathlib import Path

from rich.progress import track

from reflectory_generator.local import LocalBackend
from reflectory_generator.primers import draw, load_primers
from reflectory_generator.prompt import Prompt
from reflectory_shared.errors import SetupError
from reflectory_shared.settings import Settings
from reflectory_shared.table import Row, read_table

BATCH_SIZE = 24
GIVEN = ("earlier", "question", "response")
COLUMNS = (*GIVEN, "reflection", "label", "generator", "temperature")


def sample(
    settings: Settings, inputs: Sequence[Row], out: Path, seed: int, candidates: int
) -> None:
    """Add rows to `out` for each input that this model, at this temperature, has not answered."""
    profile = settings.chosen_profile
    if profile.backend != "local":
        raise SetupError("Sampling needs a local model. Choose another profile.")
    if not inputs:
        raise SetupError("No input row has a response, and the split that was asked for.")
    primers, backend = load_primers(settings.primer_file), LocalBackend(settings)
    source = backend.model.name, str(profile.temperature)
    done = {
        _given(row)
        for row in (read_table(out, COLUMNS) if out.exists() else ())
        if (row["generator"], row["temperature"]) == source
    }

    async def answer(batch: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
        rng = random.Random(f"{seed} {batch[0]}")
        choice = rng.randrange(profile.primer_sets or 2**31)
        batch = [given for given in batch for _ in range(candidates)]
        prompts = (
            Prompt.of(draw(primers, profile.primers, response, choice), question, response).noting(
                earlier, ""
            )
            for earlier, question, response in batch
        )
        written = await asyncio.gather(*(backend.generate(p, rng.getrandbits(31)) for p in prompts))
        rows = ((*e, w.reflection, "", *source) for e, w in zip(batch, written, strict=True))
        return list(dict.fromkeys(rows))

    # Like lengths share a batch, which wastes the least padding.
    waiting = sorted(set(map(_given, inputs)) - done, key=lambda e: (len("".join(e)), e))
    size = max(1, BATCH_SIZE // candidates)
    with out.open("a", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if file.tell() == 0:
            writer.writerow(COLUMNS)
        for start in track(range(0, len(waiting), size), "Sampling"):
            batch = waiting[start : start + size]
            writer.writerows(asyncio.run(answer(batch)))
            file.flush()


def _given(row: Row) -> tuple[str, ...]:
    return tuple(row[column] for column in GIVEN)
