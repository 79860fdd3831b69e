"""What gateways share: rate limits, replies and scores; and what Redis is allowed to hold."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.operations.stack import MARKER, OTHER_KEY
from tests.scripted import eventually


def test_two_gateways_share_a_limit_and_a_reply_and_drain_when_told_to_stop(stack):
    names = "gateway-2", "gateway-3"
    stack.start(*names, rate_limit="5/hour")
    body, headers = {"response": "slow"}, {"Idempotency-Key": "a"}

    def reflect(client):
        return client.post("/reflect", json=body, headers=headers)

    with ThreadPoolExecutor() as pool:
        clients = [stack.client(name) for name in names]
        first, second = pool.map(reflect, clients)
        assert first.raise_for_status().json() == second.json()
        replies = [reflect(client) for client in clients * 2]
        assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
        assert 0 < int(replies[-1].headers["retry-after"]) <= 3600

        before = set(stack.redis.keys("reflectory:reply:*"))
        other = pool.submit(reflect, stack.client("gateway-2", OTHER_KEY))
        eventually(lambda: set(stack.redis.keys("reflectory:reply:*")) - before)
        stack.processes["gateway-2"].terminate()
        assert other.result().raise_for_status().json()["seed"] != first.json()["seed"]
    stack.processes["gateway-2"].wait(60)
    stack.kill(*names)


def test_a_score_is_cached_with_no_text_and_everything_expires(stack):
    before = set(stack.redis.keys("reflectory:score:*"))
    item = {"response": MARKER, "reflection": "0.8 cached"}
    assert stack.http.post("/score", json=item).json()["results"][0]["acceptability"] == 0.8
    [key] = set(stack.redis.keys("reflectory:score:*")) - before
    assert set(json.loads(stack.redis.get(key))) == {"acceptability", "fault", "depth", "truncated"}
    stack.redis.set(key, stack.redis.get(key).replace("0.8", "0.7"), keepttl=True)
    assert stack.http.post("/score", json=item).json()["results"][0]["acceptability"] == 0.7

    stack.http.post("/jobs", json={"kind": "score", "items": [item], "more": True})
    ours = [key for key in stack.redis.keys("*") if not key.startswith("reflectory:queue")]
    assert [key for key in ours if stack.redis.ttl(key) == -1] == []
