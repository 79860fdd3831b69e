"""Each engine against the library's own forward pass, on a tiny Llama."""

import random
from dataclasses import replace

import pytest
import torch
from transformers import (
    Gemma3ForCausalLM,
    Gemma3TextConfig,
    LlamaConfig,
    LlamaForCausalLM,
    set_seed,
)

from reflectory_generator.decoding import Line, decode
from reflectory_generator.engines import conversion, static
from reflectory_generator.engines.base import Row
from reflectory_generator.engines.int8 import Int8Engine
from reflectory_generator.engines.plain import PlainEngine
from reflectory_shared.conversions import converted
from reflectory_shared.profiles import PROFILES

SIZES = {
    "vocab_size": 96,
    "hidden_size": 128,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.1,
}
PROFILE = replace(PROFILES["default"], output_tokens=6)
PRIMERS = list(range(10, 40))
PROMPTS = [[*PRIMERS, 5], [7, 8, 9], [*PRIMERS, 1, 2, 3, 4]]


@pytest.fixture(autouse=True)
def inference():
    with torch.inference_mode():
        yield


@pytest.fixture(scope="module")
def llama():
    set_seed(0)
    return LlamaForCausalLM(LlamaConfig(**SIZES)).eval()


@pytest.fixture(params=["plain", "static", "int8"])
def engine(request, llama):
    if request.param == "int8":
        return Int8Engine(converted("tiny", lambda: llama, conversion.convert), llama.config)
    return {"plain": PlainEngine, "static": static.StaticEngine}[request.param](llama)


def rows(engine, prompts=PROMPTS):
    encoded = engine.encode(PRIMERS)
    return [Row(ids, 30, encoded) if ids[:30] == PRIMERS else Row(ids) for ids in prompts]


def written(engine, rows, profile=PROFILE, temperature=0, seed=0, banned=()):
    lines = [Line(row, temperature, random.Random(seed), banned) for row in rows]
    list(decode(engine, lines, profile, lambda token: False))
    return [line.tokens for line in lines]


def test_logits_are_the_models_own_while_rows_end_at_different_steps(engine, llama):
    error = 0.25 if isinstance(engine, Int8Engine) else 1e-4
    for length in (40, 200, 40):  # The memory grows, and is used again.
        texts = [list(ids) for ids in PROMPTS]
        logits, going = engine.start(rows(engine), length), range(3)
        for tokens in ({0: 3, 1: 4, 2: 5}, {0: 6, 2: 7}, {2: 8}, {}):
            for at in going:
                expected = llama(torch.tensor([texts[at]])).logits[0, -1]
                torch.testing.assert_close(logits[at], expected, atol=error, rtol=0)
            for at in (going := tokens):
                texts[at].append(tokens[at])
            logits = tokens and engine.step(tokens)


@pytest.mark.parametrize("temperature", [0, 1])
def test_a_batch_gives_what_each_row_gives_alone(engine, temperature):
    alone = [written(engine, [row], temperature=temperature)[0] for row in rows(engine)]
    assert written(engine, rows(engine), temperature=temperature) == alone


def test_a_prompt_that_is_given_twice_goes_its_two_ways(engine):
    lines = [Line(rows(engine)[0], 1, random.Random(seed)) for seed in (1, 2)]
    list(decode(engine, lines, PROFILE, lambda token: False))
    alone = [written(engine, rows(engine)[:1], temperature=1, seed=seed)[0] for seed in (1, 2)]
    assert [line.tokens for line in lines] == alone
    assert alone[0] != alone[1]


@pytest.mark.parametrize("penalty", [1.0, 3.0])
def test_greedy_decoding_equals_the_librarys(llama, penalty):
    profile = replace(PROFILE, repetition_penalty=penalty, penalize_prompt=True)
    engine = static.StaticEngine(llama)
    for ids, ours in zip(PROMPTS, written(engine, rows(engine), profile), strict=True):
        theirs = llama.generate(
            torch.tensor([ids]), max_new_tokens=6, repetition_penalty=penalty, eos_token_id=None
        )
        assert ours == theirs[0, len(ids) :].tolist()


class Fixed:
    """An engine whose four tokens always have the same chances."""

    def start(self, rows, length):
        self.logits = torch.tensor([[0.5, 0.3, 0.15, 0.05]] * len(rows)).log()
        return self.logits

    def step(self, tokens):
        return self.logits


@pytest.mark.parametrize(
    ("top_k", "top_p", "shares"),
    [(0, 1, [0.5, 0.3, 0.15, 0.05]), (2, 1, [0.625, 0.375, 0, 0]), (0, 0.7, [0.625, 0.375, 0, 0])],
)
def test_sampling_follows_top_k_and_top_p(top_k, top_p, shares):
    profile = replace(PROFILE, top_k=top_k, top_p=top_p, output_tokens=1000)
    [tokens] = written(Fixed(), [Row([0])], profile, temperature=1)
    assert [tokens.count(token) / 1000 for token in range(4)] == pytest.approx(shares, abs=0.04)


def test_a_ban_holds_at_the_opening_alone():
    assert written(Fixed(), [Row([0])], banned=[[0, 0]]) == [[0, 1, 0, 0, 0, 0]]


def test_the_penalty_spares_the_prompt_unless_asked():
    profile = replace(PROFILE, repetition_penalty=5, output_tokens=2)
    assert written(Fixed(), [Row([0])], profile) == [[0, 1]]
    assert written(Fixed(), [Row([0])], replace(profile, penalize_prompt=True)) == [[1, 2]]


def test_a_conversion_is_made_once(llama):
    loads = []
    for identity in ("one", "one", "another"):
        converted(identity, lambda: loads.append(1) or llama, conversion.convert)
    assert len(loads) == 2


def test_a_model_with_sliding_windows_gets_the_plain_engine(llama):
    gemma = Gemma3ForCausalLM(Gemma3TextConfig(**SIZES, head_dim=32, sliding_window=8)).eval()
    assert (static.supports(llama), conversion.supports(llama.config)) == (True, True)
    assert (static.supports(gemma), conversion.supports(gemma.config)) == (False, False)
    engine = PlainEngine(gemma)
    assert written(engine, rows(engine)) == written(engine, list(map(Row, PROMPTS)))
