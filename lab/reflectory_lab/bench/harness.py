"""What the benchmarks share: their inputs, a stopwatch and a server."""

import random
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from reflectory_lab import datasets
from reflectory_lab.datasets import Example
from reflectory_shared.errors import SetupError

COMMAND = str(Path(sys.executable).with_name("reflectory"))

Figures = dict[str, str]


def inputs(count: int) -> list[Example]:
    """Triples of mixed length, which are the same in every run."""
    return random.Random(0).sample(datasets.labelled([datasets.GENERATED]), count)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def against(ours: float, theirs: float) -> str:
    return f"{ours:.2f} s against {theirs:.2f} s: {theirs / ours:.2f} times as fast"


@contextmanager
def serving(command: Sequence[str], ready: str) -> Iterator[tuple[str, int]]:
    """Start a server on a free port. Gives its URL, once it is ready, and its process id."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    url, quiet = f"http://127.0.0.1:{port}", subprocess.DEVNULL
    with subprocess.Popen([*command, "--port", str(port)], stdout=quiet, stderr=quiet) as process:
        try:
            while not _answers(url + ready):
                if process.poll() is not None:
                    raise SetupError(f"`{' '.join(command)}` ended. Run it to see why.")
                time.sleep(0.2)
            yield url, process.pid
        finally:
            process.kill()


def _answers(url: str) -> bool:
    with suppress(httpx.HTTPError):
        return httpx.get(url, trust_env=False, verify=False).is_success
    return False
