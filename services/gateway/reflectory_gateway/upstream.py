"""The gateway's calls to the two services behind it, in one process or over a network."""

import asyncio
from typing import Self, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from reflectory_shared import context, metrics
from reflectory_shared.errors import (
    BackendError,
    BackendTimeoutError,
    ReflectoryError,
    UnavailableError,
    UnreachableError,
)
from reflectory_shared.inner import (
    Classified,
    ClassifyRequest,
    Depth,
    DepthRequest,
    Depths,
    Generated,
    GenerateRequest,
    RiskRequest,
    Risks,
    Triple,
    Written,
)
from reflectory_shared.problems import error_from
from reflectory_shared.settings import Settings
from reflectory_shared.wire import ScreenItem

T = TypeVar("T", bound=BaseModel)

SECONDS_PER_ITEM = 5
SCREENED_CHARACTERS_PER_S = 300
READY_TIMEOUT_S = 4
RETRY_AFTER_S = 5


class Upstream:
    def __init__(
        self, generator: httpx.AsyncClient, rqc: httpx.AsyncClient, timeout_s: float
    ) -> None:
        self._clients = {"generator": generator, "rqc": rqc}
        self._timeout_s = timeout_s

    @classmethod
    def over_network(cls, settings: Settings) -> Self:
        """No proxy variable diverts a client's text, and no pool hides a full queue."""
        limits = httpx.Limits(
            max_connections=None, max_keepalive_connections=20, keepalive_expiry=2
        )
        generator, rqc = (
            httpx.AsyncClient(base_url=str(url), trust_env=False, limits=limits)
            for url in (settings.generator_url, settings.rqc_url)
        )
        return cls(generator, rqc, settings.backend_timeout_s)

    async def generate(self, request: GenerateRequest) -> list[Generated]:
        written = await self._post("generator", "/generate", request, Written, self._timeout_s)
        return written.candidates

    async def judge(self, triple: Triple) -> Depth:
        return await self._post("generator", "/judge", triple, Depth, self._timeout_s)

    async def classify(self, triples: list[Triple], *, depth: bool) -> Classified:
        deadline = self._timeout_s + SECONDS_PER_ITEM * (len(triples) - 1)
        request = ClassifyRequest(triples=triples, depth=depth)
        return await self._post("rqc", "/classify", request, Classified, deadline)

    async def depths(self, triples: list[Triple]) -> list[Depth]:
        request, deadline = DepthRequest(triples=triples), self._timeout_s + len(triples)
        return (await self._post("rqc", "/depth", request, Depths, deadline)).depths

    async def risks(self, items: list[ScreenItem]) -> Risks:
        characters = sum(len(item.question + item.response) for item in items)
        deadline = self._timeout_s + len(items) - 1 + characters // SCREENED_CHARACTERS_PER_S
        return await self._post("rqc", "/risk", RiskRequest(items=items), Risks, deadline)

    async def check(self) -> None:
        try:
            for service in self._clients:
                await self._call(service, "GET", "/ready", None, READY_TIMEOUT_S)
        except ReflectoryError as error:
            raise UnavailableError(error.detail, retry_after=RETRY_AFTER_S) from None

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    async def _post(
        self, service: str, path: str, body: BaseModel, reply_type: type[T], seconds: float
    ) -> T:
        with metrics.STAGE_SECONDS.labels(path.removeprefix("/")).time():
            reply = await self._call(service, "POST", path, body, seconds)
        try:
            return reply_type.model_validate_json(reply.content)
        except ValidationError:
            raise BackendError(f"The {service} service gave a reply that is unreadable.") from None

    async def _call(
        self, service: str, method: str, path: str, body: BaseModel | None, seconds: float
    ) -> httpx.Response:
        json = body and body.model_dump()
        try:
            # httpx's own timeouts do not apply to an ASGI transport.
            async with asyncio.timeout(seconds):
                reply = await self._clients[service].request(
                    method, path, json=json, headers=context.headers(), timeout=None
                )
        except TimeoutError:
            detail = f"The {service} service did not answer in {seconds:g} s."
            raise BackendTimeoutError(detail) from None
        except httpx.HTTPError:
            raise UnreachableError(f"The {service} service cannot be reached.") from None
        if reply.is_success:
            return reply
        cause = error_from(reply)
        other = UnreachableError if cause.transient else BackendError
        kind = {503: UnavailableError, 504: BackendTimeoutError}.get(cause.status, other)
        raise kind(f"The {service} service failed: {cause.detail}", retry_after=cause.retry_after)
