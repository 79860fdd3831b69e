"""Write the generator's unfiltered output for many inputs, as rows to be labelled."""

import csv
import random
from collections.abc import Sequence
from pathlib import Path

import torch
from rich.progress import track

from reflectory_generator.local import LocalBackend
from reflectory_generator.primers import load_primers
from reflectory_generator.prompt import Prompt
from reflectory_lab.datasets import Exchange
from reflectory_shared.errors import SetupError
from reflectory_shared.settings import Settings
from reflectory_shared.table import read_table
from reflectory_shared.words import words_of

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
    source = backend.name, str(profile.temperature)
    done = {
        (row["question"], row["response"])
        for row in (read_table(out, COLUMNS) if out.exists() else ())
        if (row["generator"], row["temperature"]) == source
    }
    # Like lengths share a batch, which wastes the least padding.
    waiting = sorted(set(inputs) - done, key=lambda pair: (len("".join(pair)), pair))
    with out.open("a", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if file.tell() == 0:
            writer.writerow(COLUMNS)
        for start in track(range(0, len(waiting), BATCH_SIZE), "Sampling"):
            batch = waiting[start : start + BATCH_SIZE]
            rng = random.Random(f"{seed} {batch[0]}")
            own = [words_of(response) for _, response in batch]
            others = [primer for primer in primers if words_of(primer.response) not in own]
            drawn = rng.sample(others, min(profile.primers, len(others)))
            prompts = [backend.fit(Prompt.of(drawn, *exchange)) for exchange in batch]
            outputs = complete_together(backend, prompts, rng.getrandbits(31))
            for exchange, (reflection, _) in zip(batch, outputs, strict=True):
                writer.writerow((*exchange, reflection, "", *source))
            file.flush()


def complete_together(
    backend: LocalBackend, prompts: Sequence[Prompt], seed: int
) -> list[tuple[str, bool]]:
    """Complete prompts that share their primers, encoding the shared start only once."""
    rows = [backend.encode(prompt) for prompt in prompts]
    differing = (at for at, ids in enumerate(zip(*rows, strict=False)) if len(set(ids)) > 1)
    shared = next(differing, min(map(len, rows)) - 1)
    width = max(map(len, rows))
    # Padding sits between the shared start and each row's own text, hidden by the mask.
    ids = [row[:shared] + row[:1] * (width - len(row)) + row[shared:] for row in rows]
    mask = [[1] * shared + [0] * (width - len(row)) + [1] * (len(row) - shared) for row in rows]
    device = backend.model.device
    with torch.inference_mode():
        start = torch.tensor([rows[0][:shared]], device=device)
        cache = backend.model(start, logits_to_keep=1).cache
        cache.batch_repeat_interleave(len(rows))
        return backend.complete(
            torch.tensor(ids), seed, attention_mask=torch.tensor(mask, device=device), cache=cache
        )
