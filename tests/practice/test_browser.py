"""Both journeys in Chromium, by keyboard alone, with axe-core on every page."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.practice.people import PASSWORD, site
from tests.scripted import ScriptedBackend, program

AXE = Path(__file__).parents[2] / ".venv/tools/node_modules/axe-core/axe.min.js"
MARKUP = "0.9 <img src=x onerror=alert(1)> <b>bold</b>"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    if not (AXE.exists() or os.environ.get("CI")):
        pytest.skip("needs axe-core, which .ci/run installs")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def url(tmp_path):
    with site(f"sqlite:///{tmp_path}/db", ScriptedBackend("0.1 poor", "0.9 fine words")) as url:
        yield url


class Person:
    def __init__(self, browser, url, width=1100):
        context = browser.new_context(viewport={"width": width, "height": 800})
        context.set_default_timeout(60_000)
        self.page = context.new_page()
        self.page.goto(url)
        self.audit()

    def audit(self):
        self.page.evaluate(AXE.read_text())
        found = self.page.evaluate("axe.run()")["violations"]
        assert [v for v in found if v["impact"] in ("serious", "critical")] == []
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def reach(self, element):
        handle = element.first.element_handle()
        for _ in range(80):
            if handle.evaluate("element => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {element}")

    def type(self, label, text):
        self.reach(self.page.get_by_label(label))
        self.page.keyboard.insert_text(text)

    def press(self, element):
        self.reach(element)
        self.page.keyboard.press("Space")

    def follow(self, name, role="button"):
        self.reach(self.page.get_by_role(role, name=name))
        with self.page.expect_event("load"):
            self.page.keyboard.press("Enter")
        self.audit()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()


def test_the_playground_and_free_practice(browser, url):
    visitor = Person(browser, url, width=360)
    visitor.type("The client's response", "i want to stop")
    visitor.follow("Write a reflection")
    visitor.sees("Candidate 1: rejected")
    visitor.sees("gave no ground for")
    visitor.press(visitor.page.get_by_text("Score a reflection of your own"))
    visitor.type("Your reflection", MARKUP)
    visitor.follow("Score mine")
    visitor.sees("Fit to say")

    visitor.follow("Practise", "link")
    visitor.follow("Start practising", "link")
    visitor.type("Your reflection", "0.9 mine")
    visitor.follow("Get feedback")
    visitor.sees("Model answer, complex")
    visitor.follow("Rewrite my reflection")
    visitor.sees("0.9 fine words")


def test_an_instructor_and_a_student(browser, url):
    teacher = Person(browser, f"{url}/practice/teach")
    teacher.type("Name", "ada")
    teacher.type("Password", PASSWORD)
    teacher.follow("Sign in")
    teacher.type("Title", "MI 101")
    teacher.follow("Create the course")
    teacher.type("Title", "Week 1")
    teacher.type("Statements, one to a line", "I want to stop | You'd like to quit.\nIt calms me")
    teacher.follow("Add the assignment")

    student = Person(browser, teacher.page.inner_text("#invite"), width=360)
    student.press(student.page.get_by_label("I have read this"))
    student.type("Student number", "42")
    student.type("Choose a password", PASSWORD)
    student.follow("Join")
    student.follow("Week 1", "link")
    student.page.context.set_offline(True)
    student.type("Your reflection", MARKUP)
    student.sees("Not saved yet")
    student.page.context.set_offline(False)
    expect(student.page.get_by_role("status")).to_have_text("Saved")
    student.page.reload()
    expect(student.page.get_by_label("Your reflection").first).to_have_value(MARKUP)
    student.follow("Submit")
    student.sees(MARKUP)
    student.sees("Complex reflection")
    expect(student.page.locator(".rewrite")).to_contain_text("Generated")
    student.follow("Finish with a short survey", "link")
    for line in student.page.get_by_label("Strongly disagree").all():
        student.press(line)
    student.follow("Finish Week 1")
    student.sees("Finished")

    teacher.follow("Week 1", "link")
    teacher.follow("I want to stop", "link")
    teacher.sees(MARKUP)
    teacher.follow("Simple reflection")
    teacher.sees("Level set by the instructor")
    teacher.follow("S-", "link")
    teacher.follow("MI 101", "link")
    teacher.sees("agrees with you on 0 of the 1")
    with teacher.page.expect_download() as download:
        teacher.reach(teacher.page.get_by_role("link", name="Export everything"))
        teacher.page.keyboard.press("Enter")
    assert MARKUP in download.value.path().read_text()
