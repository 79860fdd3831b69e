import pytest
from fastapi.testclient import TestClient

from reflectory_generator.primers import Primer
from tests.scripted import ScriptedBackend, system


def reflect(backend, settings=None, **fields):
    reply = TestClient(system(backend, **settings or {})).post(
        "/reflect", json={"response": "i want to stop", **fields}
    )
    assert reply.status_code == 200
    return reply.json()


def score(acceptability):
    return {
        "acceptable": acceptability >= 0.5,
        "acceptability": acceptability,
        "depth": 0.78,
        "level": "complex",
        "reasons": [] if acceptability >= 0.5 else ["invents"],
        "truncated": False,
    }


def test_the_first_candidate_to_pass_goes_out_and_nothing_more_is_generated():
    backend = ScriptedBackend("0.2 bad", "0.96 good", "0.99 unseen")
    assert reflect(backend, seed=7) == {
        "reflection": "0.96 good",
        "status": "accepted",
        "response_kind": "statement",
        "attempts": 2,
        "score": score(0.96),
        "candidates": [
            {"reflection": "0.2 bad", "score": score(0.2)},
            {"reflection": "0.96 good", "score": score(0.96)},
        ],
        "seed": 7,
        "threshold": 0.5,
        "models": {
            "generator": "scripted@1",
            "rqc": "scripted-rqc@1",
            "pair": "scripted-pair@1",
            "screen": "scripted-screen@1",
        },
    }
    assert len(backend.prompts) == 2


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, ("fallback", "I hear you.", None, 5)),
        ({"on_reject": "best"}, ("rejected", "0.4", score(0.4), 5)),
        ({"on_reject": "last"}, ("rejected", "0.3", score(0.3), 5)),
        ({"on_reject": "last", "max_attempts": 1}, ("rejected", "0.1", score(0.1), 1)),
    ],
)
def test_when_none_passes(fields, expected):
    backend = ScriptedBackend("0.1", "0.4", "0.2", "0.1", "0.3")
    reply = reflect(backend, {"fallback": "I hear you."}, **fields)
    assert (reply["status"], reply["reflection"], reply["score"], reply["attempts"]) == expected


def test_a_cut_off_or_blank_candidate_is_a_failed_attempt():
    reply = reflect(ScriptedBackend("0.99 and ...", "", "0.6"))
    assert [c["score"]["acceptability"] for c in reply["candidates"]] == [0, 0, 0.6]
    assert [c["score"]["reasons"] for c in reply["candidates"]] == [["malformed"]] * 2 + [[]]


def test_a_copied_primer_is_rejected_whatever_the_models_say():
    primer = Primer("", "it costs a lot", "0.9 The money that goes on it has begun to bother you.")
    backend = ScriptedBackend("0.9 the money that goes on it has begun to bother you", "0.6")
    copied, _ = reflect(backend, {"primers": [primer]})["candidates"]
    assert (copied["score"]["acceptability"], copied["score"]["reasons"]) == (0, ["off_topic"])


def test_the_threshold_is_a_setting():
    reply = reflect(ScriptedBackend("0.79", "0.8"), {"threshold": 0.8})
    assert (reply["attempts"], reply["threshold"]) == (2, 0.8)


def test_primers_are_fresh_for_each_attempt_and_the_seed_repeats_them():
    first, second = ScriptedBackend("0.1"), ScriptedBackend("0.1")
    reflect(second, seed=reflect(first)["seed"])
    assert first.prompts == second.prompts
    assert len({prompt.primers for prompt in first.prompts}) == 5


@pytest.mark.parametrize(("asked", "count"), [(None, 8), (0, 0), (12, 12)])
def test_the_number_of_primers(asked, count):
    backend = ScriptedBackend()
    reflect(backend, primers=asked)
    assert len(backend.prompts[0].primers) == count


def test_the_length_limit_applies_after_trimming():
    backend = ScriptedBackend()
    reflect(backend, response=f"  {'🚬' * 4000}\n", question=None)
    assert backend.prompts[0].response == "🚬" * 4000
