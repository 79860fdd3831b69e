import csv
import re

import pytest

from tests.scripted import ScriptedBackend, served, system


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def label(path):
    rows = [{**r, "label": "yes" if "good" in r["reflection"] else "invents"} for r in read(path)]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def collect(cli, tmp_path):
    (tmp_path / "in.csv").write_text("response,split\n=1+1,dev\nb,dev\nc,dev\nd,dev\ne,test\n")
    # A hit; a hit on the retry; a miss that passes; a fallback after a good first candidate.
    backend = ScriptedBackend("0.9 good", "0.1 bad", "0.9 good", "0.8 bad", "0.2 good", "0.1 bad")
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
    counts = dict(re.findall(r"(.+?)  +.*, (\d/\d)", out))
    assert counts["Hit rate without the filter"] == "2/4"
    assert counts["Hit rate with the filter"] == "2/4"
    assert counts["Hit rate of accepted replies"] == "2/3"
    assert counts["Fallbacks"] == "1/4"


def test_a_folder_of_other_rows_is_refused(collect):
    collect()
    assert "other rows" in collect("--split", "test")[0]
