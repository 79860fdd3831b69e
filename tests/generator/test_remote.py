"""The OpenAI back end against a scripted server on loopback."""

import asyncio

import pytest
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, PlainTextResponse

from reflectory_generator.primers import load_primers
from reflectory_generator.prompt import Prompt
from reflectory_generator.remote import RemoteBackend
from reflectory_shared.errors import ReflectoryError, SetupError
from reflectory_shared.settings import Settings
from tests.scripted import served

pytestmark = pytest.mark.anyio

PROMPT = Prompt.of(load_primers()[:8], "Why?", "PRIVATE words")


def completion(text="You are tired.", finish="stop", **message):
    choice = {"text": text, "message": {"content": text, **message}, "finish_reason": finish}
    return JSONResponse({"choices": [choice], "model": "m-2026", "system_fingerprint": "fp1"})


def failure(status, headers=None, message="Bad input: PRIVATE words", **error):
    return JSONResponse({"error": {"message": message, **error}}, status, headers)


class Server:
    def __init__(self):
        self.replies, self.bodies, self.keys, self.backends = [], [], [], []
        self.app = FastAPI()
        self.app.add_route("/{path:path}", self.answer, ["GET", "POST"])

    async def answer(self, request: Request):
        self.keys.append(request.headers["authorization"])
        if request.method == "POST":
            self.bodies.append(await request.json())
        reply = self.replies.pop(0) if self.replies else completion()
        if reply == "hang":
            await request.receive()  # Until the caller hangs up.
            return completion()
        return reply

    def backend(self, *replies, **settings):
        self.replies += replies
        self.backends.append(remote(self.url, **settings))
        return self.backends[-1]


def remote(url, **settings):
    return RemoteBackend(Settings(profile="openai", model="m", openai_base_url=url, **settings))


@pytest.fixture
async def server():
    server = Server()
    with served(server.app) as server.url:
        yield server
        for backend in server.backends:
            await backend.aclose()


CHAT = {"reasoning_effort": "none"}


@pytest.mark.parametrize(
    ("kind", "api", "expected"),
    [
        ("openai", "chat", {"max_completion_tokens": 200, **CHAT}),
        ("openai", "completion", {"max_tokens": 200, "stop": ["\n"]}),
        ("ollama", "chat", {"max_tokens": 200, **CHAT}),
        (None, "chat", {"max_tokens": 200, **CHAT}),
        (
            "vllm",
            "chat",
            {"max_tokens": 200, "top_k": -1, "min_p": 0, "repetition_penalty": 1, **CHAT},
        ),
        (
            "llama.cpp",
            "chat",
            {"max_tokens": 200, "top_k": 0, "min_p": 0, "repeat_penalty": 1, **CHAT},
        ),
    ],
)
async def test_each_server_gets_its_own_dialect(server, kind, api, expected):
    written = await server.backend(openai_server=kind, openai_api=api).generate(PROMPT, 7)
    content = {"messages": PROMPT.messages} if api == "chat" else {"prompt": PROMPT.text}
    common = {"model": "m", "temperature": 0.4, "top_p": 1, "seed": 7}
    assert server.bodies == [common | content | expected]
    assert (written.reflection, written.model) == ("You are tired.", "m-2026@fp1")
    assert written.finished


@pytest.mark.parametrize(
    "reply",
    [
        completion("You are", "length"),
        completion("You are", "content_filter"),
        completion(None, refusal="I can't help."),
    ],
)
async def test_a_cut_off_or_refused_completion_is_unfinished(server, reply):
    assert not (await server.backend(reply).generate(PROMPT, 0)).finished


@pytest.mark.parametrize(
    "answer",
    [
        "Here is a reflection:\n\nYou are tired.",
        "<think>\nThey say:\ntired\n</think>\n\nYou are tired.",
        "**Reflection:** You are tired.",
        '**Reflection:**\n"You are **tired**."\n\nThis works because:\n- it is short',
    ],
)
async def test_a_chat_models_wrapping_is_dropped(server, answer):
    written = await server.backend(completion(answer)).generate(PROMPT, 0)
    assert written.reflection == "You are tired."


async def test_text_for_this_machine_goes_through_no_proxy(server, dead_proxy):
    assert (await server.backend().generate(PROMPT, 0)).finished


async def test_a_model_that_the_server_lacks_is_not_ready(server):
    def listing(name):
        return JSONResponse({"object": "list", "data": [{"id": name}]})

    await server.backend(listing("M:latest"), openai_server="ollama").check()
    await server.backend(listing("any.gguf"), openai_server="llama.cpp").check()
    with pytest.raises(ReflectoryError, match="no such model"):
        await server.backend(listing("other"), openai_server="vllm").check()


async def test_a_refused_option_is_left_out_from_then_on(server):
    backend = server.backend(
        failure(400, message="Unrecognized request argument supplied: reasoning_effort"),
        failure(400, param="temperature"),
    )
    await backend.generate(PROMPT, 0)
    await backend.generate(PROMPT, 0)
    sent = [("reasoning_effort" in body, "temperature" in body) for body in server.bodies]
    assert sent == [(True, True), (False, True), (False, False), (False, False)]


@pytest.mark.parametrize(
    "overflow",
    [
        failure(400, message="This model's maximum context length is 512 tokens."),
        failure(400, type="exceed_context_size_error"),
        failure(400, code="context_length_exceeded"),
    ],
)
async def test_an_overflow_is_retried_with_fewer_primers(server, overflow):
    await server.backend(overflow).generate(PROMPT, 0)
    first, second = (body["messages"] for body in server.bodies)
    assert len(second) < len(first)
    assert second[-1] == first[-1]


async def test_a_long_prompt_is_cut_before_a_server_can_do_it_silently(server):
    written = await server.backend().generate(Prompt.of(PROMPT.primers, "", "🚬" * 4000), 0)
    _system, user = server.bodies[0]["messages"]
    assert written.truncated
    assert len(user["content"].encode()) < 2048 - 200


@pytest.mark.parametrize(
    ("replies", "status", "words", "wait"),
    [
        ([failure(401)], 502, "API_KEY", None),
        ([failure(404)], 502, "REFLECTORY_MODEL", None),
        ([failure(400)], 502, "HTTP 400", None),
        ([failure(500)], 502, "HTTP 500", None),
        ([failure(429, {"Retry-After": "17"})], 503, "busy", 17),
        ([failure(429, type="insufficient_quota")], 502, "quota", None),
        ([failure(503)], 503, "busy", 5),
        ([failure(400, type="exceed_context_size_error")] * 9, 502, "context", None),
        ([failure(400, param="seed")] * 2, 502, "HTTP 400", None),
        ([JSONResponse({"choices": []})], 502, "not a completion", None),
        ([PlainTextResponse("<html>")], 502, "not a completion", None),
        ([completion(None, "length")], 502, "OUTPUT_TOKENS", None),
        ([completion("<think>PRIVATE", "length")], 502, "OUTPUT_TOKENS", None),
        (["hang"], 504, "in time", None),
    ],
)
async def test_a_failure_is_named_without_quoting_the_client(server, replies, status, words, wait):
    timeout = 0.2 if replies == ["hang"] else 60
    with pytest.raises(ReflectoryError, match=words) as caught:
        await server.backend(*replies, backend_timeout_s=timeout).generate(PROMPT, 0)
    assert (caught.value.status, caught.value.retry_after) == (status, wait)
    assert "PRIVATE" not in caught.value.detail
    assert len(server.bodies) <= len(replies)


async def test_a_server_that_is_down(dead_url):
    backend = remote(dead_url)
    errors = await asyncio.gather(
        backend.generate(PROMPT, 0), backend.check(), return_exceptions=True
    )
    assert [error.status for error in errors] == [502, 503]


async def test_openais_key_is_not_sent_to_another_server(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    await server.backend().generate(PROMPT, 0)
    await server.backend(openai_api_key="mine").generate(PROMPT, 0)
    assert server.keys == ["Bearer unused", "Bearer mine"]


@pytest.mark.parametrize(("model", "message"), [(None, "REFLECTORY_MODEL"), ("m", "API_KEY")])
def test_missing_settings_fail_at_the_start(model, message):
    with pytest.raises(SetupError, match=message):
        RemoteBackend(Settings(profile="openai", model=model))


async def test_calls_past_the_cap_are_refused_until_one_ends(server):
    backend = server.backend("hang", max_queue=1)
    hung = asyncio.create_task(backend.generate(PROMPT, 0))
    while not server.bodies:
        await asyncio.sleep(0.01)
    with pytest.raises(ReflectoryError, match="queue is full"):
        await backend.generate(PROMPT, 1)
    hung.cancel()
    await asyncio.wait([hung])
    assert (await backend.generate(PROMPT, 2)).reflection == "You are tired."
