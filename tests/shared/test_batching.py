import asyncio

import pytest

from reflectory_shared import context
from reflectory_shared.batching import Batcher
from reflectory_shared.errors import UnavailableError
from reflectory_shared.settings import Settings

pytestmark = pytest.mark.anyio


class Doubler:
    def __init__(self, **settings):
        self.batches, self.started, self.free = [], asyncio.Event(), asyncio.Event()
        self.batcher = Batcher("test", self.work, lambda b: len(b) <= 3, Settings(**settings))
        self.free.set()

    async def work(self, items):
        self.batches.append(items)
        self.started.set()
        await self.free.wait()
        if "bad" in items:
            raise MemoryError
        return [item * 2 for item in items]

    async def submit(self, *items, bulk=False):
        context.bulk.set(bulk)
        task = asyncio.create_task(self.batcher.submit(list(items)))
        await asyncio.sleep(0)
        return task

    async def occupy(self):
        self.free.clear()
        task = await self.submit(0)
        await self.started.wait()
        return task


async def test_callers_share_batches_and_get_their_own_results():
    model = Doubler()
    await model.occupy()
    tasks = [await model.submit(*items) for items in ([1, 2], [3, 4], [5])]
    model.free.set()
    assert await asyncio.gather(*tasks) == [[2, 4], [6, 8], [10]]
    assert model.batches[1:] == [[1, 2, 5], [3, 4]]


async def test_a_bad_item_fails_alone_and_the_next_batch_runs():
    model = Doubler()
    await model.occupy()
    tasks = [await model.submit(item) for item in (1, "bad", 2, 3)]
    model.free.set()
    first, error, *others = await asyncio.gather(*tasks, return_exceptions=True)
    assert (first, type(error), others) == ([2], MemoryError, [[4], [6]])


async def test_bulk_work_gives_way_and_a_full_queue_refuses_at_once():
    model = Doubler(max_queue=1)
    await model.occupy()
    bulk, live = await model.submit(1, bulk=True), await model.submit(2)
    for kind in (True, False):
        with pytest.raises(UnavailableError) as refused:
            await (await model.submit(3, bulk=kind))
        assert refused.value.retry_after
    model.free.set()
    await asyncio.gather(bulk, live)
    assert model.batches == [[0], [2], [1]]


async def test_a_live_request_interrupts_bulk_work():
    model = Doubler()
    model.free.clear()
    bulk = await model.submit(1, bulk=True)
    await model.started.wait()
    live = await model.submit(2)
    model.free.set()
    assert (await bulk, await live, model.batches) == ([2], [4], [[1], [2], [1]])


async def test_work_stops_when_its_callers_leave():
    model = Doubler()
    running, waiting = await model.occupy(), await model.submit(1)
    model.started.clear()
    waiting.cancel()
    running.cancel()
    last = await model.submit(2)
    await model.started.wait()
    model.free.set()
    assert (await last, model.batches) == ([4], [[0], [2]])
