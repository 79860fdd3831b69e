"""The course app over HTTP, on both databases."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from reflectory_lab import datasets
from reflectory_lab.depth_training import _levelled
from reflectory_practice import statements
from reflectory_practice.database import Database
from reflectory_practice.tables import Base
from reflectory_shared.errors import InvalidRequestError, SetupError
from reflectory_shared.settings import Settings
from tests.practice.people import PASSWORD, Learner, Teacher, Visitor, add_instructors, site
from tests.scripted import ScriptedBackend, eventually, free_port, running, served, system

sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def url(database_url):
    with site(database_url, ScriptedBackend("0.9 generated words")) as url:
        yield url


def stored(database_url):
    database = Database(Settings(database_url=database_url))
    with database.transaction() as db:
        rows = {name: db.execute(select(t)).all() for name, t in Base.metadata.tables.items()}
    database.engine.dispose()
    return rows


def scored(teacher):
    return eventually(lambda: all(row["level"] for row in teacher.export()) and teacher.export())


def test_the_migrations_make_the_tables_and_a_wrong_key_is_refused(database_url):
    with Database(Settings(database_url=database_url)).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
    with pytest.raises(SetupError, match="another secret key"):
        Database(Settings(database_url=database_url, secret_key="x" * 32))


def test_from_joining_to_the_export(url, database_url, tmp_path):
    teacher = Teacher(url)
    student = Learner(url, teacher, "00AB-77123")
    assert student.write("0.9 half a thought", action="autosave").status_code == 204
    phone = Learner(url, teacher, "ab77123", "resume")
    assert "0.9 half a thought" in phone.get(phone.work).text
    assert "at least one" in phone.write("", "").text
    assert phone.get(f"{phone.work}/survey").url.path.endswith("/write/1")

    for _ in range(2):  # A double click.
        phone.write("0.9 <b>whole</b>", "+0.1 =SUM(A1)")
    phone.write("0.8 last\0", page=2)
    page = eventually(
        lambda: (
            (t := phone.get(f"{phone.work}/feedback/1").text).count("A rewrite<") == 2
            and "Being written" not in t
            and t
        )
    )
    assert "&lt;b&gt;whole" in page
    assert "no ground for" in page
    assert re.search(r"simple\s*</dt>\s*<dd>written simple", page)
    assert re.search(r"Generated</span>\s*</dt>\s*<dd>0.9 generated", page)
    answers = dict.fromkeys(("fair", "helpful", "answers", "easy"), 4)
    assert phone.send_form(f"{phone.work}/survey", **answers | {"easy": 6}).status_code == 422
    assert "Finished" in phone.send_form(f"{phone.work}/survey", **answers).text

    scored(teacher)
    teacher.send_form(f"{teacher.course}/attempts/1", level="complex")
    teacher.send_form(f"{teacher.course}/attempts/3", level="non_reflection")
    assert "on 1 of the 2 reflections" in teacher.get(teacher.course).text
    assert "4.0 of 5" in teacher.get(f"{teacher.course}/assignments/1").text
    assert "set by the instructor" in phone.get(f"{phone.work}/feedback/2").text
    rows = teacher.export(roster="999\nAB77123")
    assert [(r["reflection"], r["label"], r["level"]) for r in rows] == [
        ("0.9 <b>whole</b>", "yes", "complex"),
        ("'+0.1 =SUM(A1)", "invents", "complex"),
        ("0.8 last", "no", "non_reflection"),
    ]
    assert (rows[0]["student_number"], rows[0]["survey_easy"]) == ("AB77123", "4")
    assert "ab77123" not in repr(stored(database_url)).casefold()

    (path := tmp_path / "course.csv").write_bytes(
        teacher.get(f"{teacher.course}/export.csv").content
    )
    assert datasets.labelled([path])[1].reflection == "+0.1 =SUM(A1)"
    assert [level for _, level in _levelled([path])] == [2, 2, 0]


def test_nobody_sees_anothers_work(url):
    teacher, rival = Teacher(url), Teacher(url, "bo")
    student = Learner(url, teacher)
    student.write("0.9 PRIVATE")
    student.write("0.9 PRIVATE draft", action="autosave")
    outsiders = [
        Learner(url, teacher, "7654321"),
        Learner(url, teacher, action="join", password="another password"),
        Learner(url, teacher, action="resume", password="another password"),
        Learner(url, rival),
        rival,
    ]
    tails = "", "/students/1", "/statements/1", "/assignments/1", "/export.csv"
    paths = [course + tail for course in (teacher.course, rival.course) for tail in tails]
    paths += [f"{student.work}/feedback/1", student.work, f"/practice/course/{rival.invite}/1"]
    assert sum("PRIVATE" in teacher.get(path).text for path in paths) == 3
    for outsider in outsiders:
        assert not any("PRIVATE" in outsider.get(path).text for path in paths)
    for path in (
        f"{rival.course}/attempts/1",
        f"{rival.course}/students/1",
        f"{teacher.course}/delete",
    ):
        assert rival.send_form(path, level="simple", action="delete", sure=1).status_code == 404


def test_deleting_leaves_nothing_and_a_new_password_ends_the_old_session(url, database_url):
    teacher = Teacher(url)
    first, second = Learner(url, teacher, "1"), Learner(url, teacher, "2")
    first.write("0.9 one")
    second.write("0.9 two")
    page = teacher.send_form(f"{teacher.course}/students/2", action="reset").text
    assert "/join/" in second.get(second.work).url.path
    password = re.search(r'new-password">(.+?)<', page)[1]
    assert (
        "MI 101" in Learner(url, teacher, "2", "resume", password).arrival.raise_for_status().text
    )

    assert teacher.send_form(f"{teacher.course}/students/1", action="delete").status_code == 422
    teacher.send_form(f"{teacher.course}/students/1", action="delete", sure=1)
    assert [row["reflection"] for row in teacher.export()] == ["0.9 two"]
    teacher.send_form(f"{teacher.course}/delete", sure=1)
    assert {name for name, rows in stored(database_url).items() if rows} == {"seal", "instructor"}


def test_thirty_students_at_once_are_saved_while_the_scorer_is_down(database_url, monkeypatch):
    add_instructors(database_url, "ada")
    port, gateway = free_port(), free_port()
    monkeypatch.setenv("REFLECTORY_DATABASE_URL", database_url)
    monkeypatch.setenv("REFLECTORY_URL", f"http://127.0.0.1:{gateway}")
    url = f"http://127.0.0.1:{port}"
    command = [Path(sys.executable).with_name("reflectory"), "serve", "practice", f"--port={port}"]

    with running(command, f"{url}/ready"), ThreadPoolExecutor(30) as pool:
        teacher = Teacher(url)
        students = list(pool.map(lambda n: Learner(url, teacher, f"s{n}"), range(30)))
        pages = pool.map(lambda s: s.write(*(f"0.9 r{n}" for n in range(10))).text, students)
        assert [page.count("Saved, and waiting") for page in pages] == [10] * 30
        students[0].write("0.9 a draft", action="autosave", page=2)
    # Leaving that block killed the server.
    with running(command, f"{url}/ready"), served(system(), gateway):
        assert "0.9 a draft" in students[0].get(students[0].work).text
        assert len({(row["student"], row["reflection"]) for row in scored(teacher)}) == 300


@sqlite_only
def test_the_guards(url):
    visitor = Visitor(url)
    assert "default-src 'none'" in visitor.get("/").headers["content-security-policy"]
    for token in ({}, {"csrf": "é"}):
        assert visitor.post("/practice/sign-in", data=token).status_code == 403
    tries = [visitor.send_form("/practice/sign-in", name="Ada", password="x") for _ in range(10)]
    assert {reply.status_code for reply in tries} == {422}
    refused = visitor.send_form("/practice/sign-in", name="ada", password=PASSWORD)
    assert (refused.status_code, "retry-after" in refused.headers) == (429, True)
    for path in ("free/0", "free/999", f"teach/{'9' * 30}", "join/%00", "nowhere"):
        assert visitor.get(f"/practice/{path}").status_code == 404

    teacher = Teacher(url, "bo")
    fields = {"number": "1", "password": PASSWORD, "action": "join"}
    assert (
        "accept the consent" in visitor.send_form(f"/practice/join/{teacher.invite}", **fields).text
    )
    too_long = Learner(url, teacher).write("0.9 kept", "x" * 2001)
    assert (too_long.status_code, "0.9 kept" in too_long.text) == (422, True)


@sqlite_only
def test_the_pages_need_no_key_and_have_a_limit_of_their_own(database_url):
    with site(database_url, api_keys="k", pages_rate_limit="2/hour") as url:
        visitor = Visitor(url)
        assert visitor.post("/reflect", json={"response": "a"}).status_code == 401
        assert "may be a crisis" in visitor.send_form("/", response="danger").text
        assert "Candidate 1: passed" in visitor.send_form("/", response="tired").text
        refused = visitor.send_form("/", response="still here")
        assert (refused.status_code, "still here" in refused.text) == (429, True)


@sqlite_only
def test_the_first_instructor_comes_from_the_command_line(cli, database_url, monkeypatch):
    monkeypatch.setenv("REFLECTORY_DATABASE_URL", database_url)
    assert stored(database_url)["instructor"] == []
    monkeypatch.setattr("typer.prompt", lambda *_, **__: "short")
    assert "at least 10" in cli("add-instructor", "cy")[0]
    monkeypatch.setattr("typer.prompt", lambda *_, **__: PASSWORD)
    assert cli("add-instructor", "cy")[0] == 0
    assert "--reset" in cli("add-instructor", "Cy")[0]
    assert stored(database_url)["instructor"][0].password_hash.startswith("$argon2id$")


def test_a_stale_page_erases_no_draft_and_a_statement_can_be_corrected(url):
    teacher = Teacher(url)
    student = Learner(url, teacher)
    student.write("", "0.9 from the phone", action="autosave")
    student.write("0.9 from the laptop", "")
    teacher.send_form(f"{teacher.course}/statements/1", statement="corrected", simple="better")
    page = student.get(student.work).text
    assert "0.9 from the phone</textarea>" in page
    assert "corrected" in page


def test_a_pasted_list_loses_its_numbers():
    assert [s.text for s in statements.typed("1.\tI smoke\n2) 20 a day")] == ["I smoke", "20 a day"]


def test_an_upload_is_read_as_people_save_it():
    content = "\ufeffWeek 2\r\nStatement;Model answer 1\r\n\r\nCafé, then a smoke;\r\nNA;Yes.\r\n"
    found = statements.uploaded("Week 2.CSV", content.encode())
    assert [(s.text, s.simple) for s in found] == [("Café, then a smoke", None), ("NA", "Yes.")]
    with pytest.raises(InvalidRequestError, match=r"^The file is not an xlsx"):
        statements.uploaded("a.xlsx", b"text")
    assert len({row["statement"] for row in statements.built_in()}) >= 40
