"""When attempts stop: a deadline, a pass that is good enough, or a reply that was already given."""

import asyncio

import httpx
import pytest
from fastapi.testclient import TestClient

from reflectory_generator.primers import load_primers
from reflectory_shared.errors import BackendError
from tests.scripted import ScriptedBackend, system

BODY, KEY = {"response": "tired"}, {"Idempotency-Key": "k"}


class Stalling(ScriptedBackend):
    async def generate(self, prompt, seed):
        written = await super().generate(prompt, seed)
        await asyncio.sleep(90 if written.reflection == "stall" else 0)
        return written


def reflect(backend, settings=None, **body):
    return TestClient(system(backend, **settings or {})).post("/reflect", json=BODY | body).json()


def test_running_out_of_time_follows_on_reject_once_there_is_a_verdict():
    reply = reflect(Stalling("0.1", "stall"), {"screen": False}, timeout_ms=2000, on_reject="last")
    assert (reply["status"], reply["attempts"]) == ("rejected", 1)
    assert reflect(Stalling("stall"), timeout_ms=20)["status"] == 504
    assert reflect(Stalling("stall"), {"timeout_ms": 20}, timeout_ms=10**9)["status"] == 504


@pytest.mark.parametrize(
    ("lines", "chosen", "attempts"),
    [
        (["0.6", "0.85", "0.99"], "0.85", 2),
        (["0.6", "0.65", "0.1"], "0.65", 5),
        (["0.6", BackendError("down")], "0.6", 1),
    ],
)
def test_the_default_profile_looks_past_a_narrow_pass(lines, chosen, attempts):
    reply = reflect(ScriptedBackend(*lines), {"profile": "default"})
    assert (reply["status"], reply["reflection"], reply["attempts"]) == (
        "accepted",
        chosen,
        attempts,
    )


def test_candidates_that_are_written_together_are_all_in_the_reply():
    backend = ScriptedBackend("0.2", "0.9", "0.3")
    backend.together = 5
    reply = reflect(backend, max_attempts=3)
    assert (reply["reflection"], reply["attempts"], len(backend.prompts)) == ("0.9", 3, 3)
    assert len({prompt.primers for prompt in backend.prompts}) == 3


@pytest.mark.parametrize(("profile", "sets"), [("few-shot", 5), ("gpt2-xl", 20)])
def test_primers_come_from_a_pool_except_in_the_papers_profile(profile, sets):
    backend = ScriptedBackend("0.1")
    for seed in range(4):
        reflect(backend, {"profile": profile}, seed=seed)
    assert len({prompt.primers for prompt in backend.prompts}) == sets


@pytest.mark.parametrize(("style", "level"), [("any", "simple"), ("complex", "complex")])
def test_a_tuned_model_is_shown_primers_of_the_level_that_it_is_to_write(style, level):
    backend = ScriptedBackend()
    reflect(backend, {"profile": "default"}, style=style)
    levels = {primer.reflection: primer.level for primer in load_primers()}
    assert {levels[primer.reflection] for primer in backend.prompts[0].primers} == {level}


@pytest.mark.parametrize("together", [1, 5])
@pytest.mark.parametrize(("first", "shown"), [("0.1", 1), ("0.6", 5)])
def test_a_draft_that_leads_to_a_failure_is_left_out_from_then_on(first, shown, together):
    backend = ScriptedBackend(first, "0.6")
    backend.together = together
    app = TestClient(system(backend, profile="default"))
    app.post("/rewrite", json=BODY | {"reflection": "Try gum."})
    assert [prompt.draft for prompt in backend.prompts] == ["Try gum."] * shown + [""] * (5 - shown)


@pytest.mark.anyio
async def test_a_duplicate_joins_the_first_and_an_error_is_not_kept():
    backend = ScriptedBackend(BackendError("down"), "0.9 once")
    transport = httpx.ASGITransport(system(backend))
    async with httpx.AsyncClient(transport=transport, base_url="http://test", headers=KEY) as http:
        assert (await http.post("/reflect", json=BODY)).status_code == 502
        replies = await asyncio.gather(*(http.post("/reflect", json=BODY) for _ in range(3)))
        changed = await http.post("/reflect", json={"response": "other"})
    assert (len({reply.text for reply in replies}), len(backend.prompts)) == (1, 2)
    assert (changed.status_code, changed.json()["code"]) == (409, "idempotency_key_reused")
