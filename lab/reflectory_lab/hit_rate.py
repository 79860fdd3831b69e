"""The system's figures, from its replies and their blind labels."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reflectory_lab import trials
from reflectory_lab.datasets import FAILS, PASSES, example_of
from reflectory_lab.filter_evaluation import agreement
from reflectory_lab.metrics import rate
from reflectory_lab.sheets import key_of, read_sheet
from reflectory_lab.trials import SHEET, Trial
from reflectory_shared.errors import SetupError
from reflectory_shared.rubric import LEVELS
from reflectory_shared.table import Row
from reflectory_shared.words import words_of


def measure(folder: Path, min_words: int) -> dict[str, str]:
    """Without the filter, the first candidate would go out. A reply with none is a miss."""
    every = trials.read(folder)
    chosen = [t for t in every if len(t.case.response.split()) >= min_words]
    if not chosen:
        raise SetupError(f"No response in {folder} has {min_words} words.")
    shown, asked = trials.columns(every)
    sheet = read_sheet(folder / SHEET, shown, asked)

    def row_of(trial: Trial, reflection: str) -> Row:
        if row := sheet.get(key_of(trial.shown(reflection), shown)):
            return row
        raise SetupError(f"{folder / SHEET} lacks a candidate: a row was deleted or edited.")

    def of_all(hits: list[bool]) -> str:
        return rate(hits + [False] * (len(chosen) - len(hits)))

    first = [
        (example_of(row_of(t, candidate.reflection)), candidate.score)
        for t in chosen
        for candidate in t.reply.candidates[:1]
    ]
    sent = [(t, row_of(t, t.reply.reflection)) for t in chosen if t.reply.status == "accepted"]
    labels = [example_of(row) for _, row in sent]
    good = [pair for pair, label in zip(sent, labels, strict=True) if label.acceptable]
    figures = {
        "Hit rate without the filter": of_all([example.acceptable for example, _ in first]),
        "Hit rate with the filter": of_all([True] * len(good)),
        "Hit rate of accepted replies": rate([label.acceptable for label in labels]),
        "Accepted, but contradicts or judges": rate(
            [label.fault in ("contradicts", "judges") for label in labels]
        ),
    }
    if "level" in asked:
        figures["Style as asked"] = of_all([_level(row) == t.case.style for t, row in sent])
    if "links" in asked:
        figures["Rightly uses an earlier turn"] = of_all([_yes(row, "links") for _, row in good])
    if "keeps_subject" in asked:
        figures["On the draft's subject"] = of_all([_yes(row, "keeps_subject") for _, row in sent])
    of_filter = agreement(first) if first else {}
    return (
        figures | _unlabelled(chosen) | {f"First candidates. {k}": v for k, v in of_filter.items()}
    )


def _unlabelled(chosen: Sequence[Trial]) -> dict[str, str]:
    replies = [trial.reply for trial in chosen]
    accepted = (words_of(reply.reflection) for reply in replies if reply.status == "accepted")
    openings = [" ".join(words[:2]) for words in accepted]
    [(commonest, _)] = Counter(openings or [""]).most_common(1)
    runs = [[words_of(candidate.reflection) for candidate in r.candidates] for r in replies]
    systems = {f"{', '.join(r.models.values())}; {r.threshold}" for r in replies if r.candidates}
    return {
        "Fallbacks": rate([reply.status == "fallback" for reply in replies]),
        "Stopped by the screen": rate([not reply.candidates for reply in replies]),
        "Mean attempts": f"{sum(reply.attempts for reply in replies) / len(replies):.2f}",
        "Retries that repeat rejected text": rate(
            [run[at] in run[:at] for run in runs for at in range(1, len(run))]
        ),
        f"Commonest opening, {commonest!r}": rate([each == commonest for each in openings]),
        "Models; threshold": " AND ".join(sorted(systems)),
    }


def _level(row: Row) -> str:
    if row["level"].casefold() not in LEVELS:
        raise SetupError(f"{row.place}: the level must be one of {', '.join(LEVELS)}.")
    return row["level"].casefold()


def _yes(row: Row, column: str) -> bool:
    if row[column].casefold() not in (*PASSES, *FAILS):
        raise SetupError(f"{row.place}: {column} must be yes or no.")
    return row[column].casefold() in PASSES
