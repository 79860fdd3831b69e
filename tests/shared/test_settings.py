from pathlib import Path

import pytest

from reflectory_shared.errors import SetupError
from reflectory_shared.settings import Settings, load_settings


def test_one_variable_picks_the_papers_system(monkeypatch):
    monkeypatch.setenv("REFLECTORY_PROFILE", "gpt2-xl")
    p = load_settings().chosen_profile
    assert (p.model, p.primers) == ("openai-community/gpt2-xl", 8)
    assert (p.temperature, p.top_k, p.top_p, p.repetition_penalty) == (0.1, 100, 0.8, 1.3)
    assert (p.output_tokens, p.context_tokens) == (200, 1024)


def test_a_flag_beats_a_variable_which_beats_the_profile(monkeypatch):
    monkeypatch.setenv("REFLECTORY_PROFILE", "large")
    monkeypatch.setenv("REFLECTORY_PRIMERS", "0")
    monkeypatch.setenv("REFLECTORY_TOP_P", "")
    p = load_settings(profile="openai").chosen_profile
    assert (p.backend, p.primers, p.temperature, p.top_p) == ("openai", 0, 0.4, 1.0)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PROFILE", "huge"),
        ("PRIMERS", "13"),
        ("THRESHOLD", "0"),
        ("TOP_P", "nan"),
        ("FALLBACK", " "),
    ],
)
def test_a_bad_value_names_its_variable(monkeypatch, name, value):
    monkeypatch.setenv(f"REFLECTORY_{name}", value)
    with pytest.raises(SetupError, match=f"REFLECTORY_{name}"):
        load_settings()


def test_every_setting_is_documented():
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text(encoding="utf-8")
    assert [n for n in Settings.model_fields if f"`REFLECTORY_{n.upper()}`" not in page] == []
