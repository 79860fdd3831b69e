import json

import pytest

from tests.scripted import ScriptedBackend, served, system


def test_reflect_prints_only_the_reflection(cli):
    with served(system(ScriptedBackend("0.9 [bold]tired"))) as url:
        assert cli("reflect", "--url", url, "tired") == (0, "0.9 [bold]tired\n", "")


def test_a_fallback_is_noted(cli, monkeypatch):
    with served(system(ScriptedBackend("0.1"), fallback="I see.")) as url:
        monkeypatch.setenv("REFLECTORY_URL", url)
        assert cli("reflect", "tired") == (0, "I see.\n", "status: fallback, after 5 attempts\n")


def test_json_prints_the_whole_reply(cli):
    backend = ScriptedBackend()
    with served(system(backend)) as url:
        _, out, _ = cli(
            "reflect", "--url", url, "--json", "--seed", 4, "--question", "Why?", "cost"
        )
    assert (json.loads(out)["status"], json.loads(out)["seed"]) == ("accepted", 4)
    assert backend.prompts[0].question == "Why?"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reflect", " "], "Error: response: "),
        (["serve", "--profile", "huge"], "choose one of default, few-shot, large, gpt2-xl, openai"),
        (["serve", "generator", "--profile", "openai"], "Set REFLECTORY_MODEL"),
        (["evaluate", "hit-rate", "no-such-folder"], "no-such-folder"),
    ],
)
def test_a_mistake_gets_one_line(cli, arguments, message):
    assert message in cli(*arguments)[0]
