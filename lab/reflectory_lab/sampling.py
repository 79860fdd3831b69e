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
from reflectory_lab.datasets import Exchange
from reflectory_shared.errors import SetupError
from reflectory_shared.settings import Settings
from reflectory_shared.table import read_table

BATCH_SIZE = 24
COLUMNS = ("question", "response", "reflection", "label", "generator", "temperature")


def sample(settings: Settings, inputs: Sequence[Exchange], out: Path, seed: int) -> None:
    """Add a row to `out` for each input that this model, at this temperature, has not answered."""
    profile = settings.chosen_profile
    if profile.backend != "local":
        raise SetupError("Sampling needs a local model. Choose another profile.")
    if not inputs:
        raise SetupError("No input row has a response, and the split that was asked for.")
    primers, backend = load_primers(settings.primer_file), LocalBackend(settings)
    source = backend.model.name, str(profile.temperature)
    done = {
        (row["question"], row["response"])
        for row in (read_table(out, COLUMNS) if out.exists() else ())
        if (row["generator"], row["temperature"]) == source
    }

    async def answer(batch: list[Exchange]) -> list[tuple[str, ...]]:
        rng = random.Random(f"{seed} {batch[0]}")
        choice = rng.randrange(profile.primer_sets or 2**31)
        prompts = (Prompt.of(draw(primers, profile.primers, r, choice), q, r) for q, r in batch)
        written = await asyncio.gather(*(backend.generate(p, rng.getrandbits(31)) for p in prompts))
        return [(*e, w.reflection, "", *source) for e, w in zip(batch, written, strict=True)]

    # Like lengths share a batch, which wastes the least padding.
    waiting = sorted(set(inputs) - done, key=lambda pair: (len("".join(pair)), pair))
    with out.open("a", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if file.tell() == 0:
            writer.writerow(COLUMNS)
        for start in track(range(0, len(waiting), BATCH_SIZE), "Sampling"):
            batch = waiting[start : start + BATCH_SIZE]
            writer.writerows(asyncio.run(answer(batch)))
            file.flush()
