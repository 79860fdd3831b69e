"""Inputs for measuring the whole system: from a table, from whole chats, or from PAIR."""

import random
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError

from reflectory_lab import corpora, datasets
from reflectory_shared.errors import SetupError
from reflectory_shared.wire import Style, Turn

MIN_EARLIER_TURNS = 4


class Case(BaseModel):
    question: str
    response: str
    history: list[Turn] = []
    draft: str = ""
    style: Style = "any"


def _tidy(turn: Any) -> Any:
    """An export may have more keys, and capitals in a speaker's name."""
    if not isinstance(turn, dict):
        return turn
    return {"speaker": str(turn.get("speaker")).strip().casefold(), "text": turn.get("text")}


class _Chat(BaseModel):
    turns: list[Annotated[Turn, BeforeValidator(_tidy)]]
    split: str = ""


def from_file(path: Path, split: str | None) -> list[Case]:
    if path.suffix.casefold() == ".jsonl":
        chats = (c for c in _chats(path) if not split or c.split.casefold() == split.casefold())
        return [case for chat in chats for case in _answers(chat.turns)]
    return [
        Case(question=row["question"], response=row["response"], draft=row["draft"])
        for row in datasets.inputs(path, split, "draft")
    ]


def from_pair(data: Path | None, *, drafts: bool) -> list[Case]:
    return [
        Case(question="", response=statement.text, draft=draft)
        for statement in corpora.pair(data, "test")
        for draft in (statement.non_reflections if drafts else [""])
    ]


def choose(
    cases: list[Case], rows: int, min_words: int, max_words: int | None, *, styles: bool
) -> list[Case]:
    """A fixed random sample. A larger one begins with the smaller."""
    random.Random(0).shuffle(cases)
    sized = ((case, len(case.response.split())) for case in cases)
    chosen = [case for case, words in sized if min_words <= words <= (max_words or words)][:rows]
    if not chosen:
        raise SetupError("No input has that split and that many words.")
    for at, case in enumerate(chosen if styles else ()):
        case.style = "complex" if at % 2 else "simple"
    return chosen


def _chats(path: Path) -> Iterator[_Chat]:
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            try:
                if text := line.decode("utf-8-sig").strip():
                    yield _Chat.model_validate_json(text)
            except (UnicodeDecodeError, ValidationError):
                raise SetupError(
                    f"{path}, line {number}: a chat is a line of UTF-8 JSON, whose `turns` each "
                    "have a `speaker` (client or counselor) and a `text`."
                ) from None


def _answers(turns: list[Turn]) -> Iterator[Case]:
    """The question is the last sentence of the counselor's turn. The rest of it is history."""
    for at, (asked, answer) in enumerate(pairwise(turns)):
        if at >= MIN_EARLIER_TURNS and (asked.speaker, answer.speaker) == ("counselor", "client"):
            *said, question = re.split(r"(?<=[.!?])\s+", asked.text)
            last = [Turn(speaker="counselor", text=" ".join(said))] if said else []
            yield Case(question=question, response=answer.text, history=[*turns[:at], *last])
