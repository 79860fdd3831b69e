"""Figures with their intervals."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from scipy.stats import bootstrap

from reflectory_shared.summary import summarize

T = TypeVar("T")

RESAMPLES = 500


def rate(hits: Sequence[bool]) -> str:
    """A share with Wilson's 95% interval and its counts."""
    if not hits:
        return "no rows"
    summary = summarize(hits)
    low, high = summary.ci95
    return f"{summary.estimated_hit_rate:.2f} ({low:.2f} to {high:.2f}), {sum(hits)}/{len(hits)}"


def estimate(statistic: Callable[[Sequence[T]], float], units: Sequence[T]) -> str:
    """A statistic with its 95% bootstrap interval. Rows that belong together are one unit."""
    if len(units) < 2:
        return f"{statistic(units):.2f}"
    low, high = bootstrap(
        (range(len(units)),),
        lambda drawn: statistic([units[int(at)] for at in drawn]),
        n_resamples=RESAMPLES,
        method="percentile",
        rng=0,
    ).confidence_interval
    return f"{statistic(units):.2f} ({low:.2f} to {high:.2f})"


def grouped(rows: Sequence[T], key: Callable[[T], object]) -> list[list[T]]:
    groups: dict[object, list[T]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return list(groups.values())
