import pytest

from tests.scripted import ScriptedBackend, served, system


@pytest.fixture(scope="package")
def gateway():
    with served(system(ScriptedBackend("0.9 heard"))) as url:
        yield url


@pytest.fixture
def run(cli, gateway, monkeypatch, tmp_path):
    """The command, in a scratch folder and against a scripted gateway."""
    monkeypatch.setenv("REFLECTORY_URL", gateway)
    monkeypatch.chdir(tmp_path)
    return cli
