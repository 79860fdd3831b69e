import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflectory_lab.untidiness import mistyped


@pytest.mark.parametrize("seed", range(20))
def test_a_mistyped_copy_keeps_its_words_apart(seed):
    words = mistyped("You're worried, and the nights are long.", random.Random(seed)).split()
    assert [word[0] for word in words] == list("ywatnal")


@given(st.text(alphabet="ab .'", max_size=12))
def test_a_copy_grows_by_two_letters_at_most(text):
    assert len(mistyped(text, random.Random(0))) <= len(text) + 2
