import pytest
from fastapi.testclient import TestClient

from tests.scripted import system


@pytest.fixture
def post():
    return lambda body: TestClient(system()).post("/score", json=body)


def test_a_bare_triple_is_a_list_of_one(post):
    assert post({"response": "tired", "reflection": "0.96"}).json() == {
        "results": [
            {
                "acceptable": True,
                "acceptability": 0.96,
                "depth": 0.78,
                "level": "complex",
                "reasons": [],
                "truncated": False,
            }
        ],
        "summary": {"count": 1, "estimated_hit_rate": 1.0, "ci95": [0.2065, 1.0]},
        "threshold": 0.5,
        "models": {"rqc": "scripted-rqc@1", "pair": "scripted-pair@1"},
    }


def test_a_thousand_results_keep_their_order_and_ids(post):
    items = [
        {
            "id": n if n % 2 else f"row {n}",
            "response": "x" * (1 + n * 37 % 300),
            "reflection": str(n / 1000),
        }
        for n in range(1000)
    ]
    reply = post({"items": items}).json()
    assert [r["id"] for r in reply["results"]] == [item["id"] for item in items]
    assert [r["acceptability"] for r in reply["results"]] == [n / 1000 for n in range(1000)]
    assert reply["summary"] == {"count": 1000, "estimated_hit_rate": 0.5, "ci95": [0.4691, 0.5309]}


def test_a_blank_or_null_reflection_is_a_miss(post):
    reply = post({"items": [{"response": "tired", "reflection": r} for r in (None, "", " ")]})
    assert [result["acceptable"] for result in reply.json()["results"]] == [False] * 3


def test_each_bad_item_is_named_by_its_place(post):
    good = {"response": "tired", "reflection": "0.9"}
    items = [good, {"response": "tired"}, good, {**good, "response": ""}, *["text"] * 8]
    reply = post({"items": items})
    places = [fault.split(":")[0] for fault in reply.json()["detail"].split("; ")]
    assert reply.status_code == 422
    assert places == [
        "items[1].reflection",
        "items[3].response",
        *(f"items[{n}]" for n in range(4, 12)),
    ]


@pytest.mark.parametrize("count", [0, 1001])
def test_the_number_of_items_is_limited(post, count):
    reply = post({"items": [{"response": "tired", "reflection": "0.9"}] * count})
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith("items: ")
