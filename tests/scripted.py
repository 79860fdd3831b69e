"""Scripted models behind the real services, and ways to serve them on loopback."""

import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from itertools import cycle

import httpx
import pytest
import uvicorn

from reflectory_cli.one_process import join
from reflectory_generator import app as generator
from reflectory_generator.primers import load_primers
from reflectory_rqc import app as rqc
from reflectory_shared.inner import Depth, Generated, Verdict
from reflectory_shared.settings import Settings


class ScriptedBackend:
    """Says its lines in turn. An exception is raised, and a line ending in ... is cut off."""

    together = 1

    def __init__(self, *lines):
        self.lines = cycle(lines or ["0.9"])
        self.prompts = []

    async def generate(self, prompt, seed):
        self.prompts.append(prompt)
        line = next(self.lines)
        if isinstance(line, Exception):
            raise line
        text, finished = f"{prompt.opening} {line}".lstrip(), not line.endswith("...")
        return Generated(reflection=text, finished=finished, truncated=False, model="scripted@1")

    async def check(self):
        pass

    async def aclose(self):
        pass


class ScriptedClassifier:
    """The first word, past any "You mentioned", is the acceptability. Any fault is `invents`."""

    def __init__(self):
        self.models = {"rqc": "scripted-rqc@1"}
        self.triples = []

    def classify(self, triples):
        self.triples += triples
        words = [t.reflection.removeprefix("You mentioned").split() for t in triples]
        chances = [float(each[0]) if each else 0 for each in words]
        return [Verdict(acceptability=c, fault="invents", truncated=False) for c in chances]


class ScriptedDepth:
    name = "scripted-pair@1"

    def depths(self, triples):
        return [Depth(depth=0.78, truncated=False, model=self.name)] * len(triples)


class ScriptedScreen:
    """The word "danger" is a risk, and the word "crash" an error."""

    name = "scripted-screen@1"

    def risks(self, parts):
        texts = [f"{part.question} {part.reflection}" for part in parts]
        assert not any("crash" in text for text in texts)
        return [0.9 if "danger" in text else 0.01 for text in texts]


def system(backend=None, classifier=None, primers=None, **settings):
    settings = Settings(**{"profile": "few-shot", "batch_wait_ms": 0, **settings})
    return join(settings, generator_app(settings, backend, primers), rqc_app(settings, classifier))


def generator_app(settings, backend=None, primers=None):
    backend = backend or ScriptedBackend()
    return generator.create_app(backend, primers or load_primers(), settings.chosen_profile)


def rqc_app(settings, classifier=None):
    classifier = classifier or ScriptedClassifier()
    return rqc.create_app(classifier, ScriptedDepth(), ScriptedScreen(), settings)


@contextmanager
def served(app, port=0):
    """Serve an ASGI app from a thread, and give its URL."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, ready_url, **options):
    """Start a server, and wait until its URL answers 200."""
    with subprocess.Popen(command, **options) as process:
        try:
            for _ in range(3000):
                assert process.poll() is None, f"{command} ended"
                try:
                    httpx.get(ready_url, verify=False).raise_for_status()
                    break
                except httpx.HTTPError:
                    time.sleep(0.3)
            yield process
        finally:
            process.kill()


def program(name):
    """A program that CI installs. Elsewhere, its tests are skipped if it is missing."""
    path = shutil.which(name)
    if not path:
        assert not os.environ.get("CI"), f"{name} is not installed"
        pytest.skip(f"needs {name} on the PATH")
    return path


def eventually(check, tries=1200):
    """The first true value that `check` gives."""
    for _ in range(tries):
        if found := check():
            return found
        time.sleep(0.1)
    pytest.fail("It never happened.")
