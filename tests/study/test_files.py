"""`score FILE` and `reflect --file`."""

import csv
import json
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook

from reflectory_shared.errors import BackendError
from tests.scripted import ScriptedBackend, served, system

CLEAN = (
    'id,question,response,reflection\n007,Café?,None,"0.9 a, b; c"\n8,,NA,0.1 d\n9,How many?,20,\n'
)


def table(text):
    return list(csv.DictReader(text.splitlines()))


def score(run, text, *flags, name="in.csv"):
    Path(name).write_bytes(text.encode())
    code, out, _ = run("score", name, *flags)
    return table(out) if code == 0 else code


def test_every_column_stays_as_typed_and_the_results_follow(run):
    first, second, blank = score(run, CLEAN)
    assert first == {
        **{"id": "007", "question": "Café?", "response": "None", "reflection": "0.9 a, b; c"},
        **{"acceptable": "True", "acceptability": "0.9", "depth": "0.78", "level": "complex"},
        **{"reasons": "", "truncated": "False", "error": ""},
    }
    assert (second["response"], second["reasons"]) == ("NA", "invents")
    assert (blank["response"], blank["reasons"]) == ("20", "malformed")


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Study 2\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace(",", ";").replace("a; b", "a, b"),
        CLEAN.replace(",", "\t").replace("a\t b", "a, b"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_result(run, saved):
    assert score(run, saved) == score(run, CLEAN)


def test_xlsx_and_json_lines_in_and_out(run):
    book = Workbook()
    for row in (["A title"], [], ["N", "Client", "Reply"], [1, 20, "+0.9 x"], [], [2, "b", "0.2"]):
        book.active.append(row)
    book.active["B6"], book.active["B6"].data_type = "=1+1", "s"
    book.save("in.xlsx")
    assert run("score", "in.xlsx", "-o", "out.jsonl")[0] == 0
    first, second = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert (first["Client"], first["acceptable"], second["Client"]) == (20, True, "=1+1")

    assert run("score", "out.jsonl", "-o", "again.xlsx")[0] == 0
    sheet = load_workbook("again.xlsx").active
    assert (sheet["B3"].value, sheet["B3"].data_type, sheet["B2"].value) == ("=1+1", "s", 20)
    assert {"acceptable", "reflectory_acceptable"} <= {cell.value for cell in sheet[1]}
    assert table(run("score", "in.xlsx")[1])[1]["Client"] == "'=1+1"
    assert sorted(path.name for path in Path().iterdir()) == ["again.xlsx", "in.xlsx", "out.jsonl"]


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("Prompt,RESPONSE,Reflection\nWhy?,tired,0.7", ()),
        ("prompt,response\nI am tired.,0.7", ()),
        ("client,response\nI am tired.,0.7", ()),
        ("prompt,reflection\nI am tired.,0.7", ()),
        (
            "said,response\ntired,0.7",
            ("--response-column", "Said", "--reflection-column", "response"),
        ),
    ],
)
def test_layouts(run, text, flags):
    assert score(run, text, *flags)[0]["acceptability"] == "0.7"


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("prompt,response\nWhy quit?,money", (), "ambiguous"),
        ("client,question,response,gpt\n7,Why?,cost,0.9", (), "--response-column"),
        ("a,b\n1,2", (), "--response-column"),
        ("response,reflection\n", (), "no rows"),
        (CLEAN, ("--by", "model"), "no column 'model'"),
        (CLEAN, ("-o", "in.csv"), "is an input"),
        (CLEAN, ("-o", "out.doc"), "must end in"),
    ],
)
def test_a_mistake_is_named(run, text, flags, message):
    assert message in score(run, text, *flags)


def test_a_bad_row_holds_its_own_error(run):
    rows = score(run, f"response,reflection\n,0.9\na,0.9,b\n{'x' * 4001},0.9\nfine,0.9\n")
    assert [row["error"][:10] for row in rows] == ["response: ", "more cells", "response: ", ""]
    assert (rows[1]["reflection"], rows[3]["acceptable"]) == ("0.9, b", "True")
    lines = '{"response": "a", "reflection": "0.9"}\n{broken\n{"response": "\\ud800"}'
    assert [bool(row["error"]) for row in score(run, lines, name="in.jsonl")] == [False, True, True]


def test_reflecting_resumes_after_a_failure(run):
    Path("in.csv").write_text("response,reflection\n" + "".join(f"r{n},mine\n" for n in range(20)))
    command = "reflect", "--file", "in.csv", "-o", "out.csv", "--seed", 5
    backend = ScriptedBackend(*["0.9 early"] * 16, *[BackendError("down")] * 4)
    with served(system(backend)) as url:
        assert "down" in run(*command, "--url", url)[0]
        assert not Path("out.csv").exists()
        with next(Path().glob("*.partial")).open("a") as journal:
            journal.write('{"cut sh')
        backend.__init__("0.9 late")
        assert run(*command, "--url", url)[0] == 0
    rows = table(Path("out.csv").read_text("utf-8-sig"))
    assert [row["reflectory_reflection"] for row in rows] == ["0.9 early"] * 16 + ["0.9 late"] * 4
    assert [(r["reflection"], r["seed"]) for r in rows] == [("mine", f"{5 + n}") for n in range(20)]


def test_a_row_that_the_model_refuses_holds_up_no_other(run):
    Path("in.csv").write_text("response\na\nb\nc\n")
    with served(system(ScriptedBackend("0.9", BackendError("refused"), "0.9"))) as url:
        rows = table(run("reflect", "--file", "in.csv", "--url", url)[1])
    assert sorted(bool(row["error"]) for row in rows) == [False, False, True]


def test_a_sheet_shows_the_texts_that_flags_chose(run):
    Path("in.csv").write_text("prompt,response\nI am tired.,You are worn out.\n")
    run("reflect", "--file", "in.csv", "--response-column", "prompt", "-o", "out.csv")
    run("labels", "export", "out.csv", "-o", "sheet.csv")
    [row] = table(Path("sheet.csv").read_text())
    assert (row["question"], row["response"], row["reflection"]) == ("", "I am tired.", "0.9 heard")


def test_reflecting_a_prompt_that_may_be_the_clients_is_refused(run):
    Path("in.csv").write_text("prompt,response\nI am tired.,You are worn out.\n")
    assert "ambiguous" in run("reflect", "--file", "in.csv")[0]
    assert (
        table(run("reflect", "--file", "in.csv", "--response-column", "prompt")[1])[0]["status"]
        == "accepted"
    )
