"""Scores, rewrites and model answers, made in the background from what the database lacks.

So a submission never waits for a model, and outlives one that is down.
"""

import asyncio
import random
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal

from sqlalchemy import Select, Update, func, select, update

from reflectory import AsyncClient, ReflectoryError, ReflectReply
from reflectory_practice.database import Database
from reflectory_practice.tables import Attempt, Statement
from reflectory_shared.logs import log, where

POLL_S = 0.5
RETRY_S = 2
SCORED_AT_ONCE = 32
WRITTEN_AT_ONCE = 4


async def rewrite(client: AsyncClient, statement: str, text: str, score: Mapping[str, Any]) -> str:
    """A sound reflection is deepened, and any other is mended. Empty if nothing passed."""
    sound = score["acceptable"] and score["level"] != "non_reflection"
    return _accepted(await client.rewrite(statement, text, style="complex" if sound else "any"))


class Marker:
    def __init__(self, database: Database, client: AsyncClient) -> None:
        self._database, self._client = database, client

    async def run(self) -> None:
        """Scores are quick, so they do not wait behind the writing."""
        await asyncio.gather(_forever(self._score), _forever(self._write))

    async def _score(self) -> bool:
        rows = await self._read(
            select(Attempt.id, Statement.text, Attempt.text)
            .join(Statement)
            .where(Attempt.score.is_(None))
            .order_by(Attempt.id)
            .limit(SCORED_AT_ONCE)
        )
        if rows:
            reply = await self._client.score({"response": s, "reflection": t} for _, s, t in rows)
            for row, result in zip(rows, reply.results, strict=True):
                await self._save(
                    update(Attempt).filter_by(id=row.id).values(score=result.model_dump())
                )
        return bool(rows)

    async def _write(self) -> bool:
        """By chance among the oldest, so that a text which always fails holds up no other."""
        jobs: list[Awaitable[None]] = []
        for style in ("simple", "complex"):
            lacking = select(Statement.id, Statement.text).filter_by(**{style: None})
            rows = await self._read(lacking.order_by(func.random()).limit(1))
            jobs += (self._answer(*row, style=style) for row in rows)
        rows = await self._read(
            select(Attempt.id, Statement.text, Attempt.text, Attempt.score)
            .join(Statement)
            .where(Attempt.score.is_not(None), Attempt.rewrite.is_(None))
            .order_by(Attempt.id)
            .limit(4 * WRITTEN_AT_ONCE)
        )
        jobs += (self._rewrite(*row) for row in random.sample(rows, len(rows))[:WRITTEN_AT_ONCE])
        for outcome in await asyncio.gather(*jobs, return_exceptions=True):
            if outcome:
                raise outcome
        return bool(jobs)

    async def _answer(self, id: int, text: str, *, style: Literal["simple", "complex"]) -> None:
        answer = _accepted(await self._client.reflect(text, style=style))
        unanswered = update(Statement).filter_by(id=id, **{style: None})
        await self._save(unanswered.values({style: answer, f"{style}_generated": True}))

    async def _rewrite(self, id: int, statement: str, text: str, score: dict[str, Any]) -> None:
        better = await rewrite(self._client, statement, text, score)
        await self._save(update(Attempt).filter_by(id=id).values(rewrite=better))

    async def _read(self, query: Select[*tuple[Any, ...]]) -> list[Any]:
        def read() -> list[Any]:
            with self._database.transaction() as db:
                return list(db.execute(query))

        return await asyncio.to_thread(read)

    async def _save(self, change: Update) -> None:
        def save() -> None:
            with self._database.transaction() as db:
                db.execute(change)

        await asyncio.to_thread(save)


async def _forever(step: Callable[[], Awaitable[bool]]) -> None:
    while True:
        try:
            await asyncio.sleep(0 if await step() else POLL_S)
        except Exception as error:
            cause = error.detail if isinstance(error, ReflectoryError) else where(error)
            log.warning("Feedback is delayed: %s", cause)
            await asyncio.sleep(RETRY_S)


def _accepted(reply: ReflectReply) -> str:
    return reply.reflection if reply.status == "accepted" else ""
