"""What to ask of the generator next, and when to stop asking."""

import secrets

from reflectory_gateway import history, links
from reflectory_shared.inner import GenerateRequest
from reflectory_shared.profiles import Profile
from reflectory_shared.rubric import FAULTS
from reflectory_shared.wire import Candidate, ReflectRequest


class Plan:
    """The tuned model works in steps: it reflects the exchange alone, and links afterwards."""

    def __init__(self, request: ReflectRequest, draft: str, profile: Profile) -> None:
        stepwise = profile.tuned and profile.backend == "local"
        self._request, self._draft, self._enough = request, draft, profile.good_enough
        self.seed = secrets.randbits(31) if request.seed is None else request.seed
        self.grounds = request.model_copy(update={"history": []}) if stepwise else request
        self.earlier = history.earlier(self.grounds, history.GENERATOR_CHARACTERS)
        self.link = links.related(request) if stepwise and not draft else None
        self._before_link = request.max_attempts - bool(self.link)

    def done(self, tried: list[Candidate]) -> bool:
        limit = self._before_link if self.can_link(tried) else self._request.max_attempts
        return passes(tried, self._enough) or len(tried) >= limit

    def can_link(self, tried: list[Candidate]) -> bool:
        """Whether the next attempt could be a link."""
        spare = 0 < len(tried) < self._request.max_attempts
        return bool(self.link) and spare and links.can_follow(best(tried))

    def order(self, tried: list[Candidate]) -> GenerateRequest:
        # A draft may have nothing usable in it.
        misled = tried and set(tried[0].score.reasons) & set(FAULTS)
        return GenerateRequest(
            **self._request.model_dump(include={"question", "response", "primers", "style"}),
            earlier=self.earlier.turns,
            draft="" if misled else self._draft,
            avoid=[*history.last_said(self._request), *(each.reflection for each in tried)],
            seed=self.seed,
            attempt=len(tried),
            wanted=self._wanted(len(tried)),
        )

    def _wanted(self, tried: int) -> int:
        """A GPU writes all that are wanted at once, so some are kept back for what may follow."""
        if self._draft and not tried:
            return 1
        return max(1, self._before_link - tried)


def best(candidates: list[Candidate]) -> Candidate:
    return max(candidates, key=lambda each: (each.score.acceptable, each.score.acceptability))


def passes(candidates: list[Candidate], least: float = 0) -> bool:
    return any(c.score.acceptable and c.score.acceptability >= least for c in candidates)
