"""Run benchmarks by name, or else all of them."""

import time
from contextlib import ExitStack
from typing import Annotated

import typer

from reflectory_lab.bench import generator
from reflectory_lab.bench.harness import COMMAND, serving
from reflectory_lab.bench.system import System

SERVED = ("start", "reflect", "callers", "score", "memory")
ALONE = {"llama.cpp": generator.llama_cpp, "gpu": generator.gpu}


def main(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="NAME or NAME=SIZE, of: " + ", ".join((*SERVED, *ALONE))),
    ] = None,
) -> None:
    wanted = [name.partition("=")[::2] for name in names or (*SERVED, *ALONE)]
    for name, size in wanted:
        if name not in (*SERVED, *ALONE) or not ((size or "1").isdecimal() and int(size or 1)):
            raise typer.BadParameter(f"{name}: no such benchmark, or a size that is not 1 or more.")
    with ExitStack() as stack:
        system = None
        for name, size in wanted:
            if name in SERVED and not system:
                start = time.perf_counter()
                url, pid = stack.enter_context(serving([COMMAND, "serve"], "/ready"))
                system = System(url, pid, time.perf_counter() - start)
            run = ALONE.get(name) or getattr(system, name)
            for measure, figure in (run(int(size)) if size else run()).items():
                print(f"{measure:<52}{figure}", flush=True)


if __name__ == "__main__":
    typer.run(main)
