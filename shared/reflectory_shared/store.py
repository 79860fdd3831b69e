"""Expiring values that replicas share in Redis. While it is down, each keeps its own in memory."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

from cachetools import TLRUCache
from redis.asyncio import BlockingConnectionPool, Redis
from redis.exceptions import RedisError

from reflectory_shared.logs import log
from reflectory_shared.settings import Settings

T = TypeVar("T")

TIMEOUT_S = 1
PAUSE_S = 2
MEMORY_CHARACTERS = 32_000_000


class Store:
    def __init__(self, settings: Settings) -> None:
        self.redis: Redis | None = None
        if (
            url := settings.redis_url
        ):  # In a burst, the usual pool would fail as if Redis were down.
            pool = BlockingConnectionPool.from_url(url.get_secret_value(), decode_responses=True)
            self.redis = Redis.from_pool(pool)
        self._down_until = 0.0
        self._memory: TLRUCache[str, tuple[str, float]] = TLRUCache(
            MEMORY_CHARACTERS,
            ttu=lambda _key, entry, now: now + entry[1],
            getsizeof=lambda entry: len(entry[0]) + 500,
        )

    async def attempt(self, call: Callable[[Redis], Awaitable[T]]) -> T | None:
        """None if there is no Redis to ask. After a failure, nobody waits for it for a while."""
        if not self.redis or time.monotonic() < self._down_until:
            return None
        try:
            async with asyncio.timeout(TIMEOUT_S):
                return await call(self.redis)
        except (RedisError, OSError) as error:
            self._down_until = time.monotonic() + PAUSE_S
            log.warning("Redis is not answering (%s).", type(error).__name__)
            return None

    async def get(self, keys: Sequence[str]) -> list[str | None]:
        shared: Any = await self.attempt(lambda redis: redis.mget(keys)) or [None] * len(keys)
        own = (self._memory.get(key, (None,))[0] for key in keys)
        return [ours or theirs for ours, theirs in zip(own, shared, strict=True)]

    async def put(self, values: Mapping[str, str], seconds: int) -> None:
        async def write(redis: Redis) -> object:
            pipeline = redis.pipeline(transaction=False)
            for key, value in values.items():
                pipeline.set(key, value, ex=seconds)
            return await pipeline.execute()

        shared = await self.attempt(write) is not None
        for key, value in values.items():
            if shared:
                self._memory.pop(key, None)
            else:
                self._memory[key] = value, seconds

    async def claim(self, key: str, value: str, seconds: int) -> str | None:
        """Set a key unless it is set. Gives the value that was there, or None to its new owner."""

        async def write(redis: Redis) -> list[Any]:
            return [await redis.set(key, value, ex=seconds, nx=True, get=True)]

        if key not in self._memory and (shared := await self.attempt(write)):
            return shared[0] and str(shared[0])
        if held := self._memory.get(key):
            return held[0]
        self._memory[key] = value, seconds
        return None

    async def delete(self, key: str) -> None:
        self._memory.pop(key, None)
        await self.attempt(lambda redis: redis.delete(key))

    async def aclose(self) -> None:
        if self.redis:
            await self.redis.aclose()
