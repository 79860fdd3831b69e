"""The recipes of the shipped PAIR scorer, and of the paper's six systems."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import torch
from scipy.stats import pearsonr
from torch.nn import functional

from reflectory_lab import corpora, model_card
from reflectory_lab.corpora import Statement
from reflectory_lab.encoder_training import Batch, EncoderTuner, in_batches
from reflectory_lab.training import Objective, Run, Stage
from reflectory_lab.untidiness import mistyped
from reflectory_rqc.depth import LABELS, depth_of
from reflectory_shared.errors import SetupError
from reflectory_shared.inner import Triple
from reflectory_shared.rubric import LEVELS
from reflectory_shared.table import name_of, read_table

# Targets: the three levels, then a reflection that was written for another statement.
NR, SR, CR, OTHER_SR, OTHER_CR = range(5)
MARGIN = 0.5
GAP = ((CR, SR, MARGIN), (SR, NR, MARGIN), (CR, NR, 2 * MARGIN))
PROMPT_AWARE = ((CR, OTHER_CR, 2 * MARGIN), (SR, OTHER_SR, MARGIN))


def margin_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Each hinge is a mean over all such pairs, so one batch holds every tuple of a statement."""
    depths = depth_of(logits)
    hinges = (
        (margin - depths[targets == high, None] + depths[targets == low]).relu()
        for high, low, margin in (*GAP, *PROMPT_AWARE)
    )
    return sum((hinge.mean() for hinge in hinges if hinge.numel()), 0 * depths.sum())


def _levels(targets: torch.Tensor) -> torch.Tensor:
    return targets.where(targets <= CR, NR)


def _classifier_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return functional.cross_entropy(logits, _levels(targets))


def _regressor_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return functional.mse_loss(depth_of(logits), _levels(targets) / 2)


def _anchored_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Margins only order the replies. Cross-entropy holds each level inside its band."""
    anchor = functional.binary_cross_entropy_with_logits(logits[:, 0], _levels(targets) / 2)
    return margin_loss(logits, targets) + anchor


def steady_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Also draws a statement's reflections of one level together, however each is worded."""
    depths = depth_of(logits)
    gaps = (torch.pdist(depths[targets == level, None], p=1) for level in (CR, SR))
    return sum((gap.mean() for gap in gaps if gap.numel()), _anchored_loss(logits, targets))


def _pearson(logits: torch.Tensor, targets: torch.Tensor) -> float:
    return float(pearsonr(depth_of(logits), _levels(targets)).statistic)


SHIPPED = Objective("anchored", LABELS, _anchored_loss, _pearson)
BASELINES = (
    Objective("classifier", LEVELS, _classifier_loss, _pearson),
    Objective("regressor", LABELS, _regressor_loss, _pearson),
    Objective("pair", LABELS, margin_loss, _pearson),
)


def train_pair(run: Run, labels: Sequence[Path], *, annomi: bool) -> None:
    own = _levelled(labels)
    rng, data, epochs = random.Random(run.seed), run.data, run.epochs
    public, ours = corpora.pair(data, "train"), corpora.written("train")
    validation = _tuples(corpora.pair(data, "validation"), rng)
    validation += _tuples(corpora.written("validation"), rng)
    train = [batch for _ in range(epochs) for batch in _tuples(public, rng)]
    train += _tuples(ours, rng) + _tuples(ours, rng)
    uses = [
        (model_card.PAIR, f"{len(public)} statements, {model_card.times(epochs)}"),
        (model_card.WRITTEN_LEVELS, f"{len(ours)} statements, twice"),
    ]
    spoken: list[Batch] = []
    if annomi:
        turns = corpora.annomi(data, "train")
        spoken = in_batches([(u.triple, LEVELS.index(u.level)) for u in turns], rng)
        uses.append((model_card.ANNOMI, f"{len(turns):,} counselor turns, once"))

    if own:
        train += in_batches(own * epochs, rng)
        uses.append((model_card.own_files(labels), f"{len(own):,} rows, in both stages"))

    reworded = corpora.paraphrased("train")
    mixed = [_with_typos(statement, rng) for statement in (*public, *reworded, *reworded)]
    steadying = _tuples(mixed, rng) + rng.sample(spoken, len(spoken) // 3) + in_batches(own, rng)
    use = f"{len(reworded)} statements, twice, mixed with PAIR and a third of any AnnoMI"
    uses.append((model_card.PARAPHRASES, f"In a second stage, kept at half strength: {use}"))

    tuner = EncoderTuner(run, SHIPPED)
    tuner.train(Stage("depth", train + spoken, validation, epochs))
    validation = validation + _tuples(corpora.paraphrased("validation"), rng)
    tuner.train_halfway(Stage("steady", steadying, validation, 1, steady_loss))
    losses = "both margin losses and cross-entropy, and then to score rewordings alike"
    tuner.save(model_card.for_depth(run.base, losses, uses))


def train_baselines(run: Run) -> None:
    """Six folders in `out`: each objective without and with mismatches, for the same steps."""
    statements, validation = corpora.pair(run.data, "train"), corpora.pair(run.data, "validation")
    uses = [(model_card.PAIR, f"{len(statements)} statements, {model_card.times(run.epochs)}")]
    for objective, mismatches in product(BASELINES, (False, True)):
        name = objective.name + ("" if mismatches else "-no-mismatches")
        tuples = partial(_tuples, rng=random.Random(run.seed), mismatches=mismatches)
        train = [batch for _ in range(run.epochs) for batch in tuples(statements)]
        tuner = EncoderTuner(replace(run, out=run.out / name), objective)
        tuner.train(Stage(name, train, tuples(validation), 1))
        tuner.save(model_card.for_depth(run.base, f"the recipe of the baseline {name}", uses))


def _levelled(paths: Sequence[Path]) -> Batch:
    """A row with no level, such as one that a course has yet to score, is left out."""
    rows: Batch = []
    for path in paths:
        for row in read_table(path, ("response", "reflection", "level"), ("question",)):
            level = name_of(row["level"]).replace(" ", "_")
            if level not in ("", *LEVELS):
                raise SetupError(f"{row.place}: the level must be one of {', '.join(LEVELS)}.")
            if level:
                texts = {name: row[name] for name in ("question", "response", "reflection")}
                rows.append((Triple(**texts), LEVELS.index(level)))
    return rows


def _with_typos(statement: Statement, rng: random.Random) -> Statement:
    """One reflection gains a mistyped copy. Non-reflections are as often untidy."""
    wrong = tuple(mistyped(r, rng) if rng.random() < 0.2 else r for r in statement.non_reflections)
    deep, simple = statement.complex, statement.simple
    if rng.random() < 0.5:
        deep += (mistyped(rng.choice(deep), rng),)
    else:
        simple += (mistyped(rng.choice(simple), rng),)
    return Statement(statement.text, deep, simple, wrong)


def _tuples(
    statements: Sequence[Statement], rng: random.Random, mismatches: bool = True
) -> list[Batch]:
    """A batch for each statement: its reflections, and three of its non-reflections at most."""
    batches: list[Batch] = []
    for statement in statements:
        wrong = rng.sample(statement.non_reflections, min(3, len(statement.non_reflections)))
        replies = {CR: statement.complex, SR: statement.simple, NR: wrong}
        if mismatches:
            others = [other for other in statements if other.text != statement.text]
            first, second = rng.choices(others, k=2)
            replies |= {OTHER_CR: [rng.choice(first.complex)], OTHER_SR: second.simple[:1]}
        batches.append(
            [(statement.answered(reply), kind) for kind in replies for reply in replies[kind]]
        )
    return batches
