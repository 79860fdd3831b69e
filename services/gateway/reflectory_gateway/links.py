"""Link a reflection to one sentence that the client said earlier."""

from reflectory_gateway import history
from reflectory_gateway.scoring import classify
from reflectory_gateway.upstream import Upstream
from reflectory_shared.inner import Generated, GenerateRequest, Verdict
from reflectory_shared.settings import Settings
from reflectory_shared.wire import Candidate, Conversation
from reflectory_shared.words import words_of

JOINT = "you mentioned"
MAX_CHARACTERS = 160
STEM_LETTERS = 5
NEW_STEMS = 2

# Words that two turns of any session could share, without being on one subject.
_COMMON = """about actually after again also always another anything around aspect because been
before being best better bring cant change cigarette cigs come continue conversation could didnt
discuss does doesnt doing dont down else even ever every experience explore feel feels felt find
fine from getting give going good great guess have having help helps into just kind know life like
long look made make makes making many maybe mean might mind more most much need never nothing okay
once only other over part please pretty probably quit quite quitting ready really right said same
seem seems share should since smoke smoking some something sound start still stop stopping such sure
take talk talking than thank that thats their them then there these they thing things think this
those though thought time today together tried trying very want well were what whats when where
which while will with would yeah your youre youd youve"""
_COMMON_STEMS = {word[:STEM_LETTERS] for word in _COMMON.split()}


def related(conversation: Conversation) -> str:
    """The sentence that shares most with this exchange and adds to it, or nothing."""
    if any(JOINT in turn.casefold() for turn in history.last_said(conversation)):
        return ""  # In every turn, it would be a mannerism.
    answer = _stems(conversation.response)
    exchange = answer | _stems(conversation.question)
    best, most = "", 1
    for turn in history.earlier(conversation, history.FILTER_CHARACTERS).turns:
        for sentence in history.sentences(turn):
            stems = _stems(sentence)
            shared = len(stems & exchange) + len(stems & answer)
            if (
                shared >= most
                and len(stems - exchange) >= NEW_STEMS
                and len(sentence) <= MAX_CHARACTERS
            ):
                best, most = sentence, shared
    return best


async def extend(
    conversation: Conversation,
    base: Candidate,
    sentence: str,
    seed: int,
    upstream: Upstream,
    settings: Settings,
) -> tuple[Generated, Verdict]:
    """`base` with a clause that recalls `sentence`, and the verdict on the weaker of the two."""
    opening = f"{base.reflection.rstrip('.!')}, and {JOINT}"
    order = GenerateRequest(
        question=conversation.question,
        response=conversation.response,
        primers=0,  # Or it would recall what their clients said.
        seed=seed,
        earlier=[sentence],
        opening=opening,
    )
    [written] = await upstream.generate(order)
    clause = JOINT.capitalize() + written.reflection.removeprefix(opening)
    classified = await classify([(Conversation(response=sentence), clause)], upstream, settings)
    [verdict] = classified.verdicts
    verdict.acceptability = min(verdict.acceptability, base.score.acceptability)
    verdict.depth = base.score.depth
    verdict.truncated |= base.score.truncated
    return written, verdict


def _stems(text: str) -> set[str]:
    return {word[:STEM_LETTERS] for word in words_of(text) if len(word) > 3} - _COMMON_STEMS
