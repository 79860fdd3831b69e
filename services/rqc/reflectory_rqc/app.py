"""The RQC service: the filter's verdict and a depth for each triple."""

from functools import partial

from fastapi import FastAPI

from reflectory_rqc.depth import DepthScorer
from reflectory_rqc.encoder import batches
from reflectory_rqc.filter import Filter
from reflectory_shared.inner import Classified, ClassifyRequest, Verdict
from reflectory_shared.runtime import ModelThread
from reflectory_shared.service import create_service
from reflectory_shared.settings import Settings


def load_app(settings: Settings) -> FastAPI:
    return create_app(Filter(settings), DepthScorer(settings))


def create_app(quality: Filter, pair: DepthScorer) -> FastAPI:
    async def check() -> None:
        """The models were loaded, and ran once, before the service began to listen."""

    app = create_service(check, title="Reflectory RQC")
    thread = ModelThread()

    @app.post("/classify")
    async def classify(request: ClassifyRequest) -> Classified:
        verdicts: dict[int, Verdict] = {}
        # One batch is queued at a time, so a long list does not hold up a live reflection.
        for batch in batches(request.triples):
            triples = [request.triples[at] for at in batch]
            judged = await thread.run(partial(quality.classify, triples))
            if request.depth:
                depths = await thread.run(partial(pair.depths, triples))
                for verdict, depth in zip(judged, depths, strict=True):
                    verdict.add(depth)
            verdicts.update(zip(batch, judged, strict=True))
        return Classified(
            verdicts=[verdicts[at] for at in sorted(verdicts)],
            models=quality.models | ({"pair": pair.name} if request.depth else {}),
        )

    return app
