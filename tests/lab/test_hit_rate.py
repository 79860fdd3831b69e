import csv
import json
import re
from collections import defaultdict

import pytest

from tests.scripted import ScriptedBackend, served, system


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def label(path, **answers):
    rows = [{**r, "label": "yes" if "good" in r["reflection"] else "invents"} for r in read(path)]
    rows = [row | answers for row in rows]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)


def counts_in(out):
    return dict(re.findall(r"(.+?)  +.*, (\d/\d)", out))


@pytest.fixture
def collect(cli, tmp_path):
    (tmp_path / "in.csv").write_text("response,split\n=1+1,dev\nb,dev\nc,dev\nd,dev\ne,test\n")
    # A hit; a hit on the retry; a miss that passes; a fallback after a good first candidate.
    scripts = iter([["0.9 good"], ["0.1 bad", "0.9 good"], ["0.8 bad"], ["0.2 good", "0.1 bad"]])
    own = defaultdict(lambda: ScriptedBackend(*next(scripts)))
    backend = ScriptedBackend()
    backend.generate = lambda prompt, seed: own[prompt.response].generate(prompt, seed)
    with served(system(backend)) as url:
        yield lambda *flags: cli(
            *("evaluate", "replies", tmp_path / "in.csv", "--out", tmp_path / "run"),
            *("--url", url, "--split", "dev", "--max-attempts", 2, *flags),
        )


def test_the_sheet_is_blind_and_holds_no_formula(collect, tmp_path):
    collect()
    rows = read(tmp_path / "run/sheet.csv")
    assert list(rows[0]) == ["question", "response", "reflection", "label"]
    assert {row["response"] for row in rows} == {"'=1+1", "b", "c", "d"}
    assert len(rows) == 6


def test_a_resumed_run_keeps_its_labels_and_a_fallback_is_a_miss(collect, cli, tmp_path):
    collect("--rows", 2)
    label(tmp_path / "run/sheet.csv")
    collect()
    assert sum(bool(row["label"]) for row in read(tmp_path / "run/sheet.csv")) == 3
    assert "the label must be" in cli("evaluate", "hit-rate", tmp_path / "run")[0]

    label(tmp_path / "run/sheet.csv")
    _, out, _ = cli("evaluate", "hit-rate", tmp_path / "run")
    counts = counts_in(out)
    assert counts["Hit rate without the filter"] == "2/4"
    assert counts["Hit rate with the filter"] == "2/4"
    assert counts["Hit rate of accepted replies"] == "2/3"
    assert counts["Fallbacks"] == "1/4"
    assert counts["Retries that repeat rejected text"] == "0/2"
    assert counts["Commonest opening, '0 9'"] == "2/3"


def test_a_folder_of_other_rows_is_refused(collect):
    collect()
    assert "other rows" in collect("--split", "test")[0]


@pytest.fixture
def run(cli, tmp_path):
    """Collect replies to a file, answer every row of the sheet alike, and count."""

    def run(name, text, *flags, **answers):
        (tmp_path / name).write_text(text)
        backend, out = ScriptedBackend("0.9 good"), tmp_path / "run"
        with served(system(backend)) as url:
            cli("evaluate", "replies", tmp_path / name, "--out", out, "--url", url, *flags)
        label(out / "sheet.csv", **answers)
        return counts_in(cli("evaluate", "hit-rate", out)[1]), backend.prompts

    return run


def test_a_reply_that_the_screen_stops_is_a_miss(run):
    counts, _ = run("in.csv", "response\na\ndanger\n")
    assert counts["Hit rate without the filter"] == counts["Hit rate with the filter"] == "1/2"
    assert (counts["Stopped by the screen"], counts["Fallbacks"]) == ("1/2", "0/2")


def test_styles_alternate_and_the_sheet_does_not_show_them(run, tmp_path):
    counts, _ = run("in.csv", "response\na\nb\n", "--styles", level="Complex")
    assert counts["Style as asked"] == "1/2"
    assert "style" not in (tmp_path / "run/sheet.csv").read_text()


def test_a_draft_is_rewritten(run):
    counts, [prompt] = run("in.csv", "response,draft\na,Try gum.\n", keeps_subject="no")
    assert (prompt.draft, counts["On the draft's subject"]) == ("Try gum.", "0/1")


@pytest.mark.parametrize(
    ("flag", "earlier"), [("--history", "my son | cost"), ("--no-history", "")]
)
def test_a_chat_gives_its_later_answers_with_their_history(run, flag, earlier):
    texts = ["Hi.", "my son", "And?", "cost", "I see. Why now?", "a cough"]
    speakers = ["Counselor", "client "] * 3
    turns = [{"speaker": s, "text": t, "at": 1} for s, t in zip(speakers, texts, strict=True)]
    counts, [prompt] = run("in.jsonl", json.dumps({"turns": turns}) + "\n\n", flag, links="yes")
    assert (prompt.earlier, prompt.question, prompt.response) == (earlier, "Why now?", "a cough")
    assert counts["Rightly uses an earlier turn"] == "1/1"
