import pytest
from transformers import AutoTokenizer

from reflectory_rqc.encoding import encode
from reflectory_shared.inner import Triple


def triple(question, response, reflection):
    return Triple(question=question, response=response, reflection=reflection)


@pytest.fixture(scope="module")
def tokenizer(tiny_bert):
    return AutoTokenizer.from_pretrained(tiny_bert)


def test_it_is_berts_own_sentence_pair(tokenizer):
    expected = tokenizer("Why?\ncost", "Money matters.")
    encoded = encode(tokenizer, triple("Why?", "cost", "Money matters."), 512)
    assert encoded.features == {name: expected[name] for name in ("input_ids", "token_type_ids")}


@pytest.mark.parametrize(
    ("limit", "text", "cuts"),
    [
        (10, "[CLS] a b c d [SEP] x y z [SEP]", (False, False)),
        (9, "[CLS] b c d [SEP] x y z [SEP]", (True, False)),
        (7, "[CLS] d [SEP] x y z [SEP]", (True, False)),
        (6, "[CLS] [SEP] x y z [SEP]", (True, False)),
        (5, "[CLS] [SEP] x y [SEP]", (True, True)),
    ],
)
def test_the_oldest_context_goes_before_any_of_the_reflection(tokenizer, limit, text, cuts):
    encoded = encode(tokenizer, triple("a b", "c d", "x y z"), limit)
    assert tokenizer.convert_ids_to_tokens(encoded.features["input_ids"]) == text.split()
    assert (encoded.context_cut, encoded.reflection_cut) == cuts


def test_a_typed_separator_stays_text(tokenizer):
    encoded = encode(tokenizer, triple("", "a [SEP] b", "c [SEP]"), 512)
    assert encoded.features["input_ids"].count(tokenizer.sep_token_id) == 2


def test_curly_apostrophes_and_odd_spacing_read_as_plain_ones(tokenizer):
    typed, plain = triple("", "a\n\n b", "it\u2019s  so"), triple("", "a b", "it's so")
    assert encode(tokenizer, typed, 512) == encode(tokenizer, plain, 512)
