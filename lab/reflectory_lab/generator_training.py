"""Tune a causal model on packs of triples, so that it learns in the few-shot format."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from reflectory_generator.prompt import Prompt
from reflectory_lab import datasets, model_card, preferences
from reflectory_lab.datasets import Split
from reflectory_lab.training import Run, Stage, Tuner, lower_layers
from reflectory_shared.errors import SetupError
from reflectory_shared.runtime import loading
from reflectory_shared.table import Row, read_table

PACK_TRIPLES = 9  # Eight primers and a target.
PACK_CHARACTERS = 3000  # About 800 tokens, within GPT-2's context.
STYLED_SHARE = 0.3  # Of simple reflections. A complex one always shows its level.
TUNED_LAYERS = 16
REVISITED_TRIPLES = (
    2  # As primers in the second stage, so that styles and drafts are not forgotten.
)
IGNORED = -100

Pack = list[tuple[str, str]]  # Each triple's prompt, and the reflection that completes it.


def train_generator(run: Run, paths: Sequence[Path]) -> None:
    train: list[Row] = []
    validation: list[Row] = []
    for row in chain(*map(_triples, paths or [datasets.REFLECTIONS])):
        held_out = datasets.split_of(row["response"]) == "validation"
        (validation if held_out else train).append(row)
    if not (train and validation):
        raise SetupError("Too few triples. Write more responses: a tenth go to validation.")

    run.begin()
    with loading(run.base):
        tokenizer = AutoTokenizer.from_pretrained(run.base)
        pretrained = AutoModelForCausalLM.from_pretrained(run.base, dtype=torch.float32)
    rng = random.Random(run.seed)
    packs = [pack for _ in range(run.epochs) for pack in _packs(train, rng)]
    frozen = lower_layers(pretrained, TUNED_LAYERS)
    tuner = Tuner(
        run, pretrained, partial(collate, tokenizer), task_type="CAUSAL_LM", exclude_modules=frozen
    )
    tuner.train(Stage("generator", packs, _packs(validation, rng), run.epochs))
    source = model_card.own_files(paths) if paths else model_card.REFLECTIONS
    use = f"{len(train):,} triples, {model_card.times(run.epochs)}, {PACK_TRIPLES} to a sequence"
    uses = [(source, use)]
    if not paths:
        trees, held_out_trees = _trees("train", train, rng), _trees("validation", validation, rng)
        branching = partial(preferences.collate, tokenizer)
        tuner.train(Stage("preferences", trees, held_out_trees, 1, preferences.loss, branching))
        contests = sum(len(tree.contests) for tree in trees)
        uses.append((model_card.CONTESTS, f"{contests:,} inputs, once, better against worse"))
    tuner.save(model_card.for_generator(run.base, uses))


def _trees(split: Split, triples: Sequence[Row], rng: random.Random) -> list[preferences.Tree]:
    candidates = datasets.part(datasets.graded(datasets.CONTESTS), split)
    return [
        preferences.Tree(_packs(rng.sample(triples, REVISITED_TRIPLES), rng)[0], contests)
        for contests in preferences.contests(candidates, rng)
    ]


def collate(tokenizer: Any, packs: list[Pack]) -> dict[str, Any]:
    """The loss covers each reflection and the line break that ends it, and no client's words."""
    rows = []
    for pack in packs:
        text, taught = "", set[int]()
        for prompt, reflection in pack:
            start = len(text) + len(prompt)
            text += f"{prompt} {reflection}\n\n"
            taught.update(range(start, len(text) - 1))
        # The last break stands alone, as it does when the model is about to write one.
        tokens = tokenizer(text[:-1], split_special_tokens=True, return_offsets_mapping=True)
        pairs = zip(tokens["input_ids"], tokens["offset_mapping"], strict=True)
        rows.append([(at, at if start in taught else IGNORED) for at, (start, _) in pairs])
    width = max(map(len, rows))
    both = torch.tensor([(row + [(0, IGNORED)] * width)[:width] for row in rows])
    # Logits over a whole vocabulary are dear, so only those that are taught are computed.
    following = both[:, 1:, 1]
    kept = (following != IGNORED).any(dim=0).nonzero()[:, 0]
    labels = following[:, kept]
    return {
        "input_ids": both[..., 0],
        "logits_to_keep": kept.tolist(),
        "labels": labels,
        "shift_labels": labels,
    }


def _triples(path: Path) -> list[Row]:
    optional = "question", "level", "earlier", "draft"
    rows = list(read_table(path, ("response", "reflection"), optional))
    for row in rows:
        if not (row["response"] and row["reflection"]):
            raise SetupError(f"{row.place}: a triple needs both a response and a reflection.")
        if len("".join(row.cells.values())) > PACK_CHARACTERS:
            raise SetupError(f"{row.place}: a triple may have {PACK_CHARACTERS:,} characters.")
        if row["level"].casefold() not in ("", "simple", "complex"):
            raise SetupError(f"{row.place}: the level must be simple, complex or empty.")
    return rows


def _packs(rows: Sequence[Row], rng: random.Random) -> list[Pack]:
    packs: list[Pack] = []
    for row in rng.sample(rows, len(rows)):
        prompt = Prompt.of([], row["question"], row["response"]).noting(
            row["earlier"], row["draft"]
        )
        # So the model guesses at a feeling only when asked to: a small one often guesses wrong.
        level = row["level"].casefold()
        style = level if level == "complex" or rng.random() < STYLED_SHARE else ""
        triple = replace(prompt, style=style).text, " ".join(row["reflection"].split())
        if packs and _has_room(packs[-1], triple):
            packs[-1].append(triple)
        else:
            packs.append([triple])
    return packs


def _has_room(pack: Pack, triple: tuple[str, str]) -> bool:
    return len(pack) < PACK_TRIPLES and len("".join(chain(*pack, triple))) <= PACK_CHARACTERS
