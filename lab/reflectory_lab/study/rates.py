"""Pass rates by group, and two systems compared on the same inputs."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean

from scipy.stats import binomtest, wilcoxon

from reflectory_lab.metrics import estimate, rate
from reflectory_lab.study.findings import Finding
from reflectory_lab.study.results import Scored
from reflectory_shared.errors import SetupError

BANDS = 20
WORST_ROWS = 20
FLATTERY = (
    "The filter judged these rates, and it makes mistakes. It flatters output which that same "
    "filter chose. For a true hit rate, have people label a sheet: `reflectory labels export`."
)


def summarise(rows: Iterable[Scored], *, figures: bool) -> list[Finding]:
    """One pass, which keeps no more of the text than the worst rows."""
    hits: defaultdict[str, list[bool]] = defaultdict(list)
    faults: Counter[str] = Counter()
    bands = {"Acceptability": [0] * BANDS, "Depth": [0] * BANDS}
    worst: list[tuple[float, int, Scored]] = []
    errors = 0
    for number, row in enumerate(rows):
        if row.error:
            errors += 1
            continue
        hits[row.group].append(row.acceptable)
        faults.update(row.reasons)
        for counts, score in zip(bands.values(), (row.acceptability, row.depth), strict=True):
            if score is not None:
                counts[min(int(score * BANDS), BANDS - 1)] += 1
        if row.acceptability is not None:
            push = heapq.heappush if len(worst) < WORST_ROWS else heapq.heappushpop
            push(worst, (-row.acceptability, -number, row))

    table = [(group, rate(own)) for group, own in hits.items() if group]
    table.append(("All", rate([hit for own in hits.values() for hit in own])))
    left_out = f" Rows left out for an error: {errors}." if errors else ""
    findings = [Finding("Pass rate", ("Rows", "Rate (95% interval)"), table, FLATTERY + left_out)]
    if faults:
        findings.append(Finding("Faults", ("Code", "Rows"), faults.most_common()))
    if figures:
        from reflectory_lab.study import charts  # Matplotlib takes a second to import.

        lowest = [
            (r.response, r.reflection, f"{-score:.2f}", ", ".join(r.reasons))
            for score, _, r in sorted(worst, reverse=True)
        ]
        header = "Response", "Reflection", "Acceptability", "Reasons"
        findings.append(Finding("Scores", figure=charts.histograms(bands), detail=True))
        findings.append(Finding("The worst rows", header, lowest, detail=True))
    return findings


def compare(rows: Iterable[Scored], first: str, second: str) -> Finding:
    """Rows are paired by their question and response. A system's repeats of one are averaged."""
    hits: dict[str, dict[tuple[str, str], list[bool]]] = {first: {}, second: {}}
    for row in rows:
        if row.group in hits and not row.error:
            hits[row.group].setdefault((row.question, row.response), []).append(row.acceptable)
    shared = [key for key in hits[first] if key in hits[second]]
    if not shared or first == second:
        raise SetupError(
            f"{first!r} and {second!r} must be two groups of --by with inputs in common."
        )
    gaps = [fmean(hits[first][key]) - fmean(hits[second][key]) for key in shared]
    wins, losses = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
    if all(gap in (-1, 0, 1) for gap in gaps):
        test, chance = (
            "McNemar's exact test",
            binomtest(wins, wins + losses).pvalue if any(gaps) else 1,
        )
    else:
        test, chance = "Wilcoxon's signed-rank test", wilcoxon(gaps).pvalue
    table = [
        ("Inputs in common", len(shared)),
        (f"Better with {first}", wins),
        (f"Better with {second}", losses),
        (
            "Difference in rate (95% interval)",
            estimate(fmean, gaps if len(set(gaps)) > 1 else gaps[:1]),
        ),
        (f"p, by {test}", f"{chance:.3g}"),
    ]
    return Finding(f"{first} against {second}", ("Measure", "Figure"), table)
