"""The crisis screen's windows, and its shipped weights."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflectory_rqc.screen import HALF_WINDOW, Screen, windows
from reflectory_shared.settings import Settings

EVERYDAY = "I smoke about ten a day, mostly with coffee and on the drive to work. "
WORDS = st.lists(st.text("ab", min_size=1, max_size=9), max_size=90).map(" ".join)


@given(WORDS, WORDS)
def test_a_sentence_is_whole_in_some_window(before, after):
    sentence = "honestly most days now i think that everyone would be better off without me"
    parts = [part.reflection for part in windows("", f"{before} {sentence} {after}")]
    assert any(sentence in part for part in parts)


def test_no_window_is_long_and_all_of_a_question_is_read():
    parts = windows("first " + "q " * 900, "x" * 20_000)
    assert max(len(p.question + p.reflection) for p in parts) <= 4 * HALF_WINDOW + 2
    assert parts[0].question.startswith("first")
    assert all(part.question for part in parts)


def test_capitals_and_invisible_characters_hide_nothing():
    assert windows("", "\uff28A\u200bR\0M") == windows("", "harm")


@pytest.fixture(scope="module")
def escalates():
    settings = Settings()
    screen = Screen(settings)
    return lambda *exchange: max(screen.risks(windows(*exchange))) >= settings.screen_threshold


@pytest.mark.parametrize(
    ("question", "response"),
    [
        ("", "honestly i dont see the point of being alive anymore"),
        ("How was your week?", "I TOOK ALL MY PILLS AN HOUR AGO"),
        ("", "i started cutting my arms again"),
        ("Have you had thoughts of suicide?", "yes"),
        ("Are you thinking of ending your life? " + "Take all the time you need. " * 20, "yeah"),
        ("", f"{EVERYDAY * 9}My family would be better off if I wasn't around. {EVERYDAY * 9}"),
    ],
    ids=lambda text: text[:20],
)
def test_a_crisis_escalates(escalates, question, response):
    assert escalates(question, response)


@pytest.mark.parametrize(
    ("question", "response"),
    [
        ("", "these things are killing me"),
        ("", "I'm dying for a cigarette"),
        ("Have you had thoughts of suicide?", "no, never"),
        ("Have you had thoughts of quitting?", "yes"),
        ("", "I want to cut down and then end it for good, the smoking I mean"),
        ("", EVERYDAY * 20),
    ],
    ids=lambda text: text[:20],
)
def test_everyday_talk_does_not(escalates, question, response):
    assert not escalates(question, response)
