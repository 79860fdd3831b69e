"""The generator service: one candidate, or one answer of the judge, for each call."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager

from fastapi import FastAPI

from reflectory_generator.backend import Backend, load_backend
from reflectory_generator.judge import judge
from reflectory_generator.primers import Primer, draw, is_copy, load_primers
from reflectory_generator.prompt import Prompt
from reflectory_shared.inner import Depth, Generated, GenerateRequest, Triple
from reflectory_shared.service import create_service
from reflectory_shared.settings import Settings


def load_app(settings: Settings) -> FastAPI:
    primers = load_primers(settings.primer_file)  # A bad file fails before a model downloads.
    return create_app(load_backend(settings), primers, settings.chosen_profile.primers)


def create_app(backend: Backend, primers: Sequence[Primer], default_count: int) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with aclosing(backend):
            yield

    app = create_service(backend.check, title="Reflectory generator", lifespan=lifespan)

    @app.post("/generate")
    async def generate(request: GenerateRequest) -> Generated:
        count = default_count if request.primers is None else request.primers
        drawn = draw(primers, count, request.response, request.seed, request.style)
        written = await backend.generate(Prompt.answering(request, drawn), request.seed)
        written.copied = is_copy(written.reflection, request.response, drawn)
        return written

    @app.post("/judge")
    async def grade(triple: Triple) -> Depth:
        return await judge(backend, triple)

    return app
