"""The compose files, as far as they can be tested without a Docker engine."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import yaml
from prometheus_client import REGISTRY

from reflectory_shared.settings import Settings
from tests.scripted import free_port, program, running

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
PORTS = {"generator": "8001", "rqc": "8002", "gateway": "8000"}


def config(*files, **variables):
    flags = [f"--file={name}" for name in ("docker-compose.yml", *files)]
    command = [program("docker-compose"), *flags, f"--env-file={os.devnull}", "config"]
    output = subprocess.check_output(
        [*command, "--format=json"], cwd=ROOT, env=os.environ | variables
    )
    return json.loads(output)["services"]


def gpus(services):
    return {name for name, service in services.items() if "gpu" in str(service.get("deploy"))}


def test_only_the_gateway_and_the_pages_are_published_and_on_loopback():
    services = config()
    published = [(n, p["host_ip"]) for n, s in services.items() for p in s.get("ports", [])]
    assert published == [("gateway", "127.0.0.1"), ("practice", "127.0.0.1")]
    assert set(services) == {*PORTS, "practice", "redis", "worker"}
    assert all("healthcheck" in service for service in services.values())


def test_the_operator_can_publish_wider():
    gateway = config(REFLECTORY_PUBLISH="0.0.0.0:80")["gateway"]
    [port] = gateway["ports"]
    assert (port["host_ip"], port["published"]) == ("0.0.0.0", "80")
    assert gateway["environment"]["REFLECTORY_PUBLISHED_ON"] == "0.0.0.0:80"  # So it asks for keys.


def test_every_service_restarts_and_has_time_to_drain():
    for service in SERVICES.values():
        assert service["restart"] == "unless-stopped"
        assert int(service["stop_grace_period"][:-1]) > Settings().timeout_ms / 1000


def test_vllm_serves_the_shipped_adapter_and_is_not_published():
    services = config("docker-compose.vllm.yml")
    assert gpus(services) == {"vllm", "rqc"}
    assert "ports" not in services["vllm"]
    assert Path(services["vllm"]["volumes"][0]["source"], "adapter_config.json").is_file()


def test_the_dashboard_asks_for_metrics_that_exist():
    assert {"grafana", "prometheus"} <= set(config(COMPOSE_PROFILES="monitoring"))
    asked = re.findall(r"reflectory_\w+", (ROOT / "deploy/grafana-dashboard.json").read_text())
    known = {family.name for family in REGISTRY.collect() if family.name.startswith("reflectory")}
    assert {re.sub("_(bucket|count|sum|total)$", "", name) for name in asked} == known


def test_the_models_reserve_a_gpu_except_on_a_cpu_host():
    assert gpus(config()) == {"generator", "rqc"}
    assert gpus(config("docker-compose.cpu.yml")) == set()


def test_every_setting_reaches_a_container():
    passed = {name for service in SERVICES.values() for name in service.get("environment", {})}
    wanted = {f"REFLECTORY_{name.upper()}" for name in Settings.model_fields}
    assert wanted - passed == {"REFLECTORY_PAGES"}  # It is for the one-process mode.


@pytest.mark.parametrize("name", [*PORTS, "practice"])
def test_an_image_is_not_root_and_runs_the_compose_command(name):
    lines = (ROOT / SERVICES[name]["build"]["dockerfile"]).read_text().splitlines()
    assert "USER 10001" in lines
    assert json.loads(lines[-1].removeprefix("CMD ")) == SERVICES[name]["command"]


def test_three_processes_serve_with_composes_commands_and_variables():
    services = config(REFLECTORY_PROFILE="gpt2-xl", REFLECTORY_MODEL="openai-community/gpt2")
    ports = {name: str(free_port()) for name in PORTS}

    def here(text):
        """Every container's address becomes a free port on loopback."""
        for name, port in PORTS.items():
            text = text.replace(f"{name}:{port}", f"127.0.0.1:{port}")
        head, colon, tail = text.replace("0.0.0.0", "127.0.0.1").rpartition(":")
        moved = (ports[name] + tail[4:] for name, port in PORTS.items() if tail.startswith(port))
        return head + colon + next(moved, tail)

    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with ExitStack() as stack:
        processes = {}
        for name in PORTS:
            service = services[name]
            variables = {key: here(value) for key, value in service["environment"].items() if value}
            variables.pop("REFLECTORY_REDIS_URL", None)
            env = os.environ | path | variables
            command = [here(word) for word in service["command"]]
            url = f"http://127.0.0.1:{ports[name]}"
            processes[name] = stack.enter_context(running(command, f"{url}/ready", env=env))
            health = [here(word) for word in service["healthcheck"]["test"][1:]]
            subprocess.run(health, env=env, check=True)

        client = stack.enter_context(httpx.Client(base_url=url, timeout=300))
        body = {"response": "i get headaches when i stop", "max_attempts": 1}
        reply = client.post("/reflect", json=body).json()
        assert reply["models"]["generator"].startswith("openai-community/gpt2@")
        assert reply["candidates"][0]["reflection"]

        processes["generator"].kill()
        processes["generator"].wait()
        assert client.post("/reflect", json=body).status_code == 502
        assert client.post("/score", json={"response": "a", "reflection": "b"}).status_code == 200
        assert subprocess.run(health, env=env, stderr=subprocess.DEVNULL).returncode != 0
