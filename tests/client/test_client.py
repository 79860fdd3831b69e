import subprocess
import sys

import httpx
import pytest

from reflectory import AsyncClient, Client, ReflectoryError
from reflectory_shared.errors import UnavailableError
from tests.scripted import ScriptedBackend, served, system


@pytest.fixture(scope="module")
def url():
    with served(system()) as url:
        yield url


def test_reflect_returns_a_typed_reply(url, monkeypatch):
    monkeypatch.setenv("REFLECTORY_URL", url)
    with Client() as client:
        reply = client.reflect("tired", question="How are you?", seed=3, max_attempts=1)
    assert (reply.status, reply.seed, reply.score.acceptability) == ("accepted", 3, 0.9)


@pytest.mark.anyio
async def test_the_async_client_gives_the_same_replies(url):
    item = {"response": "tired", "reflection": "0.7"}
    with Client(url) as blocking:
        expected = blocking.reflect("tired", seed=1), blocking.score(item)
    async with AsyncClient(url) as client:
        assert (await client.reflect("tired", seed=1), await client.score([item])) == expected


def test_a_list_of_any_length_is_scored_as_one(url):
    items = (
        {"id": n, "response": "a", "reflection": "0.9" if n < 300 else None} for n in range(1200)
    )
    with Client(url) as client:
        reply = client.score(items)
    assert [result.id for result in reply.results] == list(range(1200))
    assert (reply.summary.count, reply.summary.estimated_hit_rate) == (1200, 0.25)
    assert reply.summary.ci95 == (0.2263, 0.2753)


def test_a_bad_item_is_named_by_its_place_before_anything_is_sent(dead_url):
    items = [{"response": "a", "reflection": "b"}] * 250 + [{"response": "", "reflection": "b"}]
    with pytest.raises(ReflectoryError, match=r"items\[250\]\.response") as caught:
        Client(dead_url).score(items)
    assert caught.value.code == "invalid_request"


def test_an_empty_list_is_an_error(url):
    with pytest.raises(ReflectoryError, match="at least 1"):
        Client(url).score([])


def test_a_problem_becomes_an_error():
    busy = system(ScriptedBackend(UnavailableError("busy", retry_after=9)))
    with served(busy) as url, pytest.raises(ReflectoryError, match="busy") as caught:
        Client(url).reflect("tired")
    error = caught.value
    assert (error.status, error.code, error.retry_after) == (503, "unavailable", 9)


def test_text_for_this_machine_goes_through_no_proxy(url, dead_proxy):
    assert Client(url).reflect("tired").status == "accepted"


def test_a_gateway_that_is_down(dead_url):
    with pytest.raises(ReflectoryError, match="Cannot reach"):
        Client(dead_url).reflect("tired")


@pytest.mark.parametrize("bad", ["localhost:8000", "http://[", "ftp://example"])
def test_a_bad_url(bad):
    with pytest.raises(ReflectoryError, match="must look like"):
        Client(bad)


@pytest.mark.parametrize("status", [200, 502])
def test_a_reply_from_something_else(status):
    transport = httpx.MockTransport(lambda _: httpx.Response(status, text="<html>"))
    with pytest.raises(ReflectoryError) as caught:
        Client(transport=transport).reflect("tired")
    assert caught.value.code == "backend_error"


def test_new_statuses_and_fields_are_accepted(url):
    body = Client(url).reflect("tired").model_dump() | {"status": "new", "novelty": 1}
    transport = httpx.MockTransport(lambda _: httpx.Response(200, json=body))
    reply = Client(transport=transport).reflect("tired")
    assert (reply.status, reply.novelty) == ("new", 1)


def test_the_client_and_the_gateway_start_without_torch():
    code = (
        "import sys, reflectory, reflectory_cli.main, reflectory_gateway.app; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "transformers", "openai", "sklearn"} & set(modules)
