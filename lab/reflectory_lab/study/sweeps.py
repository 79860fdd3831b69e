"""An experiment's findings: a rate for each point, curves, and the filter's predicted gain."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from reflectory_lab.metrics import grouped, rate
from reflectory_lab.study import charts, raters, rates
from reflectory_lab.study.findings import Finding
from reflectory_lab.study.journal import Journal
from reflectory_lab.study.plan import Plan
from reflectory_lab.study.results import Scored, scored

NUMBERS = ("primers", "temperature", "top_p", "top_k", "good_enough")


def findings(plan: Plan, journal: Journal, sheets: Sequence[Path]) -> list[Finding]:
    """With labelled sheets, the curves and the predictions rest on those, not on the filter."""
    rows = [scored(entry, entry["point"]) for entry in journal]
    points = {own[0].group: own for own in grouped(rows, lambda row: row.group)}
    labels = raters.majority([raters.read(sheet, rows) for sheet in sheets])
    hits = {
        name: raters.true_hits(own, labels) if labels else [row.acceptable for row in own]
        for name, own in points.items()
    }
    measure = "Labelled hit rate" if labels else "The filter's pass rate"

    found = rates.summarise(rows, figures=True)
    extra = []
    if labels:
        labelled = [(name, rate(own)) for name, own in hits.items()]
        extra.append(Finding(measure, ("Point", "Rate (95% interval)"), labelled))
    if axis := next((name for name in NUMBERS if name in plan.varied), None):
        lines: dict[str, dict[float, list[bool]]] = {}
        for point in plan.points:
            if own := hits[plan.label(point)]:
                lines.setdefault(plan.label(point, axis), {})[point[axis]] = own
        extra.append(Finding("Sweep", figure=charts.curves(axis, measure, lines), detail=True))
    if "filter" in plan.varied:
        table = []
        for point in filter(lambda point: point["filter"], plan.points):
            off, on = plan.label(point | {"filter": False}), plan.label(point)
            if hits[off]:
                predictions = predicted(fmean(hits[off]), *_filter(plan, points[off], labels))
                name = plan.label(point, "filter") or "All"
                table.append((name, rate(hits[off]), rate(hits[on]), *predictions))
        header = "Point", "Filter off", "Filter on", "1-(1-h)(1-c)", "hs/(hs+(1-h)(1-c))"
        note = (
            f"{measure}, and two predictions of it from the rate with the filter off (h), and the "
            "filter's sensitivity (s) and specificity (c). The first is the paper's, and leaves "
            "out the retries' own errors. Only labels can test either."
        )
        extra.append(Finding("Measured and predicted", header, table, note))
    systems = {name: None for entry in journal for name in entry["models"].values()}
    return [found[0], *extra, *found[1:], Finding("Models", note=", ".join(systems))]


def predicted(native: float, sensitivity: float, specificity: float) -> tuple[str, str]:
    good, bad = native * sensitivity, (1 - native) * (1 - specificity)
    return f"{1 - bad:.2f}", f"{good / (good + bad):.2f}" if good + bad else "undefined"


def _filter(plan: Plan, rows: list[Scored], labels: raters.Labels) -> tuple[float, float]:
    """Its sensitivity and specificity on these rows, or else the plan's."""
    judged = [(labels[row.id].acceptable, row.acceptable) for row in rows if row.id in labels]
    return (
        fmean([passed for good, passed in judged if good] or [plan.sensitivity]),
        fmean([not passed for good, passed in judged if not good] or [plan.specificity]),
    )
