import pytest
from fastapi.testclient import TestClient

from reflectory import Client, ReflectoryError
from reflectory_shared.errors import SetupError
from reflectory_shared.hosts import refuse_exposure
from tests.scripted import served, system


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer c", "Basic a", "Bearer a,b"])
def test_without_a_key_only_health_and_the_reference_answer(header):
    client = TestClient(system(api_keys="a,b"), headers={"Authorization": header})
    for reply in (client.post("/reflect", content="{broken"), client.get("/metrics")):
        assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")
    assert {client.get(path).status_code for path in ("/health", "/ready", "/docs")} == {200}


def test_each_key_has_its_own_allowance():
    with served(system(api_keys="a, b", rate_limit="1/hour")) as url:
        for key in "ab":
            assert Client(url, api_key=key).reflect("tired").status == "accepted"
        with pytest.raises(ReflectoryError) as refused:
            Client(url, api_key="a").reflect("tired")
    assert (refused.value.code, refused.value.retry_after > 0) == ("rate_limited", True)


@pytest.mark.parametrize(
    "published", [None, "8000", "0.0.0.0:80", ":80", "[::]:80", "a.example:80"]
)
def test_serving_beyond_loopback_needs_keys(published):
    refuse_exposure("0.0.0.0", published, keys=True)
    refuse_exposure("::1", published, keys=False)
    with pytest.raises(SetupError, match="REFLECTORY_API_KEYS"):
        refuse_exposure("0.0.0.0", published, keys=False)


@pytest.mark.parametrize("published", ["127.0.0.1:8000", "127.0.0.1:8010-8012", "[::1]:80"])
def test_a_container_that_is_published_on_loopback_needs_none(published):
    assert refuse_exposure("0.0.0.0", published, keys=False) is None
