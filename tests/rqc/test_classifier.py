"""The shipped weights."""

import pytest
import torch
from peft import AutoPeftModelForSequenceClassification
from transformers import AutoTokenizer

from reflectory_rqc.classifier import SHIPPED, Classifier, batches
from reflectory_shared.errors import SetupError
from reflectory_shared.inner import Triple
from reflectory_shared.settings import Settings

RESPONSE = "I want to stop but I get headaches every time I try"
GOOD = "You want to quit, and the headaches keep getting in the way."


def triple(reflection, response=RESPONSE):
    return Triple(question="What makes it hard to quit?", response=response, reflection=reflection)


def test_a_reflection_passes_and_plain_faults_fail(classifier):
    faults = [
        "You should drink more water and take an aspirin.",
        "Have you talked to a doctor about that?",
        "You're worried about the price of cigarettes.",
    ]
    verdicts = classifier.classify([triple(text) for text in (GOOD, *faults)])
    assert [verdict.acceptability >= 0.5 for verdict in verdicts] == [True, False, False, False]


def test_batched_scores_equal_the_reference_models(classifier):
    triples = [triple(GOOD), triple("Okay."), triple(GOOD, RESPONSE * 5)]
    tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    reference = AutoPeftModelForSequenceClassification.from_pretrained(SHIPPED).eval()
    for t, verdict in zip(triples, classifier.classify(triples), strict=True):
        inputs = tokenizer(f"{t.question}\n{t.response}", t.reflection, return_tensors="pt")
        with torch.no_grad():
            expected = reference(**inputs).logits.softmax(-1)[0, 1].item()
        assert verdict.acceptability == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("blank", ["", "...", "\u200b"])
def test_a_blank_is_a_miss(classifier, blank):
    assert classifier.classify([triple(blank)])[0].acceptability == 0


def test_long_input(classifier):
    context, reflection = classifier.classify([triple(GOOD, "so " * 1300), triple("so, " * 500)])
    assert context.truncated
    assert context.acceptability > 0
    assert reflection.truncated
    assert reflection.acceptability == 0


def test_batches_hold_every_triple_once_and_keep_long_ones_apart():
    triples = [triple("a"), triple("a", "b" * 4000), triple("aa")]
    assert list(batches(triples)) == [[0, 2], [1]]


def test_the_card_states_the_terms():
    card = (SHIPPED / "README.md").read_text(encoding="utf-8")
    assert "Non-commercial" in card
    assert "--no-msrp" in card


def test_a_folder_without_weights_is_a_clear_error(tmp_path):
    with pytest.raises(SetupError, match="holds no adapter"):
        Classifier(Settings(rqc_weights=tmp_path))
