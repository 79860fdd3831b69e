"""Rate limits, shared through Redis. While it is down, each replica counts for itself."""

import math
import time
from typing import Any

from limits import parse_many
from limits.aio.storage import MemoryStorage, RedisStorage
from limits.aio.strategies import MovingWindowRateLimiter

from reflectory_shared.errors import RateLimitedError
from reflectory_shared.store import Store


class Limiter:
    """`rate` is like "600/minute" or "10/second; 5000/day". Without one, everything passes."""

    def __init__(self, name: str, rate: str | None, store: Store) -> None:
        self._name, self._store = name, store
        self._rates = parse_many(rate) if rate else []
        self._own = self._shared = MovingWindowRateLimiter(MemoryStorage())
        if store.redis:
            pool: Any = store.redis.connection_pool
            self._shared = MovingWindowRateLimiter(
                RedisStorage(
                    "async+redis://",
                    implementation="redispy",
                    key_prefix="reflectory:rate",
                    connection_pool=pool,
                )
            )

    async def hit(self, who: str) -> None:
        if not self._rates:
            return
        wait = await self._store.attempt(lambda _: self._wait(self._shared, who))
        if wait is None:
            wait = await self._wait(self._own, who)
        if wait:
            raise RateLimitedError(f"Too many requests. Try again in {wait} s.", retry_after=wait)

    async def _wait(self, limiter: MovingWindowRateLimiter, who: str) -> int:
        for rate in self._rates:
            if not await limiter.hit(rate, self._name, who):
                window = await limiter.get_window_stats(rate, self._name, who)
                return max(1, math.ceil(window.reset_time - time.time()))
        return 0
