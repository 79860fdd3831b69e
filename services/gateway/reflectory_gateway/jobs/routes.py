"""The /jobs routes."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query, Request

from reflectory_gateway import examples
from reflectory_gateway.jobs.bodies import MAX_ITEMS, Job, Page, Part
from reflectory_gateway.jobs.ledger import Ledger, reaching_redis
from reflectory_gateway.jobs.worker import enqueue
from reflectory_shared.errors import ConflictError, NotConfiguredError
from reflectory_shared.service import documented
from reflectory_shared.settings import Settings

PartBody = Annotated[Part, Body(openapi_examples=examples.JOB)]


def router(ledger: Ledger | None, settings: Settings) -> APIRouter:
    routes = APIRouter(tags=["Jobs"], responses=documented(404, 409, 413, 422, 501, 503))

    async def reachable() -> AsyncIterator[Ledger]:
        if not ledger:
            raise NotConfiguredError("Jobs need Redis. Set REFLECTORY_REDIS_URL.")
        async with reaching_redis():
            yield ledger

    Jobs = Annotated[Ledger, Depends(reachable, scope="function")]  # noqa: N806

    async def owned(id: str, call: Request, jobs: Jobs) -> Job:
        return await jobs.read(id, call.state.caller)

    Owned = Annotated[Job, Depends(owned)]  # noqa: N806

    @routes.post("/jobs", status_code=202)
    async def create_job(part: PartBody, call: Request, jobs: Jobs) -> Job:
        """Start a job with its first part, or its only one."""
        job = await jobs.create(call.state.caller, part.kind)
        await jobs.add(job, part)
        await enqueue(job, settings)
        return await jobs.read(job, call.state.caller)

    @routes.post("/jobs/{id}/items", status_code=202)
    async def add_part(job: Owned, part: PartBody, call: Request, jobs: Jobs) -> Job:
        """Add a part to an open job."""
        if part.kind != job.kind:
            raise ConflictError(f"kind: this job's is {job.kind}.")
        await jobs.add(job.id, part)
        return await owned(job.id, call, jobs)

    @routes.get("/jobs/{id}")
    async def read_job(job: Owned) -> Job:
        """A job's progress."""
        return job

    @routes.get("/jobs/{id}/results")
    async def read_results(
        job: Owned,
        jobs: Jobs,
        offset: Annotated[int, Query(ge=0, le=MAX_ITEMS)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> Page:
        """A page of the results so far."""
        return await jobs.page(job, offset, limit)

    @routes.post("/jobs/{id}/cancel")
    async def cancel_job(job: Owned, call: Request, jobs: Jobs) -> Job:
        """Drop the items that are left, and keep the results."""
        await jobs.stop(job.id, "cancelled")
        return await owned(job.id, call, jobs)

    @routes.delete("/jobs/{id}", status_code=204)
    async def delete_job(job: Owned, jobs: Jobs) -> None:
        """Stop a job, and erase its items and results."""
        await jobs.delete(job.id)

    return routes
