"""The default profile's links to earlier turns."""

import pytest
from fastapi.testclient import TestClient

from reflectory_gateway.links import related
from reflectory_shared.errors import BackendError
from reflectory_shared.wire import ReflectRequest
from tests.scripted import ScriptedBackend, ScriptedClassifier, system

DAUGHTER = "My daughter begs me every night."
BODY = {
    "question": "What would you do with the savings?",
    "response": "take my daughters on holiday",
    "history": [{"speaker": "client", "text": f"I drive a bus. {DAUGHTER} It rains a lot here."}],
}


class Continuing(ScriptedBackend):
    async def generate(self, prompt, seed):
        written = await super().generate(prompt, seed)
        written.reflection = f"{prompt.opening} {written.reflection}".strip()
        return written


class ByClause(ScriptedClassifier):
    def classify(self, triples):
        bare = [t.reflection.removeprefix("You mentioned ") for t in triples]
        pairs = zip(triples, bare, strict=True)
        return super().classify([t.model_copy(update={"reflection": r}) for t, r in pairs])


def reflect(backend, classifier=None, **body):
    app = TestClient(system(backend, classifier or ByClause(), profile="default"))
    return app.post("/reflect", json=BODY | body).json()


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
    history = [{"speaker": speaker, "text": text} for speaker, text in turns]
    assert related(ReflectRequest(**BODY | {"history": history})) == sentence


def test_a_link_goes_on_from_a_reflection_of_the_exchange_alone():
    backend, classifier = Continuing("0.9 away.", "0.6 her."), ByClause()
    reply = reflect(backend, classifier)
    assert (reply["reflection"], reply["attempts"]) == ("0.9 away, and you mentioned 0.6 her.", 2)
    assert reply["score"]["acceptability"] == 0.6
    alone, linking = backend.prompts
    assert (alone.earlier, len(alone.primers)) == ("", 8)
    assert linking.text.startswith(f"Earlier: {DAUGHTER}\n")
    assert linking.text.endswith("Reflection: 0.9 away, and you mentioned")
    judged = [(t.earlier, t.response, t.reflection) for t in classifier.triples]
    assert judged == [("", BODY["response"], "0.9 away."), ("", DAUGHTER, "0.6 her.")]


@pytest.mark.parametrize("link", ["0.4 false", "0.9 cut off...", BackendError("down")])
def test_a_poor_link_costs_nothing(link):
    assert reflect(Continuing("0.75 away", link))["reflection"] == "0.75 away"


@pytest.mark.parametrize("max_attempts", [1, 2, 5])
@pytest.mark.parametrize("line", ["0.1", "0.9"])
def test_a_link_is_one_of_the_attempts(line, max_attempts):
    backend = Continuing(line)
    backend.together = 5
    assert reflect(backend, max_attempts=max_attempts)["attempts"] == max_attempts
    assert bool(backend.prompts[-1].opening) == (line == "0.9" and max_attempts > 1)
