"""Settings. Each is a REFLECTORY_* variable, described in docs/settings.md."""

import re
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, HttpUrl, SecretStr, StringConstraints, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from reflectory_shared.errors import SetupError
from reflectory_shared.profiles import PROFILES, Backend, Profile
from reflectory_shared.wire import MAX_PRIMERS

PREFIX = "REFLECTORY_"
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
OpenAIServer = Literal["openai", "vllm", "llama.cpp", "ollama"]
_KEY = re.compile(r"[!-~]+")


class Settings(BaseSettings):
    """An empty variable counts as unset."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False
    )

    # The generator: a profile, and overrides of its fields.
    profile: str = "default"
    backend: Backend | None = None
    model: str | None = None
    primers: int | None = Field(default=None, ge=0, le=MAX_PRIMERS)
    temperature: float | None = Field(default=None, ge=0, le=2)
    retry_temperature: float | None = Field(default=None, ge=0, le=2)
    fresh_openings: bool | None = None
    top_k: int | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    repetition_penalty: float | None = Field(default=None, gt=0)
    penalize_prompt: bool | None = None
    output_tokens: int | None = Field(default=None, ge=1)
    context_tokens: int | None = Field(default=None, ge=1)
    primer_sets: int | None = Field(default=None, ge=0, le=100)
    tuned: bool | None = None
    adapter: Path | None = None
    primer_file: Path | None = None

    # The OpenAI-compatible back end.
    openai_base_url: HttpUrl | None = None
    openai_api_key: SecretStr | None = None
    openai_api: Literal["chat", "completion"] = "chat"
    openai_server: OpenAIServer | None = None

    # The scorers.
    entailment: bool | None = None
    msrp: bool = True
    rqc_weights: Path | None = None
    rqc_base: str | None = None
    nli_weights: Path | None = None
    nli_base: str | None = None
    pair_weights: Path | None = None
    pair_base: str | None = None
    screen_weights: Path | None = None
    screen_base: str | None = None

    # All local models.
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    precision: Literal["auto", "float32"] = "auto"
    max_batch: int = Field(default=8, ge=1)
    batch_wait_ms: float = Field(default=5, ge=0)
    max_queue: int = Field(default=64, ge=1)

    # The gateway.
    threshold: float = Field(default=0.5, gt=0, le=1)
    good_enough: float | None = Field(default=None, ge=0, le=1)
    depth_scorer: Literal["pair", "judge"] = "pair"
    fallback: Line = "I hear you."
    screen: bool = True
    screen_threshold: float = Field(default=0.04, gt=0, le=1)
    crisis_message: Line = (
        "I'm really glad you told me, and I want you to be safe. This needs a person, and I am "
        "only a computer program. If anyone is in danger or has taken too much of something, "
        "please call your local emergency number now. You can also find a free, confidential "
        "helpline in your country at findahelpline.com, or ask someone you trust to be with you."
    )
    unsupported_message: Line = (
        "I'm sorry, I can only understand English. If you are in danger or need help now, please "
        "call your local emergency number."
    )
    backend_timeout_s: float = Field(default=120, gt=0)
    timeout_ms: int = Field(default=300_000, ge=1)
    generator_url: HttpUrl = HttpUrl("http://127.0.0.1:8001")
    rqc_url: HttpUrl = HttpUrl("http://127.0.0.1:8002")

    # Access.
    api_keys: SecretStr | None = None
    rate_limit: str | None = None
    published_on: str | None = None

    # What is kept, and for how long.
    redis_url: SecretStr | None = None
    idempotency_ttl_s: int = Field(default=3600, ge=1)
    cache_ttl_s: int = Field(default=86_400, ge=0)
    job_ttl_s: int = Field(default=86_400, ge=1)

    # The playground and the course app.
    pages: bool = True
    pages_rate_limit: str = "120/minute"
    database_url: SecretStr | None = None
    secret_key: SecretStr | None = Field(default=None, min_length=32)

    @field_validator("profile")
    @classmethod
    def _known_profile(cls, name: str) -> str:
        if name not in PROFILES:
            raise ValueError(f"choose one of {', '.join(PROFILES)}")
        return name

    @field_validator("rate_limit", "pages_rate_limit")
    @classmethod
    def _is_a_rate(cls, rate: str | None) -> str | None:
        if rate:
            from limits import parse_many

            parse_many(rate)
        return rate

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("redis://", "rediss://")):
            raise ValueError("it must look like redis://127.0.0.1:6379")
        return url

    @field_validator("api_keys")
    @classmethod
    def _are_keys(cls, keys: SecretStr | None) -> SecretStr | None:
        if keys and not all(_KEY.fullmatch(k.strip()) for k in keys.get_secret_value().split(",")):
            raise ValueError("put commas between keys, which are ASCII and have no spaces")
        return keys

    @property
    def keys(self) -> list[str]:
        listed = self.api_keys.get_secret_value().split(",") if self.api_keys else []
        return [key.strip() for key in listed]

    @property
    def chosen_profile(self) -> Profile:
        """The chosen profile, with the operator's overrides."""
        overrides = self.model_dump(include={f.name for f in fields(Profile)}, exclude_none=True)
        profile = PROFILES[self.profile]
        if self.model not in (None, profile.model):
            profile = replace(profile, tuned=False)  # The adapter fits one model only.
        return replace(profile, **overrides)


def load_settings(**flags: Any) -> Settings:
    """Read the environment. A flag that is not None wins over its variable."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        faults = (f"{PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise SetupError("; ".join(faults)) from None
