"""The generator alone: against llama.cpp on a CPU, and on a GPU with no download."""

import asyncio
import random
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import torch
from transformers import AutoModelForCausalLM, GPT2Config

from reflectory_generator.decoding import Line, decode
from reflectory_generator.engines.base import Row
from reflectory_generator.engines.static import StaticEngine
from reflectory_generator.local import LocalBackend
from reflectory_generator.primers import draw, load_primers
from reflectory_generator.prompt import Prompt
from reflectory_lab.bench.harness import Figures, against, inputs, serving, timed
from reflectory_shared.profiles import PROFILES
from reflectory_shared.settings import load_settings


def llama_cpp(size: int = 48) -> Figures:
    """Both have the untuned model, greedy decoding, and one set of primers already encoded."""
    if not (server := shutil.which("llama-server")):
        return {"llama.cpp": "not run: llama-server is not on the PATH"}
    from reflectory_lab.bench import gguf_file

    settings = load_settings(profile="few-shot", temperature=0, device="cpu")
    profile, backend = settings.chosen_profile, LocalBackend(settings)
    primers = draw(load_primers(), profile.primers, "", 0)
    first, *prompts = (Prompt.of(primers, row.question, row.response) for row in inputs(size + 1))

    timings: list[dict[str, float]] = []

    def ours(prompt: Prompt) -> None:
        asyncio.run(backend.generate(prompt, 0))

    with TemporaryDirectory() as folder, httpx.Client(timeout=None, trust_env=False) as http:
        path = Path(folder, "model.gguf")
        model = AutoModelForCausalLM.from_pretrained(profile.model)
        gguf_file.write(model, backend.model.tokenizer, path)
        options = f"--ctx-size 2048 --parallel 1 --threads {torch.get_num_threads()}".split()
        with serving([server, "--model", str(path), *options], "/health") as (url, _):

            def theirs(prompt: Prompt) -> None:
                limits = {"temperature": 0, "stop": ["\n"], "n_predict": profile.output_tokens}
                reply = http.post(f"{url}/completion", json={"prompt": prompt.text, **limits})
                timings.append(reply.raise_for_status().json()["timings"])

            means = []
            for write in (ours, theirs):
                write(first)
                means.append(sum(timed(partial(write, prompt)) for prompt in prompts) / size)
    figures = {"A candidate; llama.cpp's server": against(*means)}
    for name, kind in (("reads", "prompt"), ("writes", "predicted")):
        tokens, ms = (sum(each[f"{kind}_{unit}"] for each in timings[1:]) for unit in ("n", "ms"))
        figures[f"The server {name}"] = f"{tokens / size:.0f} tokens, at {ms / tokens:.0f} ms each"
    return figures


def gpu(size: int = 20, config: Any = None, device: str = "cuda") -> Figures:
    """GPT-2-XL's shape with random weights. Each candidate has 600 tokens of its own to read."""
    if device == "cuda" and not torch.cuda.is_available():
        return {"GPU": "not run: torch sees none"}
    config = config or GPT2Config(n_embd=1600, n_layer=48, n_head=25)
    profile, rng = replace(PROFILES["gpt2-xl"], output_tokens=20), random.Random(0)
    with torch.device(device):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()

    def five_candidates() -> None:
        rows = (Row(rng.choices(range(config.vocab_size), k=600)) for _ in range(5))
        lines = [Line(row, profile.temperature, rng) for row in rows]
        list(decode(engine, lines, profile, lambda _: False))

    with torch.inference_mode():
        engine = StaticEngine(model)
        _, *times = (timed(five_candidates) for _ in range(size + 1))
    return {"Five candidates of 20 tokens": f"{1000 * median(times):.0f} ms"}
