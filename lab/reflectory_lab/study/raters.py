"""Blind sheets for people to label, and what their labels say of a system and of the filter."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

from sklearn.metrics import cohen_kappa_score, confusion_matrix, roc_curve

from reflectory_lab.datasets import Example, example_of
from reflectory_lab.metrics import grouped, rate
from reflectory_lab.study.files import ROLES
from reflectory_lab.study.findings import Finding
from reflectory_lab.study.results import Scored
from reflectory_shared.errors import SetupError
from reflectory_shared.table import Row, read_table, write_table

Labels = dict[str, Example]  # By a row's id.


def export(rows: Iterable[Scored], out: Path, count: int | None) -> int:
    """An id is a hash, so their order is a shuffle, and its start a random sample."""
    if out.exists():
        raise SetupError(f"{out} exists, and may hold someone's labels. Choose another name.")
    unique = {row.id: row for row in rows if row.acceptability is not None}
    chosen = sorted(unique.items())[:count]
    lines = [(name, row.question, row.response, row.reflection, "") for name, row in chosen]
    write_table(out, ("id", *ROLES, "label"), lines)
    return len(lines)


def read(sheet: Path, rows: Sequence[Scored]) -> Labels:
    """The text comes from the results, since a spreadsheet may have changed the sheet's."""
    known, labels = {row.id: row for row in rows}, Labels()
    for line in read_table(sheet, ("id", "label")):
        if not line["label"]:
            continue
        if not (row := known.get(name := line["id"].casefold())):
            raise SetupError(f"{line.place}: the results have no row with this id.")
        texts = {column: getattr(row, column) for column in ROLES}
        label = example_of(Row(line.place, texts | {"label": line["label"]}))
        if labels.setdefault(name, label) != label:
            raise SetupError(f"{line.place}: this id has two labels. Give each rater a sheet.")
    if not labels:
        raise SetupError(f"{sheet} has no labels yet.")
    return labels


def majority(raters: Sequence[Labels]) -> Labels:
    """A tie is a miss: a wrong reflection costs more than a lost one."""
    merged = {}
    for name in {name: None for labels in raters for name in labels}:
        votes = [labels[name] for labels in raters if name in labels]
        good = 2 * sum(vote.acceptable for vote in votes) > len(votes)
        [(merged[name], _)] = Counter(v for v in votes if v.acceptable == good).most_common(1)
    return merged


def save(labels: Labels, out: Path) -> None:
    """In the form that `train rqc --labels` takes."""
    lines = (
        (e.question, e.response, e.reflection, e.fault or ("yes" if e.acceptable else "no"))
        for e in labels.values()
    )
    write_table(out, (*ROLES, "label"), lines)


def true_hits(rows: Sequence[Scored], labels: Labels) -> list[bool]:
    """A reply with no candidate is a miss. Those count in the share that was labelled."""
    written = [row for row in rows if row.acceptability is not None]
    hits = [labels[row.id].acceptable for row in written if row.id in labels]
    unwritten = sum(row.acceptability is None and not row.error for row in rows)
    return hits + [False] * round(unwritten * (len(hits) / len(written) if written else 1))


def findings(rows: Sequence[Scored], raters: dict[str, Labels]) -> list[Finding]:
    labels = majority(list(raters.values()))
    groups = {own[0].group: own for own in grouped(rows, lambda row: row.group) if own[0].group}
    rates = [(name, rate(true_hits(own, labels))) for name, own in [*groups.items(), ("All", rows)]]
    judged = {row.id: row for row in rows if row.id in labels}
    good = [labels[name].acceptable for name in judged]
    matrix = confusion_matrix(good, [r.acceptable for r in judged.values()], labels=[True, False])

    verdicts = {name: {k: e.acceptable for k, e in own.items()} for name, own in raters.items()}
    verdicts["the filter"] = {name: row.acceptable for name, row in judged.items()}
    kappas = [
        (f"{a} and {b}", *_kappa(verdicts[a], verdicts[b])) for a, b in combinations(verdicts, 2)
    ]
    note = "By the raters' majority. A tie is a miss, and so is a fallback."
    return [
        Finding("True hit rate", ("Rows", "Rate (95% interval)"), rates, note),
        Finding("Agreement", ("Between", "Rows", "Cohen's kappa"), kappas),
        Finding(
            "Confusion matrix",
            ("The raters say", "The filter passed", "The filter rejected"),
            [("Good", *matrix[0]), ("Bad", *matrix[1])],
        ),
        Finding(
            "Threshold", note=_threshold(good, [r.acceptability or 0 for r in judged.values()])
        ),
    ]


def _kappa(first: dict[str, bool], second: dict[str, bool]) -> tuple[int, str]:
    pairs = [(first[name], second[name]) for name in first if name in second]
    if len({verdict for pair in pairs for verdict in pair}) < 2:
        return len(pairs), "undefined"
    return len(pairs), f"{cohen_kappa_score(*zip(*pairs, strict=True)):.2f}"


def _threshold(good: list[bool], scores: list[float]) -> str:
    if len(set(good)) < 2:
        return "A suggestion needs both good and bad rows."
    points = zip(*roc_curve(good, scores), strict=True)
    usable = [
        (passed - slipped, cut, passed, slipped) for slipped, passed, cut in points if 0 < cut <= 1
    ]
    if not usable:
        return "No threshold tells these rows apart."
    _, cut, passed, slipped = max(usable)
    return (
        f"REFLECTORY_THRESHOLD={cut:g} does best on these rows (Youden's J): it passes "
        f"{passed:.2f} of the good and rejects {1 - slipped:.2f} of the bad. Check it on others."
    )
