"""Join the work of several callers into batches, behind a bounded queue."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import Context
from dataclasses import dataclass
from typing import Generic, TypeVar

from reflectory_shared import context, metrics
from reflectory_shared.errors import UnavailableError
from reflectory_shared.settings import Settings

In = TypeVar("In")
Out = TypeVar("Out")

RETRY_AFTER_S = 2


@dataclass(eq=False)
class _Order(Generic[In, Out]):
    items: list[In]
    bulk: bool
    results: asyncio.Future[list[Out]]


class Batcher(Generic[In, Out]):
    """Runs `work` on one batch at a time. `fits` says whether so many items may share one."""

    def __init__(
        self,
        name: str,
        work: Callable[[list[In]], Awaitable[list[Out]]],
        fits: Callable[[list[In]], bool],
        settings: Settings,
    ) -> None:
        self._name, self._work, self._fits, self._settings = name, work, fits, settings
        self._waiting: list[_Order[In, Out]] = []
        self._serving: asyncio.Task[None] | None = None
        self._bulk_work: asyncio.Future[list[Out]] | None = None

    async def submit(self, items: list[In]) -> list[Out]:
        """The results for `items`, which stay together in one batch."""
        order = _Order[In, Out](items, context.bulk.get(), asyncio.Future())
        # Bulk work never takes a live request's place.
        if sum(order.bulk or not other.bulk for other in self._waiting) >= self._settings.max_queue:
            raise UnavailableError(f"The {self._name} queue is full.", retry_after=RETRY_AFTER_S)
        self._waiting.append(order)
        if self._bulk_work and not order.bulk:
            self._bulk_work.cancel()
        if not self._serving or self._serving.done():
            self._serving = asyncio.create_task(self._serve(), context=Context())
        try:
            self._count()
            return await order.results
        finally:
            if order in self._waiting:
                self._waiting.remove(order)
                self._count()

    async def _serve(self) -> None:
        while self._waiting:
            await asyncio.sleep(self._settings.batch_wait_ms / 1000)
            if orders := self._take():
                await self._run(orders)

    def _take(self) -> list[_Order[In, Out]]:
        """The oldest order, and those that fit beside it. Bulk work waits for all live work."""
        taken: list[_Order[In, Out]] = []
        for order in [each for each in self._waiting if not each.bulk] or self._waiting:
            if not taken or self._fits(_items([*taken, order])):
                taken.append(order)
        self._waiting = [order for order in self._waiting if order not in taken]
        self._count()
        return taken

    async def _run(self, orders: list[_Order[In, Out]]) -> None:
        items = _items(orders)
        metrics.BATCH_SIZE.labels(self._name).observe(len(items))
        working = asyncio.ensure_future(self._work(items))
        # With no caller left, the work stops at its next step.
        callers = asyncio.gather(*(order.results for order in orders), return_exceptions=True)
        callers.add_done_callback(lambda _: working.cancel())
        self._bulk_work = working if orders[0].bulk else None
        await asyncio.wait([working])
        if working.cancelled():  # Bulk work that gave way starts again later.
            self._waiting[:0] = [order for order in orders if not order.results.done()]
            return
        start, error = 0, working.exception()
        for order in orders:
            start, own = start + len(order.items), slice(start, start + len(order.items))
            if order.results.done():
                continue
            if not error:
                order.results.set_result(working.result()[own])
            elif len(orders) > 1:
                await self._run([order])  # So one caller's item fails nobody else.
            else:
                order.results.set_exception(error)

    def _count(self) -> None:
        metrics.QUEUE_DEPTH.labels(self._name).set(len(self._waiting))


def _items(orders: list[_Order[In, Out]]) -> list[In]:
    return [item for order in orders for item in order.items]
