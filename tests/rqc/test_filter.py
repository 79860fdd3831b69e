"""The filter, on the shipped weights."""

import pytest
import torch
from peft import AutoPeftModelForSequenceClassification
from transformers import AutoTokenizer

from reflectory_rqc import weights
from reflectory_rqc.encoder import batches
from reflectory_rqc.filter import Filter
from reflectory_shared.errors import SetupError
from reflectory_shared.inner import Triple
from reflectory_shared.settings import Settings

RESPONSE = "I want to stop but I get headaches every time I try"
GOOD = "You'd like to quit, and the headaches keep getting in the way."
ROUNDING = 0.02  # The weights have 8 bits.


def triple(reflection, response=RESPONSE):
    return Triple(question="What makes it hard to quit?", response=response, reflection=reflection)


@pytest.fixture(scope="module")
def quality():
    return Filter(Settings())


@pytest.mark.parametrize("reflection", [GOOD, "the headaches make quitting hard for you"])
def test_a_reflection_passes(quality, reflection):
    assert quality.classify([triple(reflection)])[0].acceptability >= 0.5


@pytest.mark.parametrize(
    ("reflection", "fault"),
    [
        ("You'd like to quit, and the headaches never get in the way.", "contradicts"),
        ("You'd like to quit, and your brother keeps offering you cigarettes.", "invents"),
        ("You'd like to quit, so you should take an aspirin and drink water.", "advice"),
        ("You'd like to quit, and you're too weak to put up with a headache.", "judges"),
        ("You have a lot of feelings about this.", "generic"),
    ],
)
def test_a_fault_fails_and_is_named(quality, reflection, fault):
    [verdict] = quality.classify([triple(reflection)])
    assert (verdict.acceptability < 0.5, verdict.fault) == (True, fault)


def test_the_papers_profile_is_bert_alone_and_equals_the_reference_model():
    bert = Filter(Settings(profile="gpt2-xl"))
    assert list(bert.models) == ["rqc"]
    triples = [triple(GOOD), triple("Okay."), triple(GOOD, RESPONSE * 5)]
    tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    reference = AutoPeftModelForSequenceClassification.from_pretrained(weights.RQC, num_labels=10)
    for t, verdict in zip(triples, bert.classify(triples), strict=True):
        inputs = tokenizer(f"{t.question}\n{t.response}", t.reflection, return_tensors="pt")
        with torch.no_grad():
            expected = reference.eval()(**inputs).logits.softmax(-1)[0, 0].item()
        assert verdict.acceptability == pytest.approx(expected, abs=ROUNDING)


def test_a_score_barely_depends_on_its_batch(quality):
    [alone] = quality.classify([triple(GOOD)])
    together, _ = quality.classify([triple(GOOD), triple(GOOD, RESPONSE * 9)])
    assert together.acceptability == pytest.approx(alone.acceptability, abs=ROUNDING)


def test_long_input(quality):
    context, reflection = quality.classify([triple(GOOD, "so " * 1300), triple("so, " * 500)])
    assert context.truncated
    assert context.acceptability > 0
    assert (reflection.acceptability, reflection.fault) == (0, "malformed")


def test_batches_hold_every_triple_once_and_keep_long_ones_apart():
    triples = [triple("a"), triple("a", "b" * 4000), triple("aa")]
    assert list(batches(triples)) == [[0, 2], [1]]


def test_one_setting_leaves_msrp_out():
    names = Filter(Settings(msrp=False)).models.values()
    folders = [weights.RQC.with_name(name.partition("@")[0]) for name in names]
    for folder in (*folders, weights.PAIR):
        assert "MSRP was not used" in (folder / "README.md").read_text(encoding="utf-8")
    assert "Non-commercial" in (weights.RQC / "README.md").read_text(encoding="utf-8")


def test_the_shipped_weights_are_under_30_megabytes():
    sizes = [path.stat().st_size for path in weights.RQC.parent.glob("*/*.safetensors")]
    assert 0 < sum(sizes) < 30e6


def test_the_wrong_folder_is_a_clear_error(tmp_path):
    with pytest.raises(SetupError, match="holds no adapter"):
        Filter(Settings(rqc_weights=tmp_path))
    with pytest.raises(SetupError, match="another kind of scorer"):
        Filter(Settings(rqc_weights=weights.PAIR))


@pytest.mark.parametrize("logit", [torch.inf, torch.nan])
def test_a_score_that_is_not_finite_never_passes(quality, logit, monkeypatch):
    logits = torch.tensor([[logit] + [0.0] * 9])
    monkeypatch.setattr(quality._encoders["rqc"], "_logits", lambda _: logits)
    assert quality.classify([triple(GOOD)])[0].acceptability == 0
