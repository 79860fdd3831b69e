"""The blocking client and its asyncio twin."""

from collections.abc import Iterable, Mapping
from typing import Any, Self, TypedDict, Unpack

import httpx

from reflectory import _calls
from reflectory._calls import T
from reflectory_shared.wire import OnReject, ReflectReply, ScoreReply

DEFAULT_TIMEOUT_S = 1260.0  # Just over the gateway's default deadlines for five attempts.

Items = Iterable[Mapping[str, Any]] | Mapping[str, Any]


class ReflectOptions(TypedDict, total=False):
    """The optional fields of POST /reflect."""

    primers: int | None
    max_attempts: int
    on_reject: OnReject
    seed: int | None


class Client:
    """Talks to the gateway at `url`, or else at REFLECTORY_URL, or else at 127.0.0.1:8000.

    `timeout` is in seconds, for each request. Every failure is a ReflectoryError.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        timeout: float | None = DEFAULT_TIMEOUT_S,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._http = httpx.Client(**_calls.route_to(url), timeout=timeout, transport=transport)

    def reflect(
        self, response: str, *, question: str = "", **options: Unpack[ReflectOptions]
    ) -> ReflectReply:
        """Reflect what a client said. Branch on the reply's `status`."""
        body = _calls.reflect_body(response=response, question=question, **options)
        return self._post("/reflect", body, ReflectReply)

    def score(self, items: Items) -> ScoreReply:
        """Score any number of items: response, reflection, and optionally question and id."""
        bodies = _calls.score_bodies(items)
        return _calls.joined([self._post("/score", body, ScoreReply) for body in bodies])

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _post(self, path: str, body: dict[str, Any], reply_type: type[T]) -> T:
        with _calls.reaching(self._http.base_url):
            return _calls.parsed(self._http.post(path, json=body), reply_type)


class AsyncClient:
    """`Client`, for asyncio."""

    def __init__(
        self,
        url: str | None = None,
        *,
        timeout: float | None = DEFAULT_TIMEOUT_S,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._http = httpx.AsyncClient(**_calls.route_to(url), timeout=timeout, transport=transport)

    async def reflect(
        self, response: str, *, question: str = "", **options: Unpack[ReflectOptions]
    ) -> ReflectReply:
        """See `Client.reflect`."""
        body = _calls.reflect_body(response=response, question=question, **options)
        return await self._post("/reflect", body, ReflectReply)

    async def score(self, items: Items) -> ScoreReply:
        """See `Client.score`."""
        bodies = _calls.score_bodies(items)
        return _calls.joined([await self._post("/score", body, ScoreReply) for body in bodies])

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def _post(self, path: str, body: dict[str, Any], reply_type: type[T]) -> T:
        with _calls.reaching(self._http.base_url):
            return _calls.parsed(await self._http.post(path, json=body), reply_type)
