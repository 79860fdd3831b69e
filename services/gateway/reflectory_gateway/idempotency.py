"""Give a retry the reply that its first try got."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable

from reflectory_shared.errors import BackendTimeoutError, KeyReusedError
from reflectory_shared.store import Store
from reflectory_shared.wire import ReflectReply, ReflectRequest

LEASE_S = 6  # If a gateway dies, a duplicate takes over its request after this long.
POLL_S = 0.1


async def once(
    write: Callable[[], Awaitable[ReflectReply]],
    request: ReflectRequest,
    name: str,
    store: Store,
    *,
    keep_s: int,
    deadline: float,
) -> ReflectReply:
    """A key holds the body's hash, and then the reply after it. An error is not kept."""
    key = f"reflectory:reply:{_hash(name)}"
    body = _hash(name + request.model_dump_json(exclude={"timeout_ms"}))
    while (held := await store.claim(key, body, LEASE_S)) is not None:
        if not held.startswith(body):
            raise KeyReusedError("Idempotency-Key: it was first sent with another body.")
        if kept := held.removeprefix(body):
            return ReflectReply.model_validate_json(kept)
        if asyncio.get_running_loop().time() > deadline:
            raise BackendTimeoutError("The first request with this key is still running.")
        await asyncio.sleep(POLL_S)

    writing = asyncio.ensure_future(write())
    try:
        while not (await asyncio.wait([writing], timeout=LEASE_S / 3))[0]:
            await store.put({key: body}, LEASE_S)
        reply = writing.result()
    except BaseException:
        writing.cancel()
        await store.delete(key)
        raise
    await store.put({key: body + reply.model_dump_json()}, keep_s)
    return reply


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
