"""A model behind an OpenAI-compatible API: OpenAI, vLLM, llama.cpp or Ollama."""

import math
import os
import re
from typing import Any

import openai

from reflectory_generator.dialects import OPTIONAL, request_options, unwrap
from reflectory_generator.prompt import Prompt, read_completion
from reflectory_shared import context, metrics
from reflectory_shared.errors import (
    BackendError,
    BackendTimeoutError,
    ReflectoryError,
    SetupError,
    UnavailableError,
    UnreachableError,
)
from reflectory_shared.hosts import is_local
from reflectory_shared.inner import Generated
from reflectory_shared.logs import log
from reflectory_shared.problems import retry_after
from reflectory_shared.settings import Settings

OPENAI_URL = "https://api.openai.com/v1"
CHECK_TIMEOUT_S = 3
RETRY_AFTER_S = 5
TOKENS_PER_MESSAGE = 5
MIN_ROOM = 128
_OVERFLOW = re.compile(r"context[ _](length|size|window)", re.IGNORECASE)
_PLAIN = re.compile(r"[A-Za-z ]+")


class RemoteBackend:
    together = 1

    def __init__(self, settings: Settings) -> None:
        self._profile = profile = settings.chosen_profile
        if not profile.model:
            raise SetupError("Set REFLECTORY_MODEL to the name of the model on the server.")
        url = str(settings.openai_base_url or OPENAI_URL).rstrip("/")
        key = settings.openai_api_key.get_secret_value() if settings.openai_api_key else None
        if url == OPENAI_URL:  # OpenAI's own variable is never sent to another server.
            key = key or os.environ.get("OPENAI_API_KEY")
            if not key:
                raise SetupError(
                    "Set REFLECTORY_OPENAI_API_KEY, or REFLECTORY_OPENAI_BASE_URL for a server "
                    "of your own."
                )
        self._client = openai.AsyncOpenAI(
            base_url=url,
            api_key=key or "unused",
            timeout=settings.backend_timeout_s,
            max_retries=0,  # They would wait for minutes, and repeat calls on a spent quota.
            http_client=openai.DefaultAsyncHttpxClient(trust_env=not is_local(url)),
        )
        server = settings.openai_server or ("openai" if url == OPENAI_URL else None)
        self._model = profile.model
        self._lists_every_name = url == OPENAI_URL or server in ("vllm", "ollama")
        self._chat = settings.openai_api == "chat"
        self._options = request_options(profile, server, self._chat)
        self._under_way = 0
        self._limits = {False: settings.max_queue, True: math.ceil(settings.max_queue / 8)}
        self._refused: set[str] = set()
        self._room = profile.context_tokens - profile.output_tokens
        Prompt.of([], "", "Hello").fit(self._estimate, self._room)  # Fail now if nothing fits.

    async def generate(self, prompt: Prompt, seed: int) -> Generated:
        """The server does the queueing. Bulk work may join only while it has little to do."""
        if self._under_way >= self._limits[context.bulk.get()]:
            raise UnavailableError("The model server's queue is full.", retry_after=RETRY_AFTER_S)
        self._under_way += 1
        try:
            with metrics.QUEUE_DEPTH.labels("generator").track_inprogress():
                return await self._generate(prompt, seed)
        finally:
            self._under_way -= 1

    async def _generate(self, prompt: Prompt, seed: int) -> Generated:
        room = self._room
        while True:  # Each turn halves the prompt or drops an option, so this ends.
            fitted = prompt.fit(self._estimate, room)
            temperature = prompt.temperature(self._profile)
            wanted = {**self._options, "temperature": temperature, "seed": seed}
            options = {name: wanted[name] for name in wanted.keys() - self._refused}
            try:
                return await self._request(fitted, options)
            except openai.BadRequestError as error:
                if option := _refused_option(error, options):
                    log.warning("The model refuses the option %s, so it is left out.", option)
                    self._refused.add(option)
                    continue
                room = self._estimate(fitted) // 2
                if not _overflows(error) or room < self._estimate(_EMPTY) + MIN_ROOM:
                    raise _translate(error) from None
            except openai.OpenAIError as error:
                raise _translate(error) from None

    async def check(self) -> None:
        try:
            listed = await self._client.models.list(timeout=CHECK_TIMEOUT_S)
        except openai.PermissionDeniedError:
            return  # A key may be allowed to generate and not to list models.
        except openai.OpenAIError as error:
            raise UnavailableError(_translate(error).detail, retry_after=RETRY_AFTER_S) from None
        if self._lists_every_name and _name(self._model) not in (
            _name(model.id) for model in listed.data or ()
        ):
            detail = "The model server has no such model. Check REFLECTORY_MODEL."
            raise UnavailableError(detail, retry_after=RETRY_AFTER_S)

    async def aclose(self) -> None:
        await self._client.close()

    async def _request(self, prompt: Prompt, options: dict[str, Any]) -> Generated:
        api: Any = self._client.chat.completions if self._chat else self._client.completions
        content = {"messages": prompt.messages} if self._chat else {"prompt": prompt.text}
        try:
            reply = await api.create(model=self._model, **content, **options)
            choice = reply.choices[0]
            text = unwrap(choice.message.content or "") if self._chat else choice.text or ""
            reflection, finished = read_completion(text, choice.finish_reason != "length")
        except (AttributeError, LookupError, TypeError, ValueError):  # The SDK validates nothing.
            raise BackendError("The model server's reply is not a completion.") from None
        if self._chat and not text and choice.finish_reason == "length":
            raise BackendError(
                "The model spent its output on reasoning. Raise REFLECTORY_OUTPUT_TOKENS, and "
                "REFLECTORY_CONTEXT_TOKENS with it, or choose a model that can answer directly."
            )
        refused = choice.finish_reason == "content_filter" or (
            self._chat and choice.message.refusal
        )
        return Generated(
            reflection=reflection,
            finished=finished and not refused,
            truncated=prompt.truncated,
            model=f"{reply.model or self._model}@{reply.system_fingerprint or 'remote'}",
        )

    def _estimate(self, prompt: Prompt) -> int:
        """Tokens, erring high: one for three letters or spaces, and one for any other byte."""
        parts = [m["content"] for m in prompt.messages] if self._chat else [prompt.text]
        text = "".join(parts)
        other = _PLAIN.sub("", text)
        overhead = TOKENS_PER_MESSAGE * len(parts)
        return math.ceil((len(text) - len(other)) / 3) + len(other.encode()) + overhead


_EMPTY = Prompt.of([], "", "")


def _name(model: str) -> str:
    """Ollama adds a default tag, and ignores letter case."""
    return model.casefold().removesuffix(":latest")


def _overflows(error: openai.APIStatusError) -> bool:
    """vLLM says so in the message, llama.cpp in the type and OpenAI in the code."""
    return bool(_OVERFLOW.search(f"{error.message} {error.type} {error.code}"))


def _refused_option(error: openai.BadRequestError, sent: dict[str, Any]) -> str | None:
    # Models from before reasoning name that option only in their message.
    name = "reasoning_effort" if "reasoning_effort" in error.message else error.param
    candidates = (error.param, name)
    return next((n for n in candidates if n in OPTIONAL and n in sent), None)


def _translate(error: openai.OpenAIError) -> ReflectoryError:
    """Our own words only: a server's message may quote the prompt."""
    if isinstance(error, openai.APITimeoutError):
        return BackendTimeoutError("The model server did not answer in time.")
    if not isinstance(error, openai.APIStatusError):
        return UnreachableError("The model server cannot be reached.")
    status = error.status_code
    if "insufficient_quota" in (error.type, error.code):
        return BackendError("The model server's quota is spent. Waiting will not help.")
    if status in (429, 503):
        wait = retry_after(error.response.headers) or RETRY_AFTER_S
        return UnavailableError(f"The model server is busy (HTTP {status}).", retry_after=wait)
    if status in (502, 504):  # From a proxy in front of it.
        return UnreachableError(f"HTTP {status}: the model server cannot be reached.")
    if status in (401, 403):
        hint = " Check REFLECTORY_OPENAI_API_KEY."
    elif status == 404:
        hint = " Check REFLECTORY_MODEL, REFLECTORY_OPENAI_BASE_URL and REFLECTORY_OPENAI_API."
    elif _overflows(error):
        hint = " Its context is too small for the prompt and the output."
    else:
        hint = ""
    return BackendError(f"The model server answered HTTP {status}.{hint}")
