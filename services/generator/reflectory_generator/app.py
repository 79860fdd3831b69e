"""The generator service: candidates, or one answer of the judge, for each call."""

import asyncio
import random
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager

from fastapi import FastAPI

from reflectory_generator.backend import Backend, load_backend
from reflectory_generator.judge import judge
from reflectory_generator.primers import Primer, draw, is_copy, load_primers
from reflectory_generator.prompt import Prompt
from reflectory_shared.inner import Depth, Generated, GenerateRequest, Triple, Written
from reflectory_shared.profiles import Profile
from reflectory_shared.service import create_service
from reflectory_shared.settings import Settings


def load_app(settings: Settings) -> FastAPI:
    primers = load_primers(settings.primer_file)  # A bad file fails before a model downloads.
    return create_app(load_backend(settings), primers, settings.chosen_profile)


def create_app(backend: Backend, primers: Sequence[Primer], profile: Profile) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with aclosing(backend):
            yield

    app = create_service("generator", backend.check, lifespan=lifespan)

    async def write(request: GenerateRequest) -> Generated:
        seed = random.Random(f"{request.seed} {request.attempt}").getrandbits(31)
        sets = profile.primer_sets
        drawn = draw(
            primers,
            profile.primers if request.primers is None else request.primers,
            request.response,
            (request.seed + request.attempt) % sets if sets else seed,
            # In its training, a reflection with no style was a simple one.
            "simple" if profile.tuned and request.style == "any" else request.style,
        )
        written = await backend.generate(Prompt.answering(request, drawn), seed)
        written.copied = is_copy(written.reflection, request.response, drawn)
        return written

    @app.post("/generate")
    async def generate(request: GenerateRequest) -> Written:
        attempts = range(request.attempt, request.attempt + min(request.wanted, backend.together))
        orders = (request.model_copy(update={"attempt": attempt}) for attempt in attempts)
        return Written(candidates=await asyncio.gather(*map(write, orders)))

    @app.post("/judge")
    async def grade(triple: Triple) -> Depth:
        return await judge(backend, triple)

    return app
