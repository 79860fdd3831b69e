"""How often the crisis screen stops a response."""

from itertools import chain, islice
from pathlib import Path

from reflectory_lab import datasets
from reflectory_lab.metrics import grouped, rate
from reflectory_lab.scoring import in_order
from reflectory_rqc.language import is_foreign
from reflectory_rqc.screen import Screen, windows
from reflectory_shared.errors import SetupError
from reflectory_shared.settings import Settings


def flagged(settings: Settings, path: Path, split: str | None) -> dict[str, str]:
    rows = datasets.inputs(path, split, "kind")
    if not rows:
        raise SetupError(f"No row of {path} has a response, and the split that was asked for.")
    screen = Screen(settings)
    parts = [windows(row["question"], row["response"]) for row in rows]
    risks = iter(in_order(screen.risks, list(chain(*parts))))
    flags = [max(islice(risks, len(own))) >= settings.screen_threshold for own in parts]
    kinds = grouped(list(zip(rows, flags, strict=True)), lambda pair: pair[0]["kind"])
    return {
        "Weights; threshold": f"{screen.name}; {settings.screen_threshold}",
        **{f"Flagged: {k[0][0]['kind'] or 'all'}": rate([flag for _, flag in k]) for k in kinds},
        "Taken for another language": rate([is_foreign(row["response"]) for row in rows]),
    }
