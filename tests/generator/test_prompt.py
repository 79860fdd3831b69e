import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflectory_generator.primers import Primer
from reflectory_generator.prompt import REFLECT, Prompt, read_completion
from reflectory_shared.errors import SetupError

PRIMERS = [Primer(f"Q{n}?", f"a{n}", f"R{n}.") for n in range(3)]
PIECES = ["\n", "\r", "\u2028", "\x85", "\0", " ", ":", "Prompt:", "RESPONSE :", "Reflection"]
PIECES += ["<|endoftext|>", "<|im_start|>", "</s>", "[INST]", "<", "|", "word"]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join)


def size(prompt):
    return len(prompt.text)


def test_the_text_has_the_papers_layout():
    assert Prompt.of(PRIMERS[:1], "Why?", "stress").text == (
        "Prompt: Q0?\nResponse: a0\nReflection: R0.\n\nPrompt: Why?\nResponse: stress\nReflection:"
    )


def test_the_chat_form_makes_each_primer_two_turns():
    assert Prompt.of(PRIMERS[:1], "", "stress").messages[1:] == [
        {"role": "user", "content": "Prompt: Q0?\nResponse: a0"},
        {"role": "assistant", "content": "R0."},
        {"role": "user", "content": "Prompt:\nResponse: stress"},
    ]


@given(hostile, hostile)
def test_a_clients_text_cannot_start_an_example(question, response):
    text = Prompt.of([], question, response).text
    assert len(text.splitlines()) == 3
    assert len(re.findall(r"(?i)(prompt|response|reflection)\s*:", text)) == 3
    assert not re.search(r"<\||</s>|\[INST]", text)


def test_ordinary_text_is_left_alone():
    said = "<5 a day at 7:30, 5 > 4 :) café 🚬"
    assert Prompt.of([], "", said).response == said


def test_whole_primers_go_first():
    whole = Prompt.of(PRIMERS, "Why?", "stress")
    assert whole.fit(size, size(whole)) == whole
    assert whole.fit(size, size(whole) - 1) == Prompt.of(PRIMERS[1:], "Why?", "stress")


def test_then_the_oldest_text():
    room = size(Prompt.of([], "", "newest words"))
    fitted = Prompt.of(PRIMERS, "Why?", "older and newest words").fit(size, room)
    assert fitted == Prompt((), "", "newest words", REFLECT, truncated=True)


@given(st.text(max_size=80), st.text("ab ", max_size=200), st.integers(35, 300))
def test_a_fitted_prompt_fits_and_keeps_the_end_of_the_response(question, response, room):
    whole = Prompt.of(PRIMERS, question, response + "z")
    fitted = whole.fit(size, room)
    assert size(fitted) <= room
    assert fitted.response
    assert whole.response.endswith(fitted.response)


def test_no_room_at_all_is_an_error():
    with pytest.raises(SetupError, match="no room"):
        Prompt.of([], "", "stress").fit(size, 10)


@pytest.mark.parametrize(
    ("text", "stopped", "expected"),
    [
        (" You are tired.\n\nPrompt: next", False, ("You are tired.", True)),
        ('\nReflection: "You are tired."', True, ("You are tired.", True)),
        ('"No" is your "answer"', True, ('"No" is your "answer"', True)),
        (" You are tired and", False, ("You are tired and", False)),
        ("", True, ("", True)),
    ],
)
def test_the_reflection_is_the_first_line(text, stopped, expected):
    assert read_completion(text, stopped) == expected
