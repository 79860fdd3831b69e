"""How well the filter agrees with labels."""

from collections.abc import Sequence

from sklearn.metrics import confusion_matrix, roc_auc_score

from reflectory_lab.datasets import FAULTS, Example
from reflectory_shared.summary import summarize
from reflectory_shared.wire import Score


def rate(hits: Sequence[bool]) -> str:
    """A share with Wilson's 95% interval and its counts."""
    if not hits:
        return "no rows"
    summary = summarize(hits)
    low, high = summary.ci95
    return f"{summary.estimated_hit_rate:.2f} ({low:.2f} to {high:.2f}), {sum(hits)}/{len(hits)}"


def agreement(examples: Sequence[Example], scores: Sequence[Score]) -> dict[str, str]:
    """Sensitivity is the share of good reflections passed; specificity, of bad ones rejected."""
    good = [example.acceptable for example in examples]
    passed = [score.acceptable for score in scores]
    judged = list(zip(examples, passed, strict=True))
    matrix = confusion_matrix(good, passed, labels=[True, False])
    figures = {
        "Accuracy": rate([example.acceptable == verdict for example, verdict in judged]),
        "Sensitivity": rate([verdict for example, verdict in judged if example.acceptable]),
        "Specificity": rate([not verdict for example, verdict in judged if not example.acceptable]),
        "Good: passed, rejected": f"{matrix[0, 0]}, {matrix[0, 1]}",
        "Bad: passed, rejected": f"{matrix[1, 0]}, {matrix[1, 1]}",
    }
    if len(set(good)) == 2:
        figures["AUC"] = f"{roc_auc_score(good, [score.acceptability for score in scores]):.2f}"
    for fault in FAULTS:
        if caught := [not verdict for example, verdict in judged if example.fault == fault]:
            figures[f"Caught: {fault}"] = rate(caught)
    return figures
