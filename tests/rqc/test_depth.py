"""The depth scorer, on the shipped weights."""

import pytest

from reflectory_rqc.depth import DepthScorer
from reflectory_shared.inner import Triple
from reflectory_shared.rubric import level_of
from reflectory_shared.settings import Settings

RESPONSE = "I know I should cut down, but a drink after work is the only time I get to myself."
LEVELS = {
    "You feel torn: you want to be healthier, and you fear losing your one escape.": "complex",
    "You know you should drink less, but that drink is your only time alone.": "simple",
    "You could try a walk after work instead.": "non_reflection",
    "It sounds like you should try a walk after work instead.": "non_reflection",
    "How many drinks do you have?": "non_reflection",
    "You're worried that the vaccine is not safe for your children.": "non_reflection",
    "It sounds like": "non_reflection",
    "So what I'm hearing is that you": "non_reflection",
    "You feel as though...": "non_reflection",
    "": "non_reflection",
}


def test_each_reply_gets_its_level():
    triples = [Triple(question="", response=RESPONSE, reflection=reply) for reply in LEVELS]
    depths = [scored.depth for scored in DepthScorer(Settings()).depths(triples)]
    assert dict(zip(LEVELS, map(level_of, depths), strict=True)) == LEVELS


@pytest.mark.parametrize(
    ("depth", "level"),
    [(0.2999, "non_reflection"), (0.3, "simple"), (0.6999, "simple"), (0.7, "complex")],
)
def test_the_bands(depth, level):
    assert level_of(depth) == level
