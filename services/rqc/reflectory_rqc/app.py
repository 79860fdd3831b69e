"""The RQC service: an acceptability for each triple."""

from functools import partial

from fastapi import FastAPI

from reflectory_rqc.classifier import Classifier, batches
from reflectory_shared.inner import Classified, ClassifyRequest, Verdict
from reflectory_shared.runtime import ModelThread
from reflectory_shared.service import create_service
from reflectory_shared.settings import Settings


def load_app(settings: Settings) -> FastAPI:
    return create_app(Classifier(settings))


def create_app(classifier: Classifier) -> FastAPI:
    async def check() -> None:
        """The model was loaded, and ran once, before the service began to listen."""

    app = create_service(check, title="Reflectory RQC")
    thread = ModelThread()

    @app.post("/classify")
    async def classify(request: ClassifyRequest) -> Classified:
        verdicts: dict[int, Verdict] = {}
        # One batch is queued at a time, so a long list does not hold up a live reflection.
        for batch in batches(request.triples):
            work = partial(classifier.classify, [request.triples[at] for at in batch])
            verdicts.update(zip(batch, await thread.run(work), strict=True))
        return Classified(verdicts=[verdicts[at] for at in sorted(verdicts)], model=classifier.name)

    return app
