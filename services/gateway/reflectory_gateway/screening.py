"""From the screen's risks to verdicts."""

from reflectory_gateway.upstream import Upstream
from reflectory_shared.settings import Settings
from reflectory_shared.wire import Screened, ScreenItem, ScreenReply


async def screen(items: list[ScreenItem], upstream: Upstream, settings: Settings) -> ScreenReply:
    found = await upstream.risks(items)
    results = []
    for item, each in zip(items, found.risks, strict=True):
        risk = round(each.risk, 4)
        escalate = risk >= settings.screen_threshold
        results.append(Screened(id=item.id, escalate=escalate, risk=risk, unsupported=each.foreign))
    return ScreenReply(
        results=results, threshold=settings.screen_threshold, models={"screen": found.model}
    )
