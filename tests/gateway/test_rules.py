import pytest
from fastapi.testclient import TestClient

from reflectory_gateway.rules import broken_rules
from reflectory_gateway.scoring import to_score
from reflectory_shared.inner import Verdict
from tests.scripted import system

RESPONSE = "I want to quit, but evenings are when I cave"


@pytest.mark.parametrize(
    ("reflection", "faults"),
    [
        ("", ["malformed"]),
        ("...", ["malformed"]),
        ("\u200b", ["malformed"]),
        ("You'd like to stop, but", ["malformed"]),
        ("Evenings are hard because of the", ["malformed"]),
        ("Evenings are hard,", ["malformed"]),
        ("You'd like to stop, but...", ["malformed"]),
        ("You'd like to stop, but…", ["malformed"]),
        ("You'd like to stop and -", ["malformed"]),
        ("Evenings are the hard part...", []),
        ("What happens in the evenings?", ["question"]),
        ('"What happens in the evenings?"', ["question"]),
        ("What happens in the evenings\uff1f", ["question"]),
        ("You want to quit, but evenings are when you cave.", ["parrots"]),
        ("So it sounds like you want to quit but evenings are when you cave", ["parrots"]),
        ("You want to quit, but evenings are when you cave?", ["question", "parrots"]),
        ("You want to quit, but evenings are when you cave, and it hurts.", []),
        ("You don't want to quit, but evenings are when you cave.", []),
        ("Evenings are the hard part.", []),
        ("evenings are the hard part", []),
        ("You want to quit, and the end of the day undoes it.", []),
        ("You'd stop if you could, and you really want to", []),
        ('Each night you ask yourself, "Why did I do that?"', []),
        ("Stopping outright is plan A", []),
        ("You hold out until", ["malformed"]),
        ("Nights are when my resolve gives way.", ["malformed"]),
        ("I'm fine until the sun goes down.", ["malformed"]),
        ("Part of me is ready to stop.", ["malformed"]),
        ("I hear how hard the evenings are.", []),
        ("What I'm really hearing is a wish to stop.", []),
        ("If I have it right, evenings are the hard part.", []),
        ("I think evenings are what trips you up.", []),
        ('That "I give up" moment comes at night.', []),
        ("That 'I've had it' moment comes at night.", []),
    ],
)
def test_rules(reflection, faults):
    assert broken_rules(RESPONSE, reflection) == faults


def test_a_few_words_may_be_said_back():
    assert broken_rules("im tired", "You're tired.") == []


@pytest.mark.parametrize(
    ("response", "reflection"),
    [
        ("im sick of my cough", "You are sick of your cough."),
        ("I don't want to quit", "You do not want to quit."),
        ("i cant stop now", "You cannot stop now."),
        ("I wasn't ready then", "You weren't ready then."),
    ],
)
def test_contractions_do_not_hide_parroting(response, reflection):
    assert broken_rules(response, reflection) == ["parrots"]


def test_a_copy_that_changes_the_meaning_has_both_reasons():
    verdict = Verdict(acceptability=0.1, fault="contradicts", truncated=False)
    assert to_score(verdict, ["parrots"], 0.5).reasons == ["parrots", "contradicts"]


def test_a_rule_overrules_the_models():
    body = {"response": RESPONSE, "reflection": "0.99 and then?"}
    [result] = TestClient(system()).post("/score", json=body).json()["results"]
    assert (result["acceptable"], result["acceptability"]) == (False, 0)
    assert result["reasons"] == ["question"]
