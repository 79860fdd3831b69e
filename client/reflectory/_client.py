"""The blocking client and its asyncio twin."""

from typing import Any, Self, TypedDict, Unpack

import httpx

from reflectory import _calls
from reflectory._calls import Conversation, Items, T
from reflectory_shared.dialogue import TranscriptReply
from reflectory_shared.wire import OnReject, ReflectReply, ScoreReply, ScreenReply, Style

DEFAULT_TIMEOUT_S = 1380.0  # Over the gateway's default deadline for a part of 100 long items.


class ReflectOptions(TypedDict, total=False):
    """The optional fields of POST /reflect."""

    primers: int | None
    max_attempts: int
    on_reject: OnReject
    seed: int | None
    style: Style
    history: list[dict[str, str]]
    timeout_ms: int | None


class Client:
    """Talks to the gateway at `url`, or else at REFLECTORY_URL, or else at 127.0.0.1:8000.

    `api_key` defaults to REFLECTORY_API_KEY. `timeout` is in seconds, for each request. Every
    failure is a ReflectoryError.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float | None = DEFAULT_TIMEOUT_S,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._http = httpx.Client(
            **_calls.route_to(url, api_key), timeout=timeout, transport=transport
        )

    def reflect(
        self,
        response: str,
        *,
        question: str = "",
        idempotency_key: str | None = None,
        **options: Unpack[ReflectOptions],
    ) -> ReflectReply:
        """Reflect what a client said. Branch on the reply's `status`."""
        body = _calls.reflect_body(response=response, question=question, **options)
        return self._post("/reflect", body, ReflectReply, idempotency_key)

    def score(self, items: Items) -> ScoreReply:
        """Score any number of items: response and reflection; question, history and id if any."""
        bodies = _calls.score_bodies(items)
        return _calls.joined([self._post("/score", body, ScoreReply) for body in bodies])

    def rewrite(
        self,
        response: str,
        draft: str,
        *,
        question: str = "",
        idempotency_key: str | None = None,
        **options: Unpack[ReflectOptions],
    ) -> ReflectReply:
        """Turn a draft reply into a reflection on the same subject."""
        body = _calls.rewrite_body(
            response=response, reflection=draft, question=question, **options
        )
        return self._post("/rewrite", body, ReflectReply, idempotency_key)

    def screen(self, items: Items) -> ScreenReply:
        """Check any number of items for a crisis: response, and optionally question and id."""
        bodies = _calls.screen_bodies(items)
        return _calls.joined_screens([self._post("/screen", body, ScreenReply) for body in bodies])

    def transcript(self, conversation: Conversation) -> TranscriptReply:
        """Code a conversation: turns of speaker and text, or "Counselor: ... Client: ..." lines."""
        return self._post("/transcript", _calls.transcript_body(conversation), TranscriptReply)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _post(
        self, path: str, body: dict[str, Any], reply_type: type[T], key: str | None = None
    ) -> T:
        with _calls.reaching(self._http.base_url):
            return _calls.parsed(
                self._http.post(path, json=body, headers=_calls.keyed(key)), reply_type
            )


class AsyncClient:
    """`Client`, for asyncio."""

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float | None = DEFAULT_TIMEOUT_S,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._http = httpx.AsyncClient(
            **_calls.route_to(url, api_key), timeout=timeout, transport=transport
        )

    async def reflect(
        self,
        response: str,
        *,
        question: str = "",
        idempotency_key: str | None = None,
        **options: Unpack[ReflectOptions],
    ) -> ReflectReply:
        """See `Client.reflect`."""
        body = _calls.reflect_body(response=response, question=question, **options)
        return await self._post("/reflect", body, ReflectReply, idempotency_key)

    async def score(self, items: Items) -> ScoreReply:
        """See `Client.score`."""
        bodies = _calls.score_bodies(items)
        return _calls.joined([await self._post("/score", body, ScoreReply) for body in bodies])

    async def rewrite(
        self,
        response: str,
        draft: str,
        *,
        question: str = "",
        idempotency_key: str | None = None,
        **options: Unpack[ReflectOptions],
    ) -> ReflectReply:
        """See `Client.rewrite`."""
        body = _calls.rewrite_body(
            response=response, reflection=draft, question=question, **options
        )
        return await self._post("/rewrite", body, ReflectReply, idempotency_key)

    async def screen(self, items: Items) -> ScreenReply:
        """See `Client.screen`."""
        bodies = _calls.screen_bodies(items)
        return _calls.joined_screens([await self._post("/screen", b, ScreenReply) for b in bodies])

    async def transcript(self, conversation: Conversation) -> TranscriptReply:
        """See `Client.transcript`."""
        body = _calls.transcript_body(conversation)
        return await self._post("/transcript", body, TranscriptReply)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def _post(
        self, path: str, body: dict[str, Any], reply_type: type[T], key: str | None = None
    ) -> T:
        with _calls.reaching(self._http.base_url):
            return _calls.parsed(
                await self._http.post(path, json=body, headers=_calls.keyed(key)), reply_type
            )
