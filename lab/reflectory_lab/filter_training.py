"""The recipe for the filter's models: MSRP, reflections, three graded passes, then calibration."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score
from torch.nn import functional

from reflectory_lab import corpora, datasets, model_card
from reflectory_lab.datasets import Example
from reflectory_lab.encoder_training import Batch, EncoderTuner, in_batches
from reflectory_lab.training import Objective, Run, Stage
from reflectory_lab.untidiness import untidy
from reflectory_rqc.filter import LABELS, log_odds
from reflectory_shared.errors import SetupError

ANY_FAULT = len(LABELS)
UNTIDY_SHARE = 0.15
GRADE_WEIGHT = 0.6
REVISITED_SHARE = 0.12
AS_CLIENT_SHARE = 0.05
REMINDER_SHARE = 0.06


def _loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Cross-entropy. A target is a fault, which may be any, and the chance that there is none."""
    faults, good = targets[:, :1].long(), targets[:, 1]
    chances = logits.log_softmax(dim=1)
    any_fault = chances[:, 1:].logsumexp(dim=1, keepdim=True)
    of_fault = torch.cat([chances, any_fault], dim=1).gather(1, faults)[:, 0]
    return -(good * chances[:, 0] + (1 - good) * of_fault).mean()


def _auc(logits: torch.Tensor, targets: torch.Tensor) -> float:
    return float(roc_auc_score(targets[:, 1] == 1, log_odds(logits)))


OBJECTIVE = Objective("filter", LABELS, _loss, _auc)


def train_filter(
    run: Run, labels: Sequence[Path], *, msrp: bool, pair: bool, graded: bool = False
) -> None:
    """Train on `labels`, or on the bundled ones if there are none. The test tenth is never read."""
    train = datasets.part(
        datasets.labelled(labels or [datasets.GENERATED, datasets.TWINS]), "train"
    )
    # Twins are easier than real output, so they have no say in the checkpoint or the calibration.
    validation = datasets.part(datasets.labelled(labels or [datasets.GENERATED]), "validation")
    for name, part in (("training", train), ("validation", validation)):
        if len({example.acceptable for example in part}) < 2:
            raise SetupError(
                f"The {name} split ({len(part)} rows) needs both acceptable and unacceptable "
                "reflections. Label more responses: a tenth go to validation."
            )

    stages, uses, seed, epochs = [], [], run.seed, run.epochs
    if msrp:
        sentences, held_out = corpora.msrp(run.data)
        stages.append(Stage("msrp", _batches(sentences, seed), _batches(held_out, seed), 1))
        uses.append((model_card.MSRP, "four fifths of its training part, once"))
    if epochs:
        rng = random.Random(seed)
        rows = _some_untidy(train * epochs, rng)
        source = model_card.own_files(labels) if labels else model_card.LABELLED
        uses.append((source, f"{len(train):,} rows, {model_card.times(epochs)}"))
        if pair:
            rows += _from_pair(run.data, rng)
            use = "a reply at each level to every statement outside its test split, once"
            uses.append((model_card.PAIR, f"{use}, mixed with the above"))
        stages.append(
            Stage("reflections", _batches(rows, seed), _batches(validation, seed), epochs)
        )
    if graded:
        rows = _graded_pass(random.Random(seed))
        stages.append(Stage("graded", _batches(rows, seed), _batches(validation, seed), 1))
        uses.append((model_card.GRADED, f"{len(rows):,} rows, once, after the above"))
        rows, tuned = _tuned_pass(random.Random(seed)), datasets.labelled([datasets.TUNED])
        validation = datasets.part(tuned, "validation")
        stages.append(Stage("tuned", _batches(rows, seed), _batches(validation, seed), 1))
        uses.append((model_card.TUNED, f"{len(rows):,} rows with links and twins, once"))

    tuner = EncoderTuner(run, OBJECTIVE)
    for stage in stages:
        tuner.train(stage)
    if graded:
        rows = _some_untidy(
            datasets.part(datasets.graded(datasets.HARD), "train"), random.Random(seed)
        )
        tuner.train_halfway(Stage("hard", _batches(rows, seed), stages[-1].validation, 1))
        uses.append((model_card.HARD, f"{len(rows):,} rows, once, last, at half strength"))
    if epochs:
        _calibrate(tuner, stages[-1].validation)
    tuner.save(model_card.for_filter(run.base, uses))


def _calibrate(tuner: EncoderTuner, validation: Sequence[Batch]) -> None:
    """Fit a temperature and an offset, and fold them into the head: serving needs neither."""
    logits, targets = tuner.predict(validation)
    good = targets[:, 1] == 1
    peers = torch.where(good, good.sum(), (~good).sum()).double()
    # Good and bad weigh the same, since a labelled set's mix is an accident of its sampling.
    weights = len(good) / 2 / peers
    # Platt's softened targets keep the fit finite where a small set is separated perfectly.
    softened = torch.where(good, 1 - 1 / (peers + 2), 1 / (peers + 2))

    def loss(fit: Sequence[float]) -> float:
        odds = log_odds(logits.double() * fit[0]) + fit[1]
        return float(functional.binary_cross_entropy_with_logits(odds, softened, weights))

    scale, offset = minimize(loss, [1, 0], bounds=[(0.05, 20), (None, None)]).x
    print(f"Calibrated: scale {scale:.2f}, offset {offset:.2f}")
    head = [module for module in tuner.model.modules() if isinstance(module, torch.nn.Linear)][-1]
    with torch.no_grad():
        head.weight.mul_(scale)
        head.bias.mul_(scale)
        head.bias[0] += offset


def _batches(examples: Sequence[Example], seed: int) -> list[Batch]:
    def target(example: Example) -> tuple[int, float]:
        good = float(example.acceptable)
        if example.grade is not None:
            good += GRADE_WEIGHT * (example.grade - good)
        return LABELS.index(example.fault) if example.fault else ANY_FAULT, good

    return in_batches([(e.triple, target(e)) for e in examples], random.Random(seed))


def _graded_pass(rng: random.Random) -> list[Example]:
    """Real output again, since it is the hard part, with enough twins that none is forgotten."""
    rows = datasets.part(datasets.graded(datasets.GENERATED), "train")
    twins = datasets.part(datasets.labelled([datasets.TWINS]), "train")
    rows += rng.sample(twins, int(len(twins) * REVISITED_SHARE))
    good = [twin for twin in twins if twin.acceptable and " your " in twin.reflection]
    rows += map(_as_client, rng.sample(good, min(len(good), int(len(twins) * AS_CLIENT_SHARE))))
    return _some_untidy(rows, rng)


def _tuned_pass(rng: random.Random) -> list[Example]:
    """What the shipped generator gets wrong, and true and false links to earlier turns."""
    files = datasets.TUNED, datasets.LINKS, datasets.CONTESTS
    rows = [row for file in files for row in datasets.part(datasets.graded(file), "train")]
    twins = datasets.part(datasets.labelled([datasets.TWINS]), "train")
    return _some_untidy(rows + rng.sample(twins, int(len(twins) * REMINDER_SHARE)), rng)


def _as_client(example: Example) -> Example:
    """A slip into the client's voice, which an entailment model is apt to let pass."""
    slipped = re.sub(r"^You're\b", "I'm", example.reflection).replace(" your ", " my ")
    return replace(example, reflection=slipped, acceptable=False, fault="malformed")


def _some_untidy(examples: Sequence[Example], rng: random.Random) -> list[Example]:
    """As people type, so that a missing capital or full stop does not come to mean a fault."""
    return [
        replace(e, reflection=untidy(e.reflection)) if rng.random() < UNTIDY_SHARE else e
        for e in examples
    ]


def _from_pair(data: Path | None, rng: random.Random) -> list[Example]:
    """Its rows are long and its faults are easy, so one reply at each level is enough."""
    return [
        Example("", statement.text, reply, acceptable=reply not in statement.non_reflections)
        for statement in corpora.pair(data, "train", "validation")
        for reply in map(
            rng.choice, (statement.complex, statement.simple, statement.non_reflections)
        )
    ]
