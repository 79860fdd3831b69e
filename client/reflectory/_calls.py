"""Everything about a call except the waiting, shared by both clients."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import httpx
from pydantic import BaseModel, HttpUrl, ValidationError

from reflectory_shared.dialogue import TranscriptRequest
from reflectory_shared.errors import BackendError, BackendTimeoutError, SetupError, UnavailableError
from reflectory_shared.hosts import is_local
from reflectory_shared.problems import error_from, invalid
from reflectory_shared.wire import (
    Item,
    ReflectRequest,
    Request,
    RewriteRequest,
    ScoreReply,
    ScreenItem,
    ScreenReply,
)

T = TypeVar("T", bound=BaseModel)

DEFAULT_URL = "http://127.0.0.1:8000"
PART_SIZE = 100
PART_BYTES = 4 * 2**20  # Half of the gateway's limit.

Items = Iterable[Mapping[str, Any]] | Mapping[str, Any]
Conversation = Iterable[Mapping[str, str]] | str


class _AnyNumberOf(Request, Generic[T]):
    items: list[T]


def route_to(url: str | None, api_key: str | None) -> dict[str, Any]:
    """The options that point an httpx client at the gateway."""
    try:
        base_url = str(HttpUrl(url or os.environ.get("REFLECTORY_URL") or DEFAULT_URL))
    except ValidationError:
        raise SetupError(f"The gateway's URL must look like {DEFAULT_URL}.") from None
    key = api_key or os.environ.get("REFLECTORY_API_KEY")
    headers = {"Authorization": f"Bearer {_header('The API key', key)}"} if key else {}
    return {"base_url": base_url, "headers": headers, "trust_env": not is_local(base_url)}


def keyed(key: str | None) -> dict[str, str]:
    return {"Idempotency-Key": _header("idempotency_key", key)} if key else {}


def _header(name: str, value: str) -> str:
    if not (value.isascii() and value.strip().isprintable()):
        raise SetupError(f"{name} may have only printable ASCII characters.")
    return value.strip()


def transcript_body(conversation: Conversation) -> dict[str, Any]:
    if isinstance(conversation, str):
        return _checked(TranscriptRequest, {"text": conversation}).model_dump()
    return _checked(TranscriptRequest, {"turns": list(map(dict, conversation))}).model_dump()


def reflect_body(**fields: Any) -> dict[str, Any]:
    return _checked(ReflectRequest, fields).model_dump(exclude_none=True)


def rewrite_body(**fields: Any) -> dict[str, Any]:
    return _checked(RewriteRequest, fields).model_dump(exclude_none=True)


def score_bodies(items: Items) -> list[dict[str, Any]]:
    return _in_parts(_AnyNumberOf[Item], items)


def screen_bodies(items: Items) -> list[dict[str, Any]]:
    return _in_parts(_AnyNumberOf[ScreenItem], items)


def _in_parts(model: type[Request], items: Items) -> list[dict[str, Any]]:
    """Check the whole list before any is sent, so that a fault is named by its place in it."""
    rows = [items] if isinstance(items, Mapping) else items
    listed = [dict(row) if isinstance(row, Mapping) else row for row in rows]
    parts: list[list[Any]] = [[]]  # The gateway refuses an empty list.
    filled = 0
    for item in _checked(model, {"items": listed}).model_dump()["items"]:
        size = len(json.dumps(item))
        if parts[-1] and (len(parts[-1]) == PART_SIZE or filled + size > PART_BYTES):
            parts.append([])
            filled = 0
        parts[-1].append(item)
        filled += size
    return [{"items": part} for part in parts]


def joined_screens(parts: Sequence[ScreenReply]) -> ScreenReply:
    return parts[0].model_copy(update={"results": [r for part in parts for r in part.results]})


def joined(parts: Sequence[ScoreReply]) -> ScoreReply:
    if len(parts) == 1:
        return parts[0]
    from reflectory_shared.summary import summarize  # SciPy takes a second to import.

    results = [result for part in parts for result in part.results]
    summary = summarize([result.acceptable for result in results])
    return parts[0].model_copy(update={"results": results, "summary": summary})


def parsed(reply: httpx.Response, reply_type: type[T]) -> T:
    if not reply.is_success:
        raise error_from(reply)
    try:
        return reply_type.model_validate_json(reply.content)
    except ValidationError:
        raise BackendError("The reply is not from a Reflectory gateway.") from None


@contextmanager
def reaching(url: httpx.URL) -> Iterator[None]:
    where = url.netloc.decode()
    try:
        yield
    except httpx.TimeoutException as error:
        raise BackendTimeoutError(f"The gateway at {where} did not answer in time.") from error
    except httpx.HTTPError as error:
        raise UnavailableError(f"Cannot reach a gateway at {where}.") from error


def _checked(model: type[T], fields: dict[str, Any]) -> T:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise invalid(error.errors()) from None
