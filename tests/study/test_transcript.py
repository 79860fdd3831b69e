import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from tests.scripted import system

LONG = "Mm-hmm. You saw Dr. Lee and left worried. Is that right? Tell me more."
TEXT = f"Counselor: Hello there my friend.\nClient: I saw the doctor\nCounselor: {LONG}\n"
CODES = ["other", "other", "complex_reflection", "question", "question"]


def test_each_sentence_gets_a_code_and_the_whole_gets_mitis_measures():
    reply = TestClient(system()).post("/transcript", json={"text": TEXT}).json()
    assert [sentence["code"] for sentence in reply["sentences"]] == CODES
    assert reply["sentences"][2]["text"] == "You saw Dr. Lee and left worried."
    summary = reply["summary"]
    assert summary["complex_share"] == {"value": 1, "rating": "good", "fair": 0.4, "good": 0.5}
    ratio = summary["reflections_to_questions"]
    assert (ratio["value"], ratio["rating"]) == (0.5, "below_fair")


def test_a_measure_with_nothing_to_divide_by_is_null():
    body = {"turns": [{"speaker": "client", "text": "hi"}]}
    summary = TestClient(system()).post("/transcript", json=body).json()["summary"]
    assert summary["reflections_to_questions"]["value"] is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "\ufeffSession 4\nDate: May\n\n" + TEXT.replace("\n", "\r\n\r\n")),
        ("a.txt", TEXT.replace("Counselor:", "[00:01] THERAPIST :").replace(" and ", "\nand ")),
        ("a.md", TEXT.replace("Counselor:", "**Counsellor:**").replace("Client", "Patient (1:02)")),
        ("a.txt", TEXT.replace("Client: ", "Client (crying):20 a day. ")),
        ("a.csv", "Role;Utterance\n" + TEXT.replace(": ", ";")),
        (
            "a.json",
            json.dumps(
                [{"speaker": s, "text": t} for s, t in (x.split(": ") for x in TEXT.splitlines())]
            ),
        ),
    ],
)
def test_a_file_in_any_form(run, name, text):
    Path(name).write_bytes(text.encode())
    _, out, _ = run("transcript", name, "--json", "--report", "r.html")
    assert [sentence["code"] for sentence in json.loads(out)["sentences"]] == CODES
    assert '<tr class="complex_reflection">' in Path("r.html").read_text()


@pytest.mark.parametrize("text", ["C: hi\nT: hello\nC: so", TEXT + "Mother: a", "hi"])
def test_speakers_that_cannot_be_told_apart_are_refused(run, text):
    Path("a.txt").write_text(text)
    assert "Counselor" in run("transcript", "a.txt")[0]
