"""Teach a generator to prefer its better candidates to its worse ones for the same input."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional

from reflectory_generator.prompt import Prompt
from reflectory_lab.datasets import Example

CONTESTS = 5  # To a sequence.
GOOD = 0.7  # A candidate with this grade is also imitated.
GAP = 0.35  # Two grades that are closer say nothing about which is better.
SHARPNESS, MARGIN, IMITATION = 3.0, 1.0, 0.7

Graded = tuple[str, float]
Contest = tuple[str, list[Graded]]  # A prompt, and the candidates that complete it.


@dataclass(frozen=True)
class Tree:
    """Contests that share their primers, each of which is a prompt and its reflection."""

    primers: Sequence[tuple[str, str]]
    contests: Sequence[Contest]


def contests(examples: Sequence[Example], rng: random.Random) -> list[list[Contest]]:
    """Each input that has a good candidate and a clearly worse one, in groups."""
    every = defaultdict(list)
    for e in examples:
        prompt = Prompt.of([], e.question, e.response).noting(e.earlier, "")
        every[prompt.text].append((e.reflection, e.grade or 0))
    clear = []
    for text, candidates in every.items():
        grades = [grade for _, grade in candidates]
        if max(grades) >= max(GOOD, min(grades) + GAP):
            clear.append((text, candidates))
    rng.shuffle(clear)
    return [clear[start : start + CONTESTS] for start in range(0, len(clear), CONTESTS)]


def collate(tokenizer: Any, trees: list[Tree]) -> dict[str, Any]:
    """One sequence, in which a token sees only its own branch, so that no prompt is read twice.

    Each label is a token, the numbers of its candidate and its contest, and the candidate's grade.
    """
    ids: list[int] = []
    paths: list[list[int]] = []  # What each token sees, itself last.
    before: list[int] = []  # The token from which each label is predicted.
    labels: list[tuple[int, int, int, float]] = []

    def grow(path: list[int], text: str) -> list[int]:
        for token in tokenizer.encode(text, add_special_tokens=not path, split_special_tokens=True):
            paths.append(path := [*path, len(ids)])
            ids.append(token)
        return path

    def teach(path: list[int], text: str, contest: int, grade: float) -> list[int]:
        longer, candidate = grow(path, text), labels[-1][1] + 1 if labels else 0
        before.extend(longer[len(path) - 1 : -1])
        labels.extend((ids[at], candidate, contest, grade) for at in longer[len(path) :])
        return longer

    for tree in trees:
        trunk: list[int] = []
        for prompt, reflection in tree.primers:
            asked = grow(trunk, f"\n{prompt}" if trunk else prompt)
            trunk = teach(asked, f" {reflection}\n", asked[-1], 1)
        for prompt, candidates in tree.contests:
            asked = grow(trunk, f"\n{prompt}")
            for reflection, grade in candidates:
                teach(asked, f" {reflection}\n", asked[-1], grade)

    mask = torch.full((len(ids), len(ids)), -torch.inf)
    for row, path in zip(mask, paths, strict=True):
        row[path] = 0
    return {
        "input_ids": torch.tensor([ids]),
        "position_ids": torch.tensor([[len(path) - 1 for path in paths]]),
        "attention_mask": mask[None, None],
        "logits_to_keep": before,
        "labels": torch.tensor([labels], dtype=torch.float32),
    }


def loss(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """SimPO's loss (Meng et al. 2024) on each clear pair, and the usual one on good candidates."""
    tokens, candidates = labels[0, :, :2].long().T
    members = functional.one_hot(candidates).T
    mean = members / members.sum(dim=1, keepdim=True)
    merits = -mean @ functional.cross_entropy(logits[0], tokens, reduction="none")
    contest, grades = labels[0, members.argmax(dim=1), 2:].T
    good = grades >= GOOD - 1e-6
    beats = good[:, None] & (contest[:, None] == contest) & (grades[:, None] - grades > GAP)
    leads = (merits[:, None] - merits)[beats]
    return functional.softplus(MARGIN - SHARPNESS * leads).mean() - IMITATION * merits[good].mean()
