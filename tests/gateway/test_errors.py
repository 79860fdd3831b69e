import asyncio
import json
import threading
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest
from fastapi.testclient import TestClient

from reflectory_gateway.app import load_app
from reflectory_shared.errors import (
    BackendError,
    BackendTimeoutError,
    UnavailableError,
    UnreachableError,
)
from reflectory_shared.settings import Settings
from tests.scripted import ScriptedBackend, ScriptedClassifier, generator_app, served, system

JSON = {"Content-Type": "application/json"}
BODY = {"response": "PRIVATE words"}


def problem(reply, status, code):
    body = reply.json()
    assert reply.headers["content-type"] == "application/problem+json"
    assert (reply.status_code, body["status"], body["code"]) == (status, status, code)
    assert "PRIVATE" not in reply.text
    return body["detail"]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("response", " \n"),
        ("response", "PRIVATE " * 501),
        ("response", "PRIVATE \ud800"),
        ("response", 20),
        ("response", "\u200b \0"),
        ("question", "q" * 2001),
        ("primers", 13),
        ("primers", True),
        ("max_attempts", 0),
        ("max_attempts", float("nan")),
        ("on_reject", "PRIVATE"),
        ("seed", -1),
        ("temperature", 1),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_field_is_named(field, value):
    content = json.dumps({**BODY, field: value})
    reply = TestClient(system()).post("/reflect", content=content, headers=JSON)
    assert problem(reply, 422, "invalid_request").startswith(f"{field}: ")


@pytest.mark.parametrize("path", ["/reflect", "/score"])
@pytest.mark.parametrize(
    ("content", "headers", "words"),
    [
        ('{"response": "PRIVATE', JSON, "broken JSON"),
        ("[" * 100_000, JSON, "nested"),
        (b'{"response": "\xff"}', JSON, "UTF-8"),
        ('{"\\ud800": 1}', JSON, ""),
        ("[]", JSON, "body"),
        ('{"my PRIVATE words": ""}', JSON, "not a name"),
        ("", JSON, "body"),
        (json.dumps(BODY), {"Content-Type": "application/x-www-form-urlencoded"}, "Content-Type"),
    ],
    ids=range(8),
)
def test_a_bad_body_is_explained(path, content, headers, words):
    reply = TestClient(system()).post(path, content=content, headers=headers)
    assert words in problem(reply, 422, "invalid_request")


def test_a_flood_of_unknown_fields_gets_a_short_answer():
    reply = TestClient(system()).post("/reflect", json={"x" * 99 + str(n): 1 for n in range(5000)})
    assert len(problem(reply, 422, "invalid_request")) < 500


def test_a_body_over_8_mib_is_refused_whether_declared_or_chunked():
    at_limit = json.dumps(BODY).encode().ljust(8 * 2**20)
    with served(system()) as url, httpx.Client(base_url=url, headers=JSON, timeout=60) as client:
        assert client.post("/reflect", content=at_limit).status_code == 200
        problem(client.post("/reflect", content=at_limit + b" "), 413, "body_too_large")
        problem(client.post("/reflect", content=iter([at_limit, b" "])), 413, "body_too_large")


def test_unknown_routes_and_methods():
    client = TestClient(system())
    problem(client.get("/nowhere"), 404, "not_found")
    problem(client.get("/reflect"), 405, "method_not_allowed")


@pytest.mark.parametrize(
    ("error", "status", "code", "wait"),
    [
        (BackendError("down"), 502, "backend_error", None),
        (BackendTimeoutError("slow"), 504, "backend_timeout", None),
        (UnavailableError("busy", retry_after=9), 503, "unavailable", "9"),
        (RuntimeError(BODY["response"]), 502, "backend_error", None),
    ],
)
def test_a_failing_back_end_is_an_error_even_after_a_rejection(error, status, code, wait, caplog):
    reply = TestClient(system(ScriptedBackend("0.1", error))).post("/reflect", json=BODY)
    assert "generator" in problem(reply, status, code)
    assert reply.headers.get("retry-after") == wait
    assert caplog.text
    assert "PRIVATE" not in caplog.text


def test_a_failing_classifier_lets_nothing_through(caplog):
    reply = TestClient(system(ScriptedBackend("PRIVATE"))).post("/reflect", json=BODY)
    assert "rqc" in problem(reply, 502, "backend_error")
    assert "PRIVATE" not in caplog.text


def test_the_deadline_holds_in_one_process():
    class Stuck(ScriptedBackend):
        async def generate(self, prompt, seed):
            await asyncio.Event().wait()

    reply = TestClient(system(Stuck(), backend_timeout_s=0.05)).post("/reflect", json=BODY)
    problem(reply, 504, "backend_timeout")


def test_a_gateway_with_its_services_down_is_alive_but_not_ready(dead_url):
    with TestClient(load_app(Settings(generator_url=dead_url, rqc_url=dead_url))) as client:
        assert client.get("/health").status_code == 200
        assert "generator" in problem(client.get("/ready"), 503, "unavailable")
        problem(client.post("/reflect", json=BODY), 502, "backend_error")


@pytest.mark.anyio
async def test_the_gateway_answers_while_a_model_is_busy():
    started, release = threading.Event(), threading.Event()

    class Busy(ScriptedClassifier):
        def classify(self, triples):
            started.set()
            assert release.wait(60)
            return super().classify(triples)

    transport = httpx.ASGITransport(system(classifier=Busy()))
    async with httpx.AsyncClient(transport=transport, base_url="http://test") as client:
        reflecting = asyncio.create_task(client.post("/reflect", json=BODY))
        await asyncio.to_thread(started.wait, 60)
        assert (await client.get("/ready")).status_code == 200
        assert not reflecting.done()
        release.set()
        assert (await reflecting).status_code == 200


def test_work_stops_in_every_service_when_its_caller_leaves(dead_url):
    started, stopped = threading.Event(), threading.Event()

    class Stuck(ScriptedBackend):
        async def generate(self, prompt, seed):
            started.set()
            try:
                await asyncio.sleep(90)
            finally:
                stopped.set()

    with (
        served(generator_app(Settings(), Stuck())) as inner,
        served(load_app(Settings(generator_url=inner, rqc_url=dead_url, screen=False))) as url,
    ):
        with closing(HTTPConnection(url.removeprefix("http://"))) as caller:
            caller.request("POST", "/reflect", json.dumps(BODY), JSON)
            assert started.wait(60)
        assert stopped.wait(60)


@pytest.mark.parametrize(
    ("error", "transient"),
    [
        (UnreachableError("It is restarting."), True),
        (UnavailableError("It is busy."), True),
        (BackendError("The model server cannot be reached."), False),
    ],
)
def test_an_error_says_whether_it_may_pass_whatever_its_words(error, transient):
    reply = TestClient(system(ScriptedBackend(error))).post("/reflect", json=BODY)
    assert reply.json()["transient"] is transient
