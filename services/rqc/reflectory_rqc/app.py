"""The RQC service: the filter's verdict and a depth for each triple, and the crisis screen."""

from functools import partial

from fastapi import FastAPI

from reflectory_rqc.depth import DepthScorer
from reflectory_rqc.encoder import batches
from reflectory_rqc.filter import Filter
from reflectory_rqc.language import is_foreign
from reflectory_rqc.screen import Screen, windows
from reflectory_shared.inner import Classified, ClassifyRequest, Risk, RiskRequest, Risks, Verdict
from reflectory_shared.runtime import ModelThread
from reflectory_shared.service import create_service
from reflectory_shared.settings import Settings


def load_app(settings: Settings) -> FastAPI:
    return create_app(Filter(settings), DepthScorer(settings), Screen(settings))


def create_app(quality: Filter, pair: DepthScorer, screen: Screen) -> FastAPI:
    async def check() -> None:
        """The models were loaded, and ran once, before the service began to listen."""

    app = create_service(check, title="Reflectory RQC")
    thread, screen_thread = ModelThread(), ModelThread()  # The screen waits for no scoring.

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

    @app.post("/risk")
    async def risk(request: RiskRequest) -> Risks:
        risks = []
        for item in request.items:
            highest, parts = 0.0, windows(item.question, item.response)
            for batch in batches(parts):
                found = await screen_thread.run(partial(screen.risks, [parts[at] for at in batch]))
                highest = max(highest, *found)
            foreign = await screen_thread.run(partial(is_foreign, item.response))
            risks.append(Risk(risk=highest, foreign=foreign))
        return Risks(risks=risks, model=screen.name)

    return app
