"""Rates, reports and people's labels."""

import csv
import re
from pathlib import Path

import pytest

from reflectory_lab import datasets


@pytest.fixture
def scored(run):
    """System a passes on 8 of 10 inputs, and b on 2 of those."""
    systems = {"a": 8, "b": 2}
    rows = (
        f"{s},r{n},{0.9 if n < k else 0.2} <b>{s}.\n" for s, k in systems.items() for n in range(10)
    )
    Path("in.csv").write_text("Model,response,reflection\n" + "".join(rows))
    return run("score", "in.csv", "-o", "out.csv", "--by", "model", "--report", "r.html")


def label(name, verdict):
    rows = list(csv.DictReader(Path("sheet.csv").read_text("utf-8-sig").splitlines()))
    Path(name).write_text("ID;Label\n" + "".join(f"{r['id']};{verdict(r)}\n" for r in rows))
    return rows


def test_rates_by_group_come_with_wilsons_interval_and_a_warning(run, scored):
    for text in (scored[2], run("rates", "out.csv", "--by", "MODEL")[1]):
        assert re.search(r"a +0.80 \(0.49 to 0.94\), 8/10", text)
        assert "flatters" in text


def test_two_systems_are_compared_in_pairs(run, scored):
    _, out, _ = run("rates", "out.csv", "--by", "model", "--compare", "a", "b")
    assert re.search(
        r"Better with a +6\b.*Better with b +0\b.* 0.60 .*exact test +0.0312", out, re.S
    )
    assert "two groups" in run("rates", "out.csv", "--by", "model", "--compare", "a", "c")[0]


def test_the_report_is_one_page_in_which_text_stays_text(scored):
    page = Path("r.html").read_text()
    assert all(part in page for part in ("<svg", "The worst rows", "invents", "0.2 &lt;b&gt;a"))
    assert not re.search(r"<b>|<script|(src|href)=\"[^#]", page)


def test_a_blind_sheet_gives_the_true_rate_and_trains_the_filter(run, scored):
    run("labels", "export", "out.csv", "-o", "sheet.csv")
    assert "exists" in run("labels", "export", "out.csv", "-o", "sheet.csv")[0]
    rows = label("one.csv", lambda row: "Yes" if row["response"] < "r2" else "off topic")
    assert list(rows[0]) == ["id", "question", "response", "reflection", "label"]
    assert [row["response"] for row in rows[:10]] != [f"r{n}" for n in range(10)]
    label("two.csv", lambda row: int(row["response"] < "r3"))

    _, out, _ = run("labels", "import", "out.csv", "one.csv", "two.csv", "-o", "train.csv")
    assert re.search(r"All +0.20 .* 4/20", out)
    assert re.search(r"one.csv and two.csv +20 +0.74", out)
    assert re.search(r"Good +4 +0\s+Bad +6 +10", out)
    assert "REFLECTORY_THRESHOLD=0.9 " in out
    assert sum(example.acceptable for example in datasets.labelled([Path("train.csv")])) == 4


def test_a_fallback_is_a_miss_that_nobody_has_to_label(run):
    Path("in.csv").write_text("response\ntired\ndanger\n")
    run("reflect", "--file", "in.csv", "-o", "out.csv")
    run("labels", "export", "out.csv", "-o", "sheet.csv")
    assert len(label("one.csv", lambda row: "yes")) == 1
    assert " 1/2" in run("labels", "import", "out.csv", "one.csv")[1]
