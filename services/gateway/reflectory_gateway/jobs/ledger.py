"""A job in Redis: its state, the items that are left, and the results so far.

One script makes each change, so a crash or a second worker cannot lose or double a result.
"""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from redis.asyncio import Redis
from redis.exceptions import RedisError

from reflectory_gateway.jobs.bodies import MAX_ITEMS, Job, Kind, Outcome, Page, Part
from reflectory_shared.errors import ConflictError, NotFoundError, UnavailableError

MAX_MIB = 256
TIMEOUT_S = 10
RETRY_AFTER_S = 5

_RENEW = "for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, ARGV[1]) end"
_ADD = f"""
local state, total, bytes = unpack(redis.call('HMGET', KEYS[1], 'state', 'total', 'bytes'))
if state ~= 'open' then return 'The job takes no more parts.' end
if ARGV[2] ~= '' and ARGV[2] ~= total then return 'offset: the job has ' .. total .. ' items.' end
total, bytes = total + #ARGV - 4, bytes + ARGV[4]
if total > {MAX_ITEMS} or bytes > {MAX_MIB * 2**20} then
  return 'items: a job may have {MAX_ITEMS:,} items and {MAX_MIB} MiB.'
end
for at = 5, #ARGV do redis.call('RPUSH', KEYS[2], ARGV[at]) end
redis.call('HSET', KEYS[1], 'state', ARGV[3], 'total', total, 'bytes', bytes)
{_RENEW}"""
_RECORD = f"""
local state, done = unpack(redis.call('HMGET', KEYS[1], 'state', 'done'))
if (state ~= 'open' and state ~= 'closed') or done ~= ARGV[2] then return end
redis.call('LTRIM', KEYS[2], #ARGV - 3, -1) -- A full Redis runs a script that frees memory first.
redis.call('RPUSH', KEYS[3], unpack(ARGV, 4))
redis.call('HINCRBY', KEYS[1], 'done', #ARGV - 3)
redis.call('HINCRBY', KEYS[1], 'failed', ARGV[3])
{_RENEW}"""
_STOP = """
redis.call('UNLINK', KEYS[2])
local state, total, done = unpack(redis.call('HMGET', KEYS[1], 'state', 'total', 'done'))
if state == 'open' or (state == 'closed' and total ~= done) then
  redis.call('HSET', KEYS[1], 'state', ARGV[2])
end"""


@asynccontextmanager
async def reaching_redis() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(TIMEOUT_S):
            yield
    except (RedisError, OSError):
        raise UnavailableError("Redis is down or full.", retry_after=RETRY_AFTER_S) from None


class Ledger:
    def __init__(self, redis: Redis, seconds: int) -> None:
        self._redis: Any = redis
        self._seconds = seconds

    async def create(self, owner: str, kind: Kind) -> str:
        job = uuid.uuid4().hex
        key = _keys(job)[0]
        counts = dict.fromkeys(("total", "bytes", "done", "failed"), 0)
        fields = {"owner": owner, "kind": kind, "state": "open", **counts}
        await self._redis.pipeline().hset(key, mapping=fields).expire(key, self._seconds).execute()
        return job

    async def read(self, job: str, owner: str) -> Job:
        """Another key's job is not found, just as one that does not exist."""
        fields = await self._redis.hgetall(_keys(job)[0])
        if fields.get("owner") != owner:
            raise NotFoundError("No such job. It may have expired.")
        return _job(job, fields)

    async def add(self, job: str, part: Part) -> None:
        items = await asyncio.to_thread(lambda: [i.model_dump_json().encode() for i in part.items])
        offset = "" if part.offset is None else part.offset
        state = "open" if part.more else "closed"
        if refusal := await self._run(_ADD, job, offset, state, sum(map(len, items)), *items):
            raise ConflictError(refusal)

    async def next_items(self, job: str, count: int) -> tuple[Job | None, list[str]]:
        state, items, _ = _keys(job)
        reading = self._redis.pipeline().hgetall(state).lrange(items, 0, count - 1)
        fields, texts = await reading.execute()
        return _job(job, fields) if fields else None, texts

    async def record(self, job: Job, outcomes: list[Outcome]) -> None:
        """Does nothing if the job has moved on since it was read."""
        failed = sum(outcome.error is not None for outcome in outcomes)
        texts = (outcome.model_dump_json() for outcome in outcomes)
        await self._run(_RECORD, job.id, job.done, failed, *texts)

    async def page(self, job: Job, offset: int, limit: int) -> Page:
        texts = await self._redis.lrange(_keys(job.id)[2], offset, offset + limit - 1)
        end = offset + len(texts)
        over = job.ended and end >= job.done
        results = list(map(Outcome.model_validate_json, texts))
        return Page(results=results, next_offset=None if over else end)

    async def stop(self, job: str, status: str) -> None:
        await self._run(_STOP, job, status)

    async def delete(self, job: str) -> None:
        await self._redis.unlink(*_keys(job))

    async def _run(self, script: str, job: str, *arguments: object) -> Any:
        return await self._redis.eval(script, 3, *_keys(job), self._seconds, *arguments)


def _keys(job: str) -> list[str]:
    return [f"reflectory:job:{job}:{part}" for part in ("state", "items", "results")]


def _job(job: str, fields: dict[str, Any]) -> Job:
    status = fields["state"]
    if status == "closed":
        status = "done" if fields["done"] == fields["total"] else "running"
    counts = {name: int(fields[name]) for name in ("total", "done", "failed")}
    return Job(id=job, kind=fields["kind"], status=status, **counts)
