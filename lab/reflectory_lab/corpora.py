"""The public corpora, and our own statements in PAIR's form, each with its splits."""

import csv
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TextIO

from reflectory_lab import datasets, sources
from reflectory_lab.datasets import Example, Split, digest
from reflectory_shared.dialogue import latest_words
from reflectory_shared.inner import Triple
from reflectory_shared.rubric import Level
from reflectory_shared.table import read_table
from reflectory_shared.words import likeness, words_of

REWORDED_LIKENESS = 0.5

Votes = list[dict[str, str]]  # A turn of AnnoMI, with a row for each annotator.


@dataclass(frozen=True)
class Statement:
    """What a client said, with replies at each level."""

    text: str
    complex: tuple[str, ...]
    simple: tuple[str, ...]
    non_reflections: tuple[str, ...]

    def answered(self, reply: str) -> Triple:
        return Triple(question="", response=self.text, reflection=reply)


@dataclass(frozen=True)
class Utterance:
    """A counselor's turn in a recorded dialogue, after what the client last said."""

    triple: Triple
    level: Level
    video: str


def msrp(folder: Path | None) -> tuple[list[Example], list[Example]]:
    """MSRP's training part as training and validation pairs; a paraphrase counts as acceptable."""
    with _open(sources.MSRP, folder) as file:
        examples = [
            Example("", row["#1 String"], row["#2 String"], row["Quality"] == "1")
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]
    return (
        [example for example in examples if digest(example.response) % 5 != 0],
        [example for example in examples if digest(example.response) % 5 == 0],
    )


def pair(folder: Path | None, *splits: Split) -> list[Statement]:
    """Each statement has two complex reflections, one simple one and five non-reflections."""
    with _open(sources.PAIR, folder) as file:
        rows = [[cell.strip() for cell in row] for row in csv.reader(file)]
    held_out = [words_of(row[0]) for row in rows if _fifth_held_out(row[0]) == "test"]

    def leaks(text: str) -> bool:
        """A few statements are rewordings of a test statement."""
        words = words_of(text)
        return any(likeness(words, other) > REWORDED_LIKENESS for other in held_out)

    return [
        Statement(text, (first, second), (simple,), tuple(filter(None, others)))
        for text, first, second, simple, *others, _topic in rows
        if (split := _fifth_held_out(text)) in splits and (split == "test" or not leaks(text))
    ]


def written(split: Split) -> list[Statement]:
    """Ours: typed as well as spoken, and with no level given away by its length or opener."""
    columns = "response", "complex", "simple", "non_reflection", "another"
    return [
        Statement(text, (deep,), (simple,), tuple(others))
        for text, deep, simple, *others in (
            [row[column] for column in columns] for row in read_table(datasets.LEVELS, columns)
        )
        if datasets.split_of(text) == split
    ]


def paraphrased(split: Split) -> list[Statement]:
    """Ours too: each reflection in two wordings, and a non-reflection that opens like one."""
    columns = "complex", "complex_again", "simple", "simple_again", "non_reflection", "disguised"
    statements = []
    for row in read_table(datasets.PARAPHRASES, ("question", "response", *columns)):
        if datasets.split_of(row["response"]) == split:
            text, replies = f"{row['question']} {row['response']}", tuple(row[c] for c in columns)
            statements.append(Statement(text.strip(), replies[:2], replies[2:4], replies[4:]))
    return statements


def annomi_dialogues(folder: Path | None, split: Split) -> list[list[Votes]]:
    """Each dialogue's turns. Split by video, since some hold two dialogues."""
    turns: defaultdict[tuple[int, int], Votes] = defaultdict(list)
    with _open(sources.ANNOMI, folder) as file:
        for row in csv.DictReader(file):
            if _fifth_held_out(row["video_url"]) == split:
                turns[int(row["transcript_id"]), int(row["utterance_id"])].append(row)
    return [[turns[key] for key in own] for _, own in groupby(sorted(turns), lambda key: key[0])]


def annomi(folder: Path | None, split: Split) -> list[Utterance]:
    """Annotators are merged by majority."""
    utterances = []
    for dialogue in annomi_dialogues(folder, split):
        said: list[str] = []
        for votes in dialogue:
            text = votes[0]["utterance_text"]
            if votes[0]["interlocutor"] == "client":
                said = latest_words(said, text)
            elif said:
                triple = Triple(question="", response=" ".join(said), reflection=text)
                utterances.append(Utterance(triple, _majority(votes), votes[0]["video_url"]))
    return utterances


def _majority(votes: Votes) -> Level:
    behaviours = Counter(vote["main_therapist_behaviour"] for vote in votes)
    if behaviours.most_common(1)[0][0] != "reflection":
        return "non_reflection"
    kinds = Counter(vote["reflection_subtype"] for vote in votes)
    return "complex" if kinds["complex"] > kinds["simple"] else "simple"


def _fifth_held_out(key: str) -> Split:
    """A fifth for test, and a tenth for validation."""
    tenth = digest(key) % 10
    return "test" if tenth % 5 == 0 else "validation" if tenth == 1 else "train"


def _open(source: sources.Source, folder: Path | None) -> TextIO:
    return source.fetch(folder).open(encoding="utf-8-sig", newline="")
