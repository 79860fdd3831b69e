"""Errors as RFC 9457 problem documents, in both directions."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

import httpx
from pydantic import BaseModel, ValidationError

from reflectory_shared.errors import BackendError, InvalidRequestError, ReflectoryError

MEDIA_TYPE = "application/problem+json"
FAULTS_PER_OBJECT = 5
_NAME = re.compile(r"[\w\[\]-]{1,40}")


class Problem(BaseModel):
    """`code` is stable; `detail` names the field or the cause."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    transient: bool = False

    @classmethod
    def of(cls, status: int, code: str, detail: str, transient: bool = False) -> "Problem":
        title = HTTPStatus(status).phrase
        return cls(title=title, status=status, code=code, detail=detail, transient=transient)


def error_from(reply: httpx.Response) -> ReflectoryError:
    """The error that a failed reply stands for, even one with a code that is new to us."""
    try:
        problem = Problem.model_validate_json(reply.content)
    except ValidationError:
        problem = Problem(
            title=reply.reason_phrase,
            status=reply.status_code,
            code=BackendError.code,
            detail=f"HTTP {reply.status_code}, without a problem document.",
        )
    error = ReflectoryError(problem.detail, retry_after=retry_after(reply.headers))
    error.status, error.code, error.transient = problem.status, problem.code, problem.transient
    return error


def retry_after(headers: Mapping[str, str]) -> int | None:
    seconds = headers.get("retry-after", "")
    return int(seconds) if seconds.isdecimal() else None


def invalid(faults: Iterable[Mapping[str, Any]]) -> InvalidRequestError:
    """Name each of pydantic's faults by its place, such as items[3].response, without its value."""
    seen: Counter[tuple[str | int, ...]] = Counter()
    lines = []
    for fault in faults:
        location = fault["loc"]
        seen[location[:-1]] += 1
        if seen[location[:-1]] <= FAULTS_PER_OBJECT or isinstance(location[-1], int):
            message = fault["msg"]
            if fault["type"] == "union_tag_invalid":  # Pydantic's own message quotes the value.
                message = "{discriminator} must be one of {expected_tags}".format(**fault["ctx"])
            lines.append(f"{_place(location)}: {message}")
    return InvalidRequestError("; ".join(lines))


def _place(location: Iterable[str | int]) -> str:
    return "".join(map(_step, location)).removeprefix(".") or "body"


def _step(key: str | int) -> str:
    """A table read without its header makes keys of a client's text, so only names are echoed."""
    if isinstance(key, int):
        return f"[{key}]"
    return f".{key}" if _NAME.fullmatch(key) else ".(a key that is not a name)"
