"""The services as separate processes on loopback, with a real Redis and scripted models."""

import os
import subprocess
import sys
from pathlib import Path

import httpx
import redis

from tests.scripted import eventually, free_port, program

ROOT = Path(__file__).parents[2]
COMMAND = Path(sys.executable).with_name("reflectory")
KEY, OTHER_KEY, MARKER = "first-key", "second-key", "zebra marmalade"
NAMES = ("redis", "generator", "rqc", "gateway", "worker")


class Stack:
    def __init__(self, folder):
        self.folder, self.processes = folder, {}
        self.ports = {name: free_port() for name in (*NAMES, "gateway-2", "gateway-3")}
        self.urls = {name: f"http://127.0.0.1:{port}" for name, port in self.ports.items()}
        self.redis = redis.Redis("127.0.0.1", self.ports["redis"], decode_responses=True)
        self.http = self.client("gateway")

    def client(self, name, key=KEY):
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(base_url=self.urls[name], headers=headers, timeout=120)

    def start(self, *names, **settings):
        settings |= {f"{name}_url": self.urls[name] for name in ("generator", "rqc")}
        settings |= {"redis_url": f"redis://127.0.0.1:{self.ports['redis']}"}
        settings |= {"api_keys": f"{KEY}, {OTHER_KEY}", "profile": "few-shot", "batch_wait_ms": "0"}
        env = os.environ | {f"REFLECTORY_{name.upper()}": v for name, v in settings.items()}
        for name in names:
            with (self.folder / f"{name}.log").open("a") as log:
                command = [*self._command(name), "--port", str(self.ports[name])]
                self.processes[name] = subprocess.Popen(
                    command, env=env, cwd=ROOT, stdout=log, stderr=log
                )
        for name in names:
            eventually(lambda name=name: self._answers(name))

    def kill(self, *names):
        for name in names:
            self.processes[name].kill()
            self.processes.pop(name).wait()

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def _command(self, name):
        if name == "redis":
            options = "--bind", "127.0.0.1", "--appendonly", "yes", "--dir", self.folder
            return [program("redis-server"), *options]
        if name in ("generator", "rqc"):
            return [sys.executable, "-m", "tests.operations.scripted_service", "serve", name]
        return [COMMAND, "serve", name.partition("-")[0]]

    def _answers(self, name):
        assert self.processes[name].poll() is None, self.log(name)
        try:
            if name == "redis":
                return self.redis.ping()
            return self.http.get(f"{self.urls[name]}/health").is_success
        except (httpx.HTTPError, redis.RedisError):
            return False
