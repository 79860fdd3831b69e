"""Raw scores in Redis, under a hash of the text and the models' versions. No text is kept."""

import hashlib
from collections.abc import Awaitable, Callable

from reflectory_shared.inner import Triple, Verdict
from reflectory_shared.store import Store


async def cached(
    score: Callable[[list[Triple]], Awaitable[list[Verdict]]],
    triples: list[Triple],
    version: str,
    store: Store,
    seconds: int,
) -> list[Verdict]:
    if not (store.redis and seconds):
        return await score(triples)
    texts = (version + triple.model_dump_json() for triple in triples)
    keys = [f"reflectory:score:{hashlib.sha256(text.encode()).hexdigest()}" for text in texts]
    known = dict(zip(keys, await store.get(keys), strict=True))
    if missing := {k: triple for k, triple in zip(keys, triples, strict=True) if not known[k]}:
        verdicts = await score(list(missing.values()))
        fresh = {key: v.model_dump_json() for key, v in zip(missing, verdicts, strict=True)}
        await store.put(fresh, seconds)
        known |= fresh
    return [Verdict.model_validate_json(known[key] or "") for key in keys]
