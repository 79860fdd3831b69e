"""Visitors who fill in the app's forms over HTTP."""

import csv
import re
import ssl
from contextlib import contextmanager

import httpx

from reflectory_cli.one_process import with_pages
from reflectory_practice.accounts import save_instructor
from reflectory_practice.database import Database
from reflectory_shared.settings import Settings
from tests.scripted import served, system

PASSWORD = "a long password"
NO_TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # The default one is slow to make.


def add_instructors(database_url, *names):
    database = Database(Settings(database_url=database_url))
    for name in names:
        save_instructor(database, name, PASSWORD, reset=False)
    database.engine.dispose()


@contextmanager
def site(database_url, backend=None, classifier=None, **settings):
    add_instructors(database_url, "ada", "bo")
    settings = {"database_url": database_url, **settings}
    with served(with_pages(system(backend, classifier, **settings), Settings(**settings))) as url:
        yield url


class Visitor(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, follow_redirects=True, timeout=60, verify=NO_TLS)

    def send_form(self, path, files=None, **fields):
        token = re.search(r'name="csrf" value="(.+?)"', self.get("/").text)[1]
        return self.post(path, data={"csrf": token, **fields}, files=files)


class Teacher(Visitor):
    def __init__(self, url, name="ada", statements=6):
        super().__init__(url)
        self.send_form("/practice/sign-in", name=name, password=PASSWORD)
        page = self.send_form("/practice/teach", title="MI 101", consent="Agree?")
        self.course, self.invite = page.url.path, re.search(r"/join/(\w+)", page.text)[1]
        lines = "\n".join(f"statement {n} | written simple" for n in range(statements))
        page = self.send_form(f"{self.course}/assignments", title="Week 1", statements=lines)
        self.assignment = re.search(r"/assignments/(\d+)", page.text)[1]

    def export(self, **fields):
        reply = self.send_form(f"{self.course}/export.csv", **fields)
        return list(csv.DictReader(reply.content.decode("utf-8-sig").splitlines()))


class Learner(Visitor):
    def __init__(self, url, teacher, number="1234567", action="join", password=PASSWORD):
        super().__init__(url)
        fields = {"number": number, "password": password, "consent": "on", "action": action}
        self.arrival = self.send_form(f"/practice/join/{teacher.invite}", **fields)
        self.work = f"/practice/course/{teacher.invite}/{teacher.assignment}"

    def write(self, *texts, action="submit", page=1):
        path = f"{self.work}/write/{page}"
        names = re.findall(r'<textarea id="(.+?)"', self.get(path).text)
        return self.send_form(path, action=action, **dict(zip(names, texts, strict=False)))
