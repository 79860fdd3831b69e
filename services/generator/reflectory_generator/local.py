"""A causal language model in this process, on the CPU or a GPU."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    GenerationConfig,
    LogitsProcessorList,
    RepetitionPenaltyLogitsProcessor,
    StoppingCriteriaList,
    StopStringCriteria,
)
from transformers.utils.hub import cached_file, extract_commit_hash

from reflectory_generator.prompt import Prompt, read_completion
from reflectory_shared.adapters import merge_adapter
from reflectory_shared.inner import Generated
from reflectory_shared.runtime import ModelThread, choose_device, loading, serve_on
from reflectory_shared.settings import Settings

OPENING_TOKENS = 2


class LocalBackend:
    def __init__(self, settings: Settings) -> None:
        self._profile = profile = settings.chosen_profile
        device = choose_device(settings.device)
        with loading(profile.model):
            self.tokenizer = AutoTokenizer.from_pretrained(profile.model)
            self.model: Any = AutoModelForCausalLM.from_pretrained(
                profile.model, dtype=torch.bfloat16
            )
        self.name = _versioned(profile.model)
        if settings.adapter:
            self.model, adapter_name = merge_adapter(self.model, settings.adapter)
            self.name += f"+{adapter_name}"
        serve_on(device, self.model)

        # The profile alone decides the sampling: of the model's own defaults, keep its end tokens.
        ends = self.model.generation_config.eos_token_id
        self.model.generation_config = GenerationConfig(
            max_new_tokens=profile.output_tokens,
            eos_token_id=ends,
            pad_token_id=self.tokenizer.eos_token_id,
        )
        self._line_end = StoppingCriteriaList([StopStringCriteria(self.tokenizer, "\n")])
        context = getattr(self.model.config, "max_position_embeddings", profile.context_tokens)
        self._room = min(context, profile.context_tokens) - profile.output_tokens
        self._thread = ModelThread()
        self._warm_up()

    async def generate(self, prompt: Prompt, seed: int) -> Generated:
        return await self._thread.run(lambda: self._generate(prompt, seed))

    async def check(self) -> None:
        """The model was loaded, and ran once, before the service began to listen."""

    async def aclose(self) -> None:
        """A local model holds no connection."""

    def encode(self, prompt: Prompt) -> list[int]:
        ids: list[int] = self.tokenizer.encode(
            prompt.text, split_special_tokens=True, verbose=False
        )
        return ids

    def fit(self, prompt: Prompt) -> Prompt:
        return prompt.fit(lambda p: len(self.encode(p)), self._room)

    def complete(
        self, ids: torch.Tensor, seed: int, temperature: float | None = None, **inputs: Any
    ) -> list[tuple[str, bool]]:
        """For each row of token ids: its reflection, and whether the model finished it."""
        profile, length = self._profile, ids.shape[1]
        penalty = RepetitionPenaltyLogitsProcessor(
            profile.repetition_penalty, None if profile.penalize_prompt else length
        )
        torch.manual_seed(seed)
        output = self.model.generate(
            ids.to(self.model.device),
            logits_processor=LogitsProcessorList([penalty]),
            stopping_criteria=self._line_end,
            **{"attention_mask": torch.ones_like(ids, device=self.model.device), **inputs},
            **self._sampling(profile.temperature if temperature is None else temperature),
        )[:, length:]
        ends = torch.tensor(self.model.generation_config.eos_token_id or [], device=output.device)
        return [
            read_completion(
                str(self.tokenizer.decode(row, skip_special_tokens=True)),
                stopped=len(row) < profile.output_tokens or bool(torch.isin(row, ends).any()),
            )
            for row in output
        ]

    def _generate(self, prompt: Prompt, seed: int) -> Generated:
        prompt = self.fit(prompt)
        ids = self.encode(prompt)
        # With the prompt's last token in front, a ban holds at the start of the line alone.
        banned = [[ids[-1], *opening] for opening in self._openings(prompt.avoid)]
        [(reflection, finished)] = self.complete(
            torch.tensor([ids]),
            seed,
            prompt.temperature(self._profile),
            bad_words_ids=banned or None,
        )
        return Generated(
            reflection=reflection, finished=finished, truncated=prompt.truncated, model=self.name
        )

    def _openings(self, texts: Sequence[str]) -> list[list[int]]:
        if not self._profile.fresh_openings:
            return []
        lines = (f" {text}" for text in texts if text)
        return [
            self.tokenizer.encode(line, add_special_tokens=False)[:OPENING_TOKENS] for line in lines
        ]

    def _warm_up(self) -> None:
        prompt = self.fit(Prompt.of([], "", "Hello"))
        with torch.inference_mode():
            self.model(torch.tensor([self.encode(prompt)], device=self.model.device))

    def _sampling(self, temperature: float) -> dict[str, Any]:
        limits = {"top_k": self._profile.top_k, "top_p": self._profile.top_p}
        return {"do_sample": True, "temperature": temperature, **limits} if temperature else {}


def _versioned(name: str) -> str:
    """name@revision. A folder has no revision, and its path is not the caller's business."""
    if Path(name).is_dir():
        return f"{Path(name).resolve().name}@local"
    commit = extract_commit_hash(cached_file(name, "config.json", local_files_only=True), None)
    return f"{name}@{(commit or 'main')[:12]}"
