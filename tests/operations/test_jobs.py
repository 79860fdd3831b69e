import random
import threading
from concurrent.futures import ThreadPoolExecutor

from fastapi.testclient import TestClient

from tests.operations.stack import MARKER, OTHER_KEY
from tests.scripted import eventually, system


def items(start, stop):
    return [{"id": n, "response": f"r{n}", "reflection": "0.9"} for n in range(start, stop)]


def submit(stack, path="/jobs", kind="score", **body):
    return stack.http.post(path, json={"kind": kind, **body})


def results(stack, job):
    eventually(lambda: stack.http.get(job).json().get("status") in ("done", "cancelled"))
    found, offset = [], 0
    while offset is not None:
        page = stack.http.get(f"{job}/results", params={"offset": offset, "limit": 50}).json()
        found, offset = found + page["results"], page["next_offset"]
    return found


def test_a_job_in_parts_has_a_result_for_each_item_in_order(stack):
    job = f"/jobs/{submit(stack, items=items(0, 70), more=True).json()['id']}"
    eventually(lambda: stack.http.get(job).json()["done"] == 70)
    assert stack.http.get(job).json()["status"] == "open"
    poison = {"id": 70, "response": "a", "reflection": MARKER}
    part = {"items": [poison, *items(71, 80)], "offset": 70, "more": True}
    assert [submit(stack, f"{job}/items", **part).status_code for _ in range(2)] == [202, 409]
    assert submit(stack, f"{job}/items", "reflect", items=[]).status_code == 409
    assert [submit(stack, f"{job}/items", items=[]).status_code for _ in range(2)] == [202, 409]

    found = results(stack, job)
    assert [(each["index"], each["id"]) for each in found] == [(n, n) for n in range(80)]
    assert [each["index"] for each in found if each["error"]] == [70]
    assert found[79]["result"]["acceptable"]
    assert stack.http.get(job).json()["failed"] == 1


def test_only_its_key_can_read_cancel_or_delete_a_job(stack):
    job = f"/jobs/{submit(stack, kind='reflect', items=[{'response': 'slow'}] * 400).json()['id']}"
    calls = ("GET", job), ("GET", f"{job}/results"), ("POST", f"{job}/cancel"), ("DELETE", job)
    other = stack.client("gateway", OTHER_KEY)
    assert {other.request(*call).status_code for call in calls} == {404}

    eventually(lambda: stack.http.get(job).json()["done"])
    cancelled = stack.http.post(f"{job}/cancel").json()
    assert cancelled["status"] == "cancelled"
    assert [r["result"]["status"] for r in results(stack, job)] == ["accepted"] * cancelled["done"]
    assert stack.http.delete(job).status_code == 204
    assert {stack.http.request(*call).status_code for call in calls} == {404}
    assert stack.redis.keys(f"reflectory:job:{cancelled['id']}*") == []


def test_a_job_has_100_000_items_at_most(stack):
    job = submit(stack, items=[{"response": "a", "reflection": ""}] * 100_000, more=True).json()
    assert job["total"] == 100_000
    refused = submit(stack, f"/jobs/{job['id']}/items", items=items(0, 1))
    stack.http.delete(f"/jobs/{job['id']}")
    assert (refused.status_code, "100,000" in refused.text) == (409, True)


def test_without_redis_the_route_says_what_is_missing():
    reply = TestClient(system()).post("/jobs", json={"kind": "score", "items": []})
    assert (reply.status_code, reply.json()["code"]) == (501, "not_configured")


def test_each_service_is_killed_in_turn_under_load(stack):
    job = f"/jobs/{submit(stack, kind='reflect', items=[], more=True).json()['id']}"
    stop, seen = threading.Event(), set()

    def statuses():
        body = {"response": "tired"}
        key = {"Idempotency-Key": str(random.random())}
        return (
            stack.http.post("/reflect", json=body, headers=key).status_code,
            stack.http.post("/score", json={**body, "reflection": "0.9"}).status_code,
            stack.http.post("/screen", json=body).status_code,
            stack.http.get(job).status_code,
        )

    def load():
        for _ in range(2000):
            if not stop.wait(0.2):
                seen.update(statuses())

    documented = {
        "generator": (502, 200, 200, 200),
        "rqc": (502, 502, 502, 200),
        "redis": (200, 200, 200, 503),
        "worker": (200, 200, 200, 200),
    }
    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(load) for _ in range(2)]
        try:
            for at, (name, answers) in enumerate(documented.items()):
                part = [{"id": n, "response": "tired"} for n in range(40 * at, 40 * at + 40)]
                submit(stack, f"{job}/items", "reflect", items=part, more=at < 3).raise_for_status()
                eventually(lambda at=at: stack.http.get(job).json()["done"] > 40 * at)
                stack.kill(name)
                try:
                    assert statuses() == answers
                finally:
                    stack.start(name)
                eventually(lambda: set(statuses()) == {200})
        finally:
            stop.set()
    assert [caller.result() for caller in callers] == [None, None]
    assert seen <= {200, 502, 503}
    assert [(r["id"], r["result"]["status"]) for r in results(stack, job)] == [
        (n, "accepted") for n in range(160)
    ]


def test_a_job_that_only_fails_stops_soon_after_100_errors(stack):
    poison = [{"response": "a", "reflection": MARKER}] * 400
    job = f"/jobs/{submit(stack, items=poison).json()['id']}"
    eventually(lambda: stack.http.get(job).json()["status"] == "failed")
    assert 100 <= stack.http.get(job).json()["failed"] < 200
