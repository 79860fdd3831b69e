from collections import Counter

import pytest

from reflectory_generator.primers import Primer, draw, is_copy, load_primers
from reflectory_shared.errors import SetupError

PRIMERS = load_primers()


def test_the_built_in_primers_are_many_varied_statements():
    assert len({p.response for p in PRIMERS}) >= 120
    assert all(p.reflection.endswith(".") and "?" not in p.reflection for p in PRIMERS)
    openings = Counter(" ".join(p.reflection.split()[:2]) for p in PRIMERS)
    assert max(openings.values()) <= 0.15 * len(PRIMERS)


def test_the_seed_decides_the_draw():
    assert draw(PRIMERS, 8, "hi", 1) == draw(PRIMERS, 8, "hi", 1) != draw(PRIMERS, 8, "hi", 2)
    assert len(set(draw(PRIMERS, 12, "hi", 1))) == 12


def test_a_response_is_never_among_its_own_primers():
    own, other = PRIMERS[:2]
    assert draw([own, other], 8, own.response.upper(), 0) == [other]


def test_an_operators_file_needs_no_questions(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("Response;Reflection\ntired;You feel worn out.\n")
    assert load_primers(path) == [Primer("", "tired", "You feel worn out.")]


@pytest.mark.parametrize(("rows", "message"), [("", "no primers"), ("tired,\n", "line 2")])
def test_an_unusable_file_is_refused(tmp_path, rows, message):
    path = tmp_path / "mine.csv"
    path.write_text("response,reflection\n" + rows)
    with pytest.raises(SetupError, match=message):
        load_primers(path)


def test_a_primers_reflection_is_no_copy_if_this_client_said_the_same():
    primer = Primer("", "boredom", "You light up when you are bored.")
    assert is_copy(primer.reflection, "stress", [primer])
    assert not is_copy(primer.reflection, "Boredom, mostly", [primer])
