"""Profiles: a language model, the way to prompt and sample it, and the filter that checks it."""

from dataclasses import dataclass, replace
from typing import Literal

Backend = Literal["local", "openai"]


@dataclass(frozen=True)
class Profile:
    """Each field can be overridden by the setting of the same name."""

    backend: Backend
    model: str
    primers: int
    temperature: float
    top_k: int
    top_p: float
    repetition_penalty: float
    penalize_prompt: bool
    output_tokens: int
    context_tokens: int
    retry_temperature: float  # A retry takes this or `temperature`, whichever is higher.
    fresh_openings: bool = True
    entailment: bool = True
    tuned: bool = False  # Whether the shipped adapter is applied.
    primer_sets: int = 0  # 0 draws fresh primers for every attempt.
    good_enough: float = 0  # A pass with a lower acceptability does not end the attempts.


_FEW_SHOT = Profile(
    backend="local",
    model="HuggingFaceTB/SmolLM2-360M-Instruct",
    primers=8,
    temperature=0.1,
    top_k=100,
    top_p=0.8,
    repetition_penalty=1.0,
    penalize_prompt=False,
    output_tokens=64,
    context_tokens=2048,
    retry_temperature=0.5,
    primer_sets=5,
)

PROFILES = {
    "default": replace(_FEW_SHOT, tuned=True, good_enough=0.7),
    "few-shot": _FEW_SHOT,
    "large": replace(_FEW_SHOT, model="HuggingFaceTB/SmolLM2-1.7B-Instruct"),
    "gpt2-xl": Profile(
        backend="local",
        model="openai-community/gpt2-xl",
        primers=8,
        temperature=0.1,
        top_k=100,
        top_p=0.8,
        repetition_penalty=1.3,
        penalize_prompt=False,
        output_tokens=200,
        context_tokens=1024,
        retry_temperature=0,
        fresh_openings=False,
        entailment=False,
    ),
    "openai": Profile(
        backend="openai",
        model="",  # Hosted models are retired often, so the operator names one.
        primers=8,
        temperature=0.4,
        top_k=0,
        top_p=1.0,
        repetition_penalty=1.0,
        penalize_prompt=False,
        output_tokens=200,
        context_tokens=2048,
        retry_temperature=0.8,
    ),
}
