"""The local back end on the real GPT-2, in the paper's profile."""

import asyncio
from dataclasses import replace

import pytest
import torch
from transformers import AutoModelForCausalLM

from reflectory_generator import local
from reflectory_generator.local import LocalBackend
from reflectory_generator.primers import draw, load_primers
from reflectory_generator.prompt import Prompt
from reflectory_shared.errors import SetupError
from reflectory_shared.settings import Settings

pytestmark = pytest.mark.anyio


def gpt2(**settings):
    return LocalBackend(Settings(profile="gpt2-xl", model="openai-community/gpt2", **settings))


def prompt(response="i get headaches when i stop", primers=4):
    return Prompt.of(draw(load_primers(), primers, response, 0), "What makes it hard?", response)


@pytest.fixture(scope="module")
def backend():
    return gpt2()


async def test_it_writes_one_finished_line(backend):
    written = await backend.generate(prompt(), 1)
    assert written.finished
    assert not written.truncated
    assert len(written.reflection.split()) > 2
    assert "Prompt" not in written.reflection
    assert written.model.startswith("openai-community/gpt2@607a30d7")


async def test_the_seed_decides_the_sample():
    hot = gpt2(temperature=1.5, output_tokens=10)
    first, other, again = [(await hot.generate(prompt(), seed)).reflection for seed in (1, 2, 1)]
    assert first == again != other


async def test_a_retry_opens_unlike_every_rejected_candidate(backend):
    varied = gpt2(fresh_openings=True, temperature=0, output_tokens=4)
    said = ()
    for _ in range(4):
        said += ((await varied.generate(replace(prompt(), avoid=said), 1)).reflection,)
    assert len(set(said)) == 4

    papers = await backend.generate(prompt(), 1)
    retry = replace(prompt(), avoid=(papers.reflection,), retry=True)
    assert await backend.generate(retry, 1) == papers


@pytest.mark.parametrize("response", ["smoke " * 660, "🚬" * 4000], ids=["words", "emoji"])
async def test_the_longest_input_leaves_room_for_the_output(backend, response, monkeypatch):
    lengths = []
    monkeypatch.setattr(local, "decode", lambda _, lines, *__: lengths.append(lines[0]) or ())
    written = await backend.generate(prompt(response, primers=12), 1)
    assert 700 < len(lengths[0].row.ids) <= 1024 - 200
    assert written.truncated == ("🚬" in response)


def test_a_typed_special_token_stays_text(backend):
    assert backend.model.tokenizer.eos_token_id not in backend.encode("a <|endoftext|> b")


async def test_running_out_of_tokens_is_unfinished():
    assert not (await gpt2(output_tokens=2).generate(prompt(), 1)).finished


async def test_in_float32_a_batch_with_encoded_primers_equals_one_plain_call_for_each():
    greedy = gpt2(
        temperature=0, repetition_penalty=1, output_tokens=8, precision="float32", primer_sets=1
    )
    primers = load_primers()[:2]
    prompts = [Prompt.of(primers, "Why?", r) for r in ("money", "my kids keep asking me to stop")]
    together = await asyncio.gather(*(greedy.generate(p, 0) for p in prompts))
    plain = AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    for p, written in zip(prompts, together, strict=True):
        ids = greedy.encode(p.text)
        alone = plain.generate(torch.tensor([ids]), max_new_tokens=8)[0, len(ids) :]
        assert written.reflection == greedy.model.tokenizer.decode(alone).split("\n")[0].strip()
    assert greedy._encoded.cache_info().misses == 1


async def test_a_folder_serves_as_the_model(backend, tmp_path):
    AutoModelForCausalLM.from_pretrained("openai-community/gpt2").save_pretrained(tmp_path / "mine")
    backend.model.tokenizer.save_pretrained(tmp_path / "mine")
    mine = LocalBackend(Settings(model=str(tmp_path / "mine"), output_tokens=3))
    assert (await mine.generate(prompt(), 0)).model == "mine@local"


def test_a_folder_with_no_model_is_a_clear_error(tmp_path):
    with pytest.raises(SetupError, match="Cannot load"):
        LocalBackend(Settings(model=str(tmp_path)))


def test_a_missing_gpu_is_a_clear_error():
    with pytest.raises(SetupError, match="no such GPU"):
        gpt2(device="cuda:99")
