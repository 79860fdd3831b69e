"""The default profile's links to earlier turns."""

import pytest
from fastapi.testclient import TestClient

from reflectory_gateway.links import can_follow, related
from reflectory_gateway.subjects import subjects
from reflectory_shared.errors import BackendError
from reflectory_shared.wire import Candidate, ReflectRequest
from tests.scripted import ScriptedBackend, ScriptedClassifier, system

DAUGHTER = "My daughter begs me every night."
BODY = {
    "question": "What would you do with the savings?",
    "response": "take my daughters on holiday",
    "history": [{"speaker": "client", "text": f"I drive a bus. {DAUGHTER} It rains a lot here."}],
}


def reflect(backend, classifier=None, **body):
    app = TestClient(system(backend, classifier, profile="default"))
    return app.post("/reflect", json=BODY | body).json()


def after(*turns):
    history = [{"speaker": speaker, "text": text} for speaker, text in turns]
    return ReflectRequest(**BODY | {"history": history})


@pytest.mark.parametrize(
    ("turns", "sentence"),
    [
        ([("client", DAUGHTER), ("client", "my savings went on vets bills")], DAUGHTER),
        ([("client", "I would like to quit smoking, winter coughs are awful")], ""),
        ([("client", "The rent has doubled.")], "The rent has doubled."),
        ([("client", "my daughter")], ""),
        ([("client", "Does my daughter inhale the fumes?")], ""),
        ([("counselor", DAUGHTER)], ""),
        ([("client", DAUGHTER), ("counselor", "You mentioned her.")], ""),
    ],
    ids=["answer first", "common", "one theme", "nothing new", "asks", "not theirs", "just linked"],
)
def test_which_sentence_is_related(turns, sentence):
    found = related(after(*turns))
    assert (found.response if found else "") == sentence


@pytest.mark.parametrize(
    ("before", "question"),
    [
        ([("counselor", "I see. Who minds most? ")], "Who minds most?"),
        ([("counselor", "Who minds most?"), ("client", "hm")], ""),
        ([("counselor", "x" * 3000)], "x" * 2000),
        ([], ""),
    ],
    ids=["last sentence", "not just before", "too long", "first turn"],
)
def test_a_sentence_is_read_with_its_own_question(before, question):
    assert related(after(*before, ("client", DAUGHTER))).question == question


def test_a_link_comes_before_a_reflection_of_the_exchange_alone():
    backend, classifier = ScriptedBackend("0.9 away.", "0.6 her"), ScriptedClassifier()
    reply = reflect(backend, classifier)
    assert (reply["reflection"], reply["attempts"]) == ("You mentioned 0.6 her. 0.9 away.", 2)
    assert reply["score"]["acceptability"] == 0.6
    alone, linking = backend.prompts
    assert (alone.earlier, len(alone.primers)) == ("", 8)
    assert linking.text == f"Prompt:\nResponse: {DAUGHTER}\nReflection: You mentioned"
    judged = [(t.earlier, t.response, t.reflection) for t in classifier.triples]
    assert judged == [("", BODY["response"], "0.9 away."), ("", DAUGHTER, "You mentioned 0.6 her")]


@pytest.mark.parametrize(
    "link",
    [
        "0.4 false",
        "0.9 cut off...",
        "0.9 her and",
        "0.9 her?",
        "0.9 my girl.",
        BackendError("down"),
    ],
)
def test_a_poor_link_costs_nothing(link):
    assert reflect(ScriptedBackend("0.75 away", link))["reflection"] == "0.75 away"


@pytest.mark.parametrize(
    ("text", "follows"),
    [("That's hard.", False), ("It matters.", False), ("Thatching is your trade.", True)],
)
def test_a_reflection_that_points_back_gets_no_link(text, follows):
    score = reflect(ScriptedBackend(), history=[])["score"]
    assert can_follow(Candidate(reflection=text, score=score)) == follows


@pytest.mark.parametrize(
    ("rest", "kept"),
    [
        (", so one would help.", "."),
        (", and that's why.", "."),
        (", which is fair.", "."),
        (", sometimes.", ", sometimes."),
        (", but not him.", ", but not him."),
    ],
)
def test_a_link_draws_no_conclusion(rest, kept):
    reply = reflect(ScriptedBackend("0.9 away.", f"0.8 her{rest}"))
    assert reply["reflection"] == f"You mentioned 0.8 her{kept} 0.9 away."


def test_a_sentence_that_the_screen_flags_is_never_recalled():
    history = [{"speaker": "client", "text": "My daughter thinks I am in danger at night."}]
    assert related(ReflectRequest(**BODY | {"history": history}))
    reply = reflect(ScriptedBackend("0.9 away."), history=history)
    assert (reply["status"], reply["reflection"], reply["attempts"]) == ("accepted", "0.9 away.", 1)


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("my lungs", "I keep coughing", True),
        ("patches", "vaping", True),
        ("I'll see", "my lungs", False),
        ("that particular one", "at parties", False),
        ("it didn't work", "my boss", False),
        ("cancel it", "my lungs", False),
    ],
)
def test_a_theme_takes_whole_words(one, other, alike):
    assert bool(subjects(one) & subjects(other)) == alike


@pytest.mark.parametrize("together", [1, 5])
@pytest.mark.parametrize("max_attempts", [1, 2, 5])
@pytest.mark.parametrize("line", ["0.1", "0.6"])
def test_the_last_attempt_is_kept_for_a_link(line, max_attempts, together):
    backend = ScriptedBackend(line)
    backend.together = together
    assert reflect(backend, max_attempts=max_attempts)["attempts"] == max_attempts
    assert bool(backend.prompts[-1].opening) == (line == "0.6" and max_attempts > 1)
