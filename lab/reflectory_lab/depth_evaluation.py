"""A depth scorer on PAIR's test split, on held-out AnnoMI dialogues, and in behaviour checks."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, combinations, product
from pathlib import Path
from statistics import fmean
from typing import Any

from scipy.stats import kendalltau, pearsonr, spearmanr
from sklearn.metrics import f1_score, roc_auc_score

from reflectory_lab import corpora, datasets
from reflectory_lab.corpora import Statement
from reflectory_lab.datasets import Split
from reflectory_lab.metrics import estimate, grouped, rate
from reflectory_lab.scoring import Scorer
from reflectory_shared.inner import Triple
from reflectory_shared.rubric import LEVELS, SIMPLE_FROM, Level, level_of
from reflectory_shared.table import read_table

TUPLE_LEVELS = (2, 1, 0, 0, 0, 0)  # CR, SR, two NR, then another statement's CR and SR.
ALIKE = 0.2


@dataclass(frozen=True)
class Ranked:
    """One statement's tuples of depths, and the figures that are means over them."""

    tuples: list[tuple[float, ...]]
    recall: float
    kendall: float

    @classmethod
    def of(cls, tuples: list[tuple[float, ...]]) -> "Ranked":
        """A tie for the top shares the credit, and a tuple of equal depths orders nothing."""
        return cls(
            tuples,
            fmean((t[0] == max(t)) / t.count(max(t)) for t in tuples),
            fmean(
                kendalltau(t, TUPLE_LEVELS[: len(t)]).statistic if len(set(t)) > 1 else 0
                for t in tuples
            ),
        )


def on_pair(scorer: Scorer, statements: Sequence[Statement]) -> dict[str, str]:
    """The paper's table. Intervals resample whole statements."""
    rng = random.Random(0)
    tuples = []
    for s in statements:
        other = rng.choice([each for each in statements if each is not s])
        mismatched = rng.choice(other.complex), other.simple[0]
        choices = product(s.complex, s.simple, combinations(s.non_reflections, 2))
        tuples.append([(s.text, (cr, sr, *nr, *mismatched)) for cr, sr, nr in choices])
    depth = _look_up(scorer, ((text, r) for text, replies in chain(*tuples) for r in replies))
    figures = {}
    for prefix, size in (("", 4), ("With mismatches: ", 6)):
        ranked = [
            Ranked.of([tuple(depth[text, r] for r in replies[:size]) for text, replies in own])
            for own in tuples
        ]
        if not prefix:
            figures["Recall@1"] = estimate(lambda rs: fmean(r.recall for r in rs), ranked)
        figures[f"{prefix}Pearson"] = estimate(partial(_pooled, pearsonr), ranked)
        figures[f"{prefix}Spearman"] = estimate(partial(_pooled, spearmanr), ranked)
        figures[f"{prefix}Kendall"] = estimate(lambda rs: fmean(r.kendall for r in rs), ranked)
    return figures


def _pooled(correlation: Callable[..., Any], ranked: Sequence[Ranked]) -> float:
    tuples = [each for statement in ranked for each in statement.tuples]
    levels = TUPLE_LEVELS[: len(tuples[0])] * len(tuples)
    return float(correlation(list(chain(*tuples)), levels).statistic)


def on_annomi(scorer: Scorer, data: Path | None, split: Split) -> dict[str, str]:
    """Intervals resample whole videos."""
    utterances = corpora.annomi(data, split)
    scored = list(zip(utterances, scorer([u.triple for u in utterances]), strict=True))
    videos = [
        [(LEVELS.index(u.level), depth) for u, depth in video]
        for video in grouped(scored, lambda row: row[0].video)
    ]

    def auc(drawn: Sequence[list[tuple[int, float]]]) -> float:
        levels, depths = zip(*chain(*drawn), strict=True)
        return float(roc_auc_score([level > 0 for level in levels], depths))

    def f1(wanted: Level, drawn: Sequence[list[tuple[int, float]]]) -> float:
        rows = [(LEVELS[at] == wanted, level_of(depth) == wanted) for at, depth in chain(*drawn)]
        return float(f1_score(*zip(*rows, strict=True), zero_division=0))

    return {
        "Counselor turns": f"{len(utterances)}, in {len(videos)} videos",
        "AUC, reflection against other speech": estimate(auc, videos),
        **{f"F1: {level}": estimate(partial(f1, level), videos) for level in LEVELS},
    }


def behaviour(scorer: Scorer) -> dict[str, str]:
    """The paper's five checks as failure rates, and how far depth follows length."""
    kinds = "reflection", "paraphrase", "untidy", "long", "opener", "short", "opener_and_short"
    rows = list(read_table(datasets.BEHAVIOUR, ("response", *kinds)))
    depth = _look_up(scorer, ((row["response"], row[kind]) for row in rows for kind in kinds))
    of = {kind: [depth[row["response"], row[kind]] for row in rows] for kind in kinds}

    def not_low(kind: str) -> str:
        return rate([each >= SIMPLE_FROM for each in of[kind]])

    def not_alike(kind: str) -> str:
        return rate([abs(a - b) > ALIKE for a, b in zip(of["reflection"], of[kind], strict=True)])

    def with_length(*among: str) -> str:
        units = [[(len(row[k].split()), of[k][at]) for k in among] for at, row in enumerate(rows)]
        return estimate(lambda us: spearmanr(*zip(*chain(*us), strict=True)).statistic, units)

    return {
        "Fails: a long non-reflection is low": not_low("long"),
        "Fails: a bare opener is low": not_low("opener"),
        "Fails: paraphrases are alike": not_alike("paraphrase"),
        "Fails: typos and punctuation change little": not_alike("untidy"),
        "Fails: an opener before a non-reflection is low": not_low("opener_and_short"),
        "Spearman with length, all replies": with_length("reflection", "long", "short"),
        "Spearman with length, reflections": with_length("reflection"),
    }


def _look_up(scorer: Scorer, pairs: Iterable[tuple[str, str]]) -> dict[tuple[str, str], float]:
    """Each pair of statement and reply is scored once."""
    distinct = list(dict.fromkeys(pairs))
    triples = [Triple(question="", response=said, reflection=reply) for said, reply in distinct]
    return dict(zip(distinct, scorer(triples), strict=True))
