import pytest
from fastapi.testclient import TestClient

from reflectory_gateway.rules import broken_rules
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
        ("What happens in the evenings?", ["question"]),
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
    ],
)
def test_rules(reflection, faults):
    assert broken_rules(RESPONSE, reflection) == faults


def test_a_few_words_may_be_said_back():
    assert broken_rules("im tired", "You're tired.") == []


def test_contractions_do_not_hide_parroting():
    assert broken_rules("im sick of my cough", "You are sick of your cough.") == ["parrots"]


def test_a_rule_overrules_the_models():
    body = {"response": RESPONSE, "reflection": "0.99 and then?"}
    [result] = TestClient(system()).post("/score", json=body).json()["results"]
    assert (result["acceptable"], result["acceptability"]) == (False, 0)
    assert result["reasons"] == ["question"]
