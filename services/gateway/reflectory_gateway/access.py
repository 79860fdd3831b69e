"""Who may call, and how often."""

import hashlib
import hmac

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from reflectory_shared.errors import UnauthorizedError
from reflectory_shared.limiter import Limiter
from reflectory_shared.settings import Settings
from reflectory_shared.store import Store

OPEN = ("/health", "/ready", "/docs", "/openapi.json")
UNCOUNTED = ("/metrics",)
ANYONE = "anyone"


class Access:
    """Notes the `caller` in a request's state: a hash, so that no key is ever stored."""

    def __init__(self, app: ASGIApp, settings: Settings, store: Store) -> None:
        self._app = app
        self._digests = [_digest(key) for key in settings.keys]
        self._limiter = Limiter("key", settings.rate_limit, store)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            state = scope.setdefault("state", {})
            # Only code in this process can name a caller. The pages do, and limit their own.
            if path not in OPEN and "caller" not in state:
                state["caller"] = self._caller(Headers(scope=scope))
                if path not in UNCOUNTED:
                    await self._limiter.hit(state["caller"])
        await self._app(scope, receive, send)

    def _caller(self, headers: Headers) -> str:
        if not self._digests:
            return ANYONE
        scheme, _, key = headers.get("authorization", "").partition(" ")
        given = _digest(key.strip())
        matches = sum(hmac.compare_digest(given, known) for known in self._digests)
        if scheme.casefold() != "bearer" or not matches:
            raise UnauthorizedError("Send a known API key, as 'Authorization: Bearer KEY'.")
        return given


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
