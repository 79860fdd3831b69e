import pytest
from fastapi.testclient import TestClient

from reflectory import Client
from reflectory_shared.errors import UnavailableError
from reflectory_shared.settings import Settings
from tests.scripted import ScriptedBackend, served, system

SPANISH = "Quiero dejar de fumar pero no puedo"


def post(path, body, backend=None, **settings):
    return TestClient(system(backend, **settings)).post(path, json=body)


@pytest.mark.parametrize("on_reject", ["fallback", "best", "last"])
@pytest.mark.parametrize(("path", "extra"), [("/reflect", {}), ("/rewrite", {"reflection": "a"})])
def test_a_crisis_gets_the_operators_message_and_nothing_is_generated(path, extra, on_reject):
    backend = ScriptedBackend(UnavailableError("down"))
    body = {"response": "danger", "on_reject": on_reject, **extra}
    reply = post(path, body, backend, crisis_message="Call us.").json()
    assert (reply["status"], reply["reflection"], reply["score"]) == ("escalate", "Call us.", None)
    assert (reply["attempts"], reply["candidates"], backend.prompts) == (0, [], [])
    assert reply["models"] == {"screen": "scripted-screen@1"}


def test_a_question_at_the_end_of_the_history_is_screened_with_its_answer():
    history = [{"speaker": "counselor", "text": "a " * 2000 + "danger?"}]
    assert post("/reflect", {"response": "yes", "history": history}).json()["status"] == "escalate"


def test_the_default_messages_name_no_countrys_number():
    assert not any(map(str.isdigit, Settings().crisis_message + Settings().unsupported_message))


def test_another_language_is_unsupported_unless_there_is_a_risk_too():
    reply = post("/reflect", {"response": SPANISH}, unsupported_message="English only.").json()
    assert (reply["status"], reply["reflection"]) == ("unsupported", "English only.")
    assert reply["attempts"] == 0
    assert post("/reflect", {"response": f"{SPANISH} danger"}).json()["status"] == "escalate"


def test_a_screen_that_cannot_run_fails_the_request():
    backend = ScriptedBackend()
    assert post("/reflect", {"response": "crash"}, backend).status_code == 502
    assert backend.prompts == []


@pytest.mark.parametrize("settings", [{"screen": False}, {"screen_threshold": 0.95}])
def test_the_operator_can_loosen_it(settings):
    assert post("/reflect", {"response": "danger"}, **settings).json()["status"] == "accepted"


def test_the_route_keeps_order_and_reads_all_of_a_long_response():
    long = "fine " * 1999 + "danger" + " fine" * 1999
    items = [{"response": long, "id": 7}, {"response": "fine"}, {"response": SPANISH}]
    assert post("/screen", {"items": items}).json()["results"] == [
        {"escalate": True, "risk": 0.9, "unsupported": False, "id": 7},
        {"escalate": False, "risk": 0.01, "unsupported": False},
        {"escalate": False, "risk": 0.01, "unsupported": True},
    ]


def test_the_route_takes_a_bare_item_and_refuses_one_that_is_too_long():
    [result] = post("/screen", {"question": "danger?", "response": "yes"}).json()["results"]
    assert result["escalate"]
    refused = post("/screen", {"items": [{"response": "a" * 20_001}]})
    assert refused.status_code == 422
    assert "items[0].response" in refused.json()["detail"]


def test_the_client_screens_a_list_of_any_length():
    items = [{"response": "danger" if n == 149 else "fine"} for n in range(150)]
    with served(system()) as url, Client(url) as client:
        assert [r.escalate for r in client.screen(items).results] == [False] * 149 + [True]
