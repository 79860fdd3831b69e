"""How OpenAI-compatible servers differ: in the options they take, and around their answers."""

import re
from typing import Any

from reflectory_shared.profiles import Profile
from reflectory_shared.settings import OpenAIServer

# Options that some models refuse, and that a reflection can be written without.
OPTIONAL = ("reasoning_effort", "seed", "stop", "temperature", "top_p")

_THINKING = re.compile(r"^<think>.*?(</think>|\Z)\s*", re.DOTALL)
_PREAMBLE = re.compile(r"^.*: *\n\s*")


def request_options(profile: Profile, server: OpenAIServer | None, chat: bool) -> dict[str, Any]:
    """An unnamed server gets what vLLM, llama.cpp and Ollama all understand.

    `n` is never sent: newer OpenAI models refuse even 1.
    """
    cap = "max_completion_tokens" if chat and server == "openai" else "max_tokens"
    options: dict[str, Any] = {cap: profile.output_tokens, "top_p": profile.top_p}
    if chat:  # Thinking would spend the output limit, and makes GPT-6 refuse a temperature.
        options["reasoning_effort"] = "none"
    else:
        options["stop"] = ["\n"]

    # These two have sampling defaults of their own, so neutral values are sent as well.
    penalty = profile.repetition_penalty
    if server == "vllm":
        top_k = profile.top_k or -1
        options["extra_body"] = {"top_k": top_k, "min_p": 0, "repetition_penalty": penalty}
    elif server == "llama.cpp":
        options["extra_body"] = {"top_k": profile.top_k, "min_p": 0, "repeat_penalty": penalty}
    return options


def unwrap(answer: str) -> str:
    """A chat model's answer without its thinking, its bold, or a line such as "Here is one:"."""
    return _PREAMBLE.sub("", _THINKING.sub("", answer.lstrip()).replace("**", ""))
