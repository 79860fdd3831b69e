"""The whole system, through a running `reflectory serve`."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from reflectory import Client, ReflectReply
from reflectory_gateway.rules import broken_rules
from reflectory_gateway.scoring import to_score
from reflectory_generator.primers import draw, load_primers
from reflectory_generator.prompt import Prompt
from reflectory_lab.bench.harness import COMMAND, Figures, against, inputs, timed
from reflectory_lab.datasets import Example
from reflectory_rqc import weights
from reflectory_rqc.depth import DepthScorer
from reflectory_rqc.encoder import LABELS_FILE, load_base
from reflectory_rqc.filter import Filter
from reflectory_shared.adapters import adapter_base, merge_adapter
from reflectory_shared.settings import load_settings
from reflectory_shared.wire import MAX_ATTEMPTS

CALLERS = 8


class System:
    def __init__(self, url: str, pid: int, start_s: float) -> None:
        self._client, self._url, self._pid, self._start_s = Client(url), url, pid, start_s
        self._warm = False

    def start(self, size: int = 3) -> Figures:
        ask = partial(subprocess.check_output, [COMMAND, "--help"])
        best = min(timed(ask) for _ in range(size))
        return {"Start to ready": f"{self._start_s:.1f} s", "--help": f"{best:.2f} s"}

    def reflect(self, size: int = 24) -> Figures:
        """The baseline is timed on one attempt for each input, and charged for as many as ours."""
        rows, replies = self._inputs(size), list[ReflectReply]()
        ours = timed(lambda: replies.extend(map(self._reflect, rows)))
        figures = {"Mean attempts": f"{sum(reply.attempts for reply in replies) / size:.2f}"}
        profile, primers = load_settings().chosen_profile, load_primers()
        tokenizer = AutoTokenizer.from_pretrained(profile.model)
        for name, dtype in (("its default data type", "auto"), ("float32", torch.float32)):
            model: Any = AutoModelForCausalLM.from_pretrained(profile.model, dtype=dtype)
            attempt = partial(
                model.generate,
                do_sample=True,
                temperature=profile.temperature,
                max_new_tokens=profile.output_tokens,
                stop_strings="\n",
                tokenizer=tokenizer,
            )
            attempt(**tokenizer("Hello", return_tensors="pt"), max_new_tokens=2)
            theirs = 0.0
            for seed, (row, reply) in enumerate(zip(rows, replies, strict=True)):
                prompt = Prompt.of(draw(primers, 8, row.response, seed), row.question, row.response)
                tokens = tokenizer(prompt.text, return_tensors="pt")
                theirs += reply.attempts * timed(partial(attempt, **tokens))
            figures[f"/reflect; a plain loop in {name}"] = against(ours / size, theirs / size)
        return figures

    def callers(self, size: int = 48) -> Figures:
        rows = self._inputs(size)
        alone = timed(lambda: list(map(self._reflect, rows)))
        waits = []
        with ThreadPoolExecutor(CALLERS) as pool, httpx.Client(trust_env=False) as probe:
            start, calls = time.perf_counter(), [pool.submit(self._reflect, row) for row in rows]
            while not all(call.done() for call in calls):
                waits.append(timed(lambda: probe.get(f"{self._url}/health").raise_for_status()))
                time.sleep(0.2)
            together = time.perf_counter() - start
        for call in calls:
            call.result()
        return {
            f"A reply, with {CALLERS} callers and with 1": against(together / size, alone / size),
            "The slowest /health meanwhile": f"{1000 * max(waits):.0f} ms, of {len(waits)}",
        }

    def score(self, size: int = 1000) -> Figures:
        """The library's models are timed on a tenth of the triples, since they take so long."""
        rows, verdicts = inputs(size), list[bool]()
        items = [row.triple.model_dump(exclude={"earlier"}) for row in rows]
        tenth = timed(lambda: self._client.score(items[: max(1, size // 10)]))
        ours = timed(
            lambda: verdicts.extend(r.acceptable for r in self._client.score(items).results)
        )
        plain = load_settings(precision="float32")
        quality, pair, same = Filter(plain), DepthScorer(plain), 0
        start = time.perf_counter()
        for row, verdict in zip(rows, verdicts, strict=True):
            [judged], _ = quality.classify([row.triple]), pair.depths([row.triple])
            broken = broken_rules(row.response, row.reflection)
            same += verdict == to_score(judged, broken, plain.threshold).acceptable
        singly, sample = time.perf_counter() - start, rows[::10]
        folders = weights.RQC, weights.NLI, weights.PAIR
        theirs = sum(_library_seconds(folder, sample) for folder in folders) * size / len(sample)
        return {
            "/score; the library, one at a time in float32": against(ours, theirs),
            "/score; our own code, one at a time in float32": against(ours, singly),
            "Verdicts unchanged": f"{same} of {size}",
            "Ten times the items": f"{ours / tenth:.1f} times the time",
        }

    def memory(self, size: int = 500) -> Figures:
        readings = []
        for at, row in enumerate(self._inputs(size)):
            self._reflect(row)
            if (at + 1) % max(1, size // 5) == 0:
                readings.append(self._gigabytes("VmRSS"))
        return {"Memory by fifths, GB": ", ".join(readings), "Peak, GB": self._gigabytes("VmHWM")}

    def _inputs(self, size: int) -> list[Example]:
        """Every set of primers is encoded before the first timing."""
        for seed in range(0 if self._warm else MAX_ATTEMPTS):
            self._client.reflect("it costs too much", seed=seed, max_attempts=1)
        self._warm = True
        return inputs(size)

    def _reflect(self, row: Example) -> ReflectReply:
        return self._client.reflect(row.response, question=row.question, seed=len(row.reflection))

    def _gigabytes(self, field: str) -> str:
        status = Path(f"/proc/{self._pid}/status").read_text(encoding="utf-8")
        return f"{int(status.partition(f'{field}:')[2].split()[0]) * 1024 / 1e9:.2f}"


@torch.inference_mode()
def _library_seconds(folder: Path, rows: list[Example]) -> float:
    base, outputs = adapter_base(folder), len(json.loads((folder / LABELS_FILE).read_bytes()))
    tokenizer = AutoTokenizer.from_pretrained(base)
    model = merge_adapter(load_base(base, outputs, dtype=torch.float32), folder)
    pairs = [
        tokenizer(f"{row.question} {row.response}", row.reflection, return_tensors="pt")
        for row in rows
    ]
    model(**pairs[0])
    return sum(timed(partial(model, **pair)) for pair in pairs)
