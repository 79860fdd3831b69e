"""How well the filter agrees with labels."""

from collections.abc import Sequence
from dataclasses import astuple
from itertools import chain
from pathlib import Path
from statistics import fmean

from sklearn.metrics import cohen_kappa_score, confusion_matrix, roc_auc_score

from reflectory_gateway.rules import broken_rules
from reflectory_gateway.scoring import to_score
from reflectory_lab import datasets
from reflectory_lab.datasets import Example
from reflectory_lab.metrics import estimate, grouped, rate
from reflectory_lab.scoring import in_order
from reflectory_rqc.filter import Filter
from reflectory_shared.errors import SetupError
from reflectory_shared.rubric import FAULTS
from reflectory_shared.settings import Settings
from reflectory_shared.wire import Score

THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
CALIBRATION_BANDS = 5

Judged = Sequence[tuple[Example, Score]]


def evaluate_filter(
    settings: Settings, labels: Sequence[Path], split: datasets.Split | None, *, rules: bool
) -> dict[str, str]:
    rows = datasets.labelled(labels)
    examples = datasets.part(rows, split) if split else rows
    if not examples:
        raise SetupError("No labelled row falls in that split.")
    quality, triples = Filter(settings), [example.triple for example in examples]
    judged = []
    for example, verdict in zip(examples, in_order(quality.classify, triples), strict=True):
        broken = broken_rules(example.response, example.reflection) if rules else []
        judged.append((example, to_score(verdict, broken, settings.threshold)))
    setup = {
        "Weights": ", ".join(quality.models.values()),
        "Rows": f"{len(examples)} of {len(rows)}, split {split or 'all'}",
    }
    return setup | agreement(judged) | _calibration(judged) | _thresholds(judged)


def agreement(judged: Judged) -> dict[str, str]:
    """Sensitivity is the share of good reflections passed; specificity, of bad ones rejected."""
    good, passed = [e.acceptable for e, _ in judged], [s.acceptable for _, s in judged]
    matrix = confusion_matrix(good, passed, labels=[True, False])
    figures = {
        "Accuracy": rate([e.acceptable == s.acceptable for e, s in judged]),
        "Sensitivity": rate([s.acceptable for e, s in judged if e.acceptable]),
        "Specificity": rate([not s.acceptable for e, s in judged if not e.acceptable]),
        "Good: passed, rejected": f"{matrix[0, 0]}, {matrix[0, 1]}",
        "Bad: passed, rejected": f"{matrix[1, 0]}, {matrix[1, 1]}",
    }
    if len(set(good)) == 2:
        figures["AUC"] = estimate(_auc, grouped(judged, lambda row: row[0].response))
    for fault in FAULTS:
        if caught := [not s.acceptable for e, s in judged if e.fault == fault]:
            figures[f"Caught: {fault}"] = rate(caught)
    if named := [e.fault in s.reasons for e, s in judged if e.fault]:
        figures["Caught, with the right reason"] = rate(named)
    return figures


def between_labellers() -> dict[str, str]:
    """No filter can be shown to do better than the labels agree with each other."""
    first = {astuple(e)[:3]: e for e in datasets.labelled([datasets.GENERATED])}
    pairs = [(first[astuple(e)[:3]], e) for e in datasets.labelled([datasets.RELABELLED])]

    def kappa(labels: Sequence[tuple[object, object]]) -> float:
        return float(cohen_kappa_score(*zip(*labels, strict=True)))

    return {
        "Same verdict": rate([a.acceptable == b.acceptable for a, b in pairs]),
        "Kappa, verdicts": estimate(kappa, [(a.acceptable, b.acceptable) for a, b in pairs]),
        "Kappa, codes": estimate(kappa, [(a.fault, b.fault) for a, b in pairs]),
    }


def _auc(groups: Sequence[Judged]) -> float:
    rows = list(chain(*groups))
    good = [example.acceptable for example, _ in rows]
    if len(set(good)) < 2:  # A resample of a very small set.
        return 0.5
    return float(roc_auc_score(good, [score.acceptability for _, score in rows]))


def _calibration(judged: Judged) -> dict[str, str]:
    """In a calibrated filter, each band's share of good reflections is its mean acceptability."""
    bands = grouped(
        sorted(judged, key=lambda row: row[1].acceptability),
        lambda row: min(int(row[1].acceptability * CALIBRATION_BANDS), CALIBRATION_BANDS - 1),
    )
    return {
        f"Good, at a mean acceptability of {fmean(s.acceptability for _, s in band):.2f}": rate(
            [example.acceptable for example, _ in band]
        )
        for band in bands
    }


def _thresholds(judged: Judged) -> dict[str, str]:
    figures = {}
    for threshold in THRESHOLDS:
        passed = [example.acceptable for example, s in judged if s.acceptability >= threshold]
        good, total = passed.count(True), sum(example.acceptable for example, _ in judged)
        figures[f"Passed at {threshold}"] = (
            f"{good}/{total} good, {len(passed) - good}/{len(judged) - total} bad"
        )
    return figures
