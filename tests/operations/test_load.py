"""Mixed load and fuzzing. LOAD_REQUESTS sets the size of the first."""

import json
import os
import random
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import psutil

from tests.operations.stack import COMMAND, KEY, MARKER
from tests.scripted import eventually

REQUESTS = int(os.environ.get("LOAD_REQUESTS", "400"))
SERVICES = ("gateway", "generator", "rqc")
HEADERS = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
KINDS = {  # Path, body and the right status.
    "good": ("/reflect", json.dumps({"response": MARKER}), 200),
    "scored": (
        f"/score?{MARKER.replace(' ', '+')}",
        json.dumps({"response": MARKER, "reflection": "0.9"}),
        200,
    ),
    "emoji": ("/reflect", json.dumps({"response": "🚬" * 4000}), 200),
    "failing": ("/score", json.dumps({"response": "a", "reflection": MARKER}), 502),
    "unknown": ("/reflect", json.dumps({MARKER: MARKER}), 422),
    "job": ("/jobs", json.dumps({"kind": MARKER, "items": []}), 422),
    "broken": ("/reflect", f'{{"response": "{MARKER}', 422),
    "surrogate": ("/reflect", '{"response": "\\ud800"}', 422),
    "nan": ("/reflect", '{"response": "a", "seed": NaN}', 422),
    "nested": ("/score", "[" * 100_000, 422),
    "oversized": ("/score", "", 413),
    "abandoned": ("/reflect", json.dumps({"response": f"slow {MARKER}"}), None),
}


def test_mixed_requests_get_their_answers_in_flat_memory_and_leave_no_text(stack):
    def send(kind):
        path, body, _ = KINDS[kind]
        size = {"Content-Length": str(2**24)} if kind == "oversized" else {}
        with closing(HTTPConnection("127.0.0.1", stack.ports["gateway"], timeout=120)) as caller:
            caller.request("POST", path, body, HEADERS | size)
            if kind == "abandoned":
                return kind, None
            reply = caller.getresponse()
            assert b"zebra" not in reply.read()
            return kind, reply.status

    def megabytes():
        return [psutil.Process(stack.processes[n].pid).memory_info().rss >> 20 for n in SERVICES]

    kinds, readings = random.Random(0).choices(list(KINDS), k=REQUESTS), []
    with ThreadPoolExecutor(16) as pool:
        for fifth in range(5):
            answers = Counter(pool.map(send, kinds[fifth::5]))
            assert [(kind, status) for kind, status in answers if status != KINDS[kind][2]] == []
            readings.append(megabytes())
    print(f"Megabytes of {SERVICES}, by fifths: {readings}")
    assert all(last - first < 50 for first, last in zip(readings[0], readings[-1], strict=True))
    for name in SERVICES:
        assert "zebra" not in stack.log(name) + stack.http.get(f"{stack.urls[name]}/metrics").text


def test_one_id_crosses_the_services_in_json_logs(stack):
    reply = stack.http.post("/reflect", json={"response": "a"}, headers={"X-Request-ID": "one-id"})
    assert reply.headers["x-request-id"] == "one-id"
    for name in SERVICES:
        lines = eventually(
            lambda name=name: [x for x in stack.log(name).splitlines() if "one-id" in x]
        )
        assert (json.loads(lines[0])["service"], json.loads(lines[0])["status"]) == (name, 200)
    assert 'reflectory_replies_total{status="accepted"}' in stack.http.get("/metrics").text


def test_schemathesis_finds_nothing(stack, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(
        # By default, it does not count a 413 as a refusal.
        '[checks.negative_data_rejection]\nexpected-statuses = ["4xx"]\n'
        # The schema does not say that a response must be visible, or that a text is a dialogue.
        '[checks.positive_data_acceptance]\nexpected-statuses = ["2xx", "404", "409", "422"]'
    )
    run = subprocess.run(
        [
            *(COMMAND.with_name("schemathesis"), "run", f"{stack.urls['gateway']}/openapi.json"),
            *("--header", f"Authorization: Bearer {KEY}", "--max-examples=10"),
            "--generation-deterministic",
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout
