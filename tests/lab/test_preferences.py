"""The generator's second stage: better candidates against worse."""

import random

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, set_seed

from reflectory_lab.datasets import Example
from reflectory_lab.preferences import Tree, collate, contests, loss

PRIMERS = [
    ("Response: a\nReflection:", "One."),
    ("Prompt: Why?\nResponse: b\nReflection:", "Two more."),
]
CONTESTS = [
    ("Response: cost\nReflection:", [("It is dear.", 0.9), ("It is free.", 0.1)]),
    ("Response: kids\nReflection:", [("Dogs.", 0), ("Your children matter.", 0.7)]),
]
NAMES = {"gpt2": "openai-community/gpt2", "llama": "HuggingFaceTB/SmolLM2-135M-Instruct"}


@pytest.fixture(params=NAMES)
def pair(request):
    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(NAMES[request.param])
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = AutoConfig.for_model(
        request.param, vocab_size=len(tokenizer), initializer_range=0.3, **sizes
    )
    return tokenizer, AutoModelForCausalLM.from_config(config).eval()


def test_each_branch_is_read_as_if_it_were_the_whole_prompt(pair):
    tokenizer, model = pair
    batch = collate(tokenizer, [Tree(PRIMERS, CONTESTS)])
    [labels] = batch.pop("labels")
    [logits] = model(**batch).logits
    examples = "".join(f"{prompt} {reflection}\n\n" for prompt, reflection in PRIMERS)
    texts = [(prompt, text) for prompt, candidates in CONTESTS for text, _ in candidates]
    for number, (prompt, text) in enumerate(texts, start=len(PRIMERS)):
        own = labels[:, 1] == number
        assert tokenizer.decode(labels[own, 0].long()) == f" {text}\n"
        [alone] = model(**tokenizer(f"{examples}{prompt} {text}", return_tensors="pt")).logits
        torch.testing.assert_close(logits[own], alone[-own.sum() :], atol=1e-4, rtol=0)


def test_the_loss_raises_the_better_candidate_and_lowers_the_worse():
    # Token, candidate, contest, grade. The last has no rival, and is not good.
    labels = torch.tensor([[[0, 0, 5, 0.7], [0, 1, 5, 0.1], [0, 2, 9, 0.1]]])
    logits = torch.zeros(1, 3, 4, requires_grad=True)
    loss(logits, labels).backward()
    assert (-logits.grad[0, :, 0]).sign().tolist() == [1, -1, 0]


def test_a_contest_needs_a_good_candidate_and_a_clearly_worse_one():
    grades = {"clear": (0.9, 0.2), "close": (0.9, 0.7), "poor": (0.5, 0.0), "alone": (1.0,)}
    rows = [Example("", r, str(g), g > 0.5, grade=g) for r in grades for g in grades[r]]
    [[(prompt, candidates)]] = contests(rows, random.Random(0))
    assert ("clear" in prompt, candidates) == (True, [("0.9", 0.9), ("0.2", 0.2)])
