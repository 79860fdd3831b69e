"""Transcript coding against AnnoMI's experts. They coded whole turns, so turns are compared."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from rich.progress import track
from scipy.stats import spearmanr
from sklearn.metrics import f1_score

from reflectory import AsyncClient
from reflectory_lab import corpora
from reflectory_lab.datasets import Split
from reflectory_lab.metrics import estimate, grouped

CODES = ("reflection", "complex_reflection", "simple_reflection", "question", "other")


@dataclass(frozen=True)
class Coded:
    """A dialogue: the experts' codes and ours for each counselor turn, and our ratio."""

    video: str
    turns: list[tuple[set[str], set[str]]]
    ratio: float | None

    @property
    def expert_ratio(self) -> float | None:
        counts = Counter(chain.from_iterable(theirs for theirs, _ in self.turns))
        return counts["reflection"] / counts["question"] if counts["question"] else None


async def on_annomi(client: AsyncClient, data: Path | None, split: Split) -> dict[str, str]:
    """Intervals resample whole videos, and for the ratio whole dialogues."""
    coded = []
    for dialogue in track(corpora.annomi_dialogues(data, split), "Coding", transient=True):
        speakers = ["client" if v[0]["interlocutor"] == "client" else "counselor" for v in dialogue]
        reply = await client.transcript(
            {"speaker": speaker, "text": votes[0]["utterance_text"]}
            for speaker, votes in zip(speakers, dialogue, strict=True)
        )
        turns = [
            (_experts(votes), _of_turn({s.code for s in reply.sentences if s.turn == at}))
            for at, votes in enumerate(dialogue)
            if speakers[at] == "counselor"
        ]
        ratio = reply.summary.reflections_to_questions.value
        coded.append(Coded(dialogue[0][0]["video_url"], turns, ratio))
    videos = grouped(coded, lambda each: each.video)
    ratios = [(c.expert_ratio, c.ratio) for c in coded if None not in (c.expert_ratio, c.ratio)]
    return {
        "Counselor turns": f"{sum(len(c.turns) for c in coded)}, in {len(coded)} dialogues",
        **{f"F1: {code}": estimate(partial(_f1, code), videos) for code in CODES},
        f"Spearman of {len(ratios)} dialogues' ratios": estimate(
            lambda pairs: spearmanr(*zip(*pairs, strict=True)).statistic, ratios
        ),
    }


def _experts(votes: corpora.Votes) -> set[str]:
    def most(column: str, value: str) -> bool:
        return 2 * sum(vote[column] == value for vote in votes) > len(votes)

    level = "complex" if most("reflection_subtype", "complex") else "simple"
    found = {f"{level}_reflection": "reflection_exists", "question": "question_exists"}
    return _of_turn({code for code, column in found.items() if most(column, "True")})


def _of_turn(codes: set[str]) -> set[str]:
    """A turn has its deepest reflection and any question. With neither, it is `other`."""
    deepest = [code for code in ("complex_reflection", "simple_reflection") if code in codes][:1]
    return {*deepest, *["reflection"] * len(deepest), *codes & {"question"}} or {"other"}


def _f1(code: str, videos: Sequence[list[Coded]]) -> float:
    rows = [(code in a, code in b) for each in chain(*videos) for a, b in each.turns]
    return float(f1_score(*zip(*rows, strict=True), zero_division=0))
