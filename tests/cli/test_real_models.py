"""The whole product in one process, on the default generator and the shipped weights."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from reflectory_cli.one_process import load_app
from reflectory_shared.settings import Settings


@pytest.fixture(scope="module")
def client():
    with TestClient(load_app(Settings())) as client:
        yield client


def test_a_response_gets_a_reflection_that_the_seed_repeats_and_score_confirms(client):
    exchange = {"question": "Why do you want to quit?", "response": "it costs too much money"}
    reply, again = (client.post("/reflect", json={**exchange, "seed": 1}).json() for _ in range(2))
    assert reply == again
    assert reply["status"] == "accepted"
    assert any(word in reply["reflection"] for word in ("money", "cost", "expens", "financ"))
    scored = client.post("/score", json={**exchange, "reflection": reply["reflection"]}).json()
    assert scored["results"] == [reply["score"]]


def test_a_link_recalls_this_clients_words(client):
    history = [{"speaker": "client", "text": "money is tight since I lost my job at the factory"}]
    exchange = {"question": "Why do you want to quit?", "response": "it costs too much money"}
    reply = client.post("/reflect", json={**exchange, "history": history, "seed": 1}).json()
    link, _, _ = reply["candidates"][-1]["reflection"].partition(". ")
    assert link.startswith("You mentioned ")
    assert any(word in link for word in ("job", "factory", "tight"))


@pytest.mark.parametrize("path", ["/reflect", "/rewrite", "/score", "/screen"])
def test_the_openapi_examples_work(client, path):
    operation = client.get("/openapi.json").json()["paths"][path]["post"]
    examples = operation["requestBody"]["content"]["application/json"]["examples"].values()
    assert {client.post(path, json=e["value"]).status_code for e in examples} == {200}
    assert "application/problem+json" in operation["responses"]["422"]["content"]


def test_callers_at_once_share_one_tokenizer(client):
    item = {"response": "money", "reflection": "Cost matters to you."}
    with ThreadPoolExecutor(16) as pool:
        replies = pool.map(lambda _: client.post("/score", json=item).json(), range(16))
    depths = [reply["results"][0]["depth"] for reply in replies]
    assert depths == pytest.approx(depths[:1] * 16, abs=0.02)
