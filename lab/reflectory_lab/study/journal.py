"""Results so far, a line each, so that an interrupted run can go on."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Entry = dict[str, Any]


class Journal:
    def __init__(self, path: Path) -> None:
        """A last line that a kill cut short is dropped."""
        self.path, self.count, size = path, 0, 0
        path.touch(0o600)
        with path.open("r+b") as file:
            for line in file:
                if line.endswith(b"\n"):
                    self.count, size = self.count + 1, size + len(line)
            file.truncate(size)

    def add(self, entries: Iterable[Entry]) -> None:
        lines = [json.dumps(entry) + "\n" for entry in entries]
        with self.path.open("a", encoding="utf-8") as file:
            file.writelines(lines)
        self.count += len(lines)

    def __iter__(self) -> Iterator[Entry]:
        with self.path.open(encoding="utf-8") as file:
            yield from map(json.loads, file)
