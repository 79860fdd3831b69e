"""A rate with Wilson's interval."""

from collections.abc import Sequence

from scipy.stats import binomtest

from reflectory_shared.wire import Summary


def summarize(hits: Sequence[bool]) -> Summary:
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return Summary(
        count=len(hits),
        estimated_hit_rate=round(sum(hits) / len(hits), 4),
        ci95=(round(low, 4), round(high, 4)),
    )
