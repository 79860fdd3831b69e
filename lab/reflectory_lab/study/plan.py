"""An experiment's TOML file: its inputs, and the grid of settings to try."""

import tomllib
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from reflectory_generator.primers import load_primers
from reflectory_shared.errors import SetupError
from reflectory_shared.problems import invalid
from reflectory_shared.settings import Settings, load_settings
from reflectory_shared.wire import OnReject

T = TypeVar("T")
Values = Annotated[
    list[T], Field(min_length=1), BeforeValidator(lambda v: v if isinstance(v, list) else [v])
]
Point = dict[str, Any]

READY = {path.stem: path for path in Path(__file__).with_name("experiments").glob("*.toml")}
MAX_POINTS = 1000


class Grid(BaseModel):
    """Every combination is tried. What is left out comes from the environment and the profile."""

    model_config = ConfigDict(extra="forbid")

    profile: Values[str] | None = None
    model: Values[str] | None = None
    primers: Values[int] | None = None
    temperature: Values[float] | None = None
    top_k: Values[int] | None = None
    top_p: Values[float] | None = None
    good_enough: Values[float] | None = None
    on_reject: Values[OnReject] = ["last"]
    filter: Values[bool] = [False]


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    inputs: Path | None = None
    split: str | None = None
    rows: int = Field(default=100, ge=1)
    min_words: int = Field(default=1, ge=1)
    seed: int = Field(default=0, ge=0, lt=2**31)
    # The filter's, for the predicted rates while there are no labels.
    sensitivity: float = Field(default=0.73, gt=0, le=1)
    specificity: float = Field(default=0.82, ge=0, lt=1)
    grid: Grid

    @property
    def axes(self) -> dict[str, list[Any]]:
        given = self.grid.model_dump(exclude_none=True)
        return {name: list(dict.fromkeys(values)) for name, values in given.items()}

    @property
    def varied(self) -> list[str]:
        return [name for name, values in self.axes.items() if len(values) > 1]

    @property
    def points(self) -> list[Point]:
        axes = self.axes
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    def label(self, point: Point, without: str = "") -> str:
        return ", ".join(f"{name}={point[name]}" for name in self.varied if name != without)


def settings_of(point: Point) -> Settings:
    return load_settings(**{name: v for name, v in point.items() if name in Settings.model_fields})


def load_plan(name: str, **flags: Any) -> Plan:
    """`name` is a file, or one that ships. A flag that is not None wins over the file."""
    path = READY.get(name, Path(name))
    if not path.is_file():
        raise SetupError(f"{name} is neither a file nor one of {', '.join(sorted(READY))}.")
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if isinstance(fields.get("inputs"), str):
            fields["inputs"] = path.parent / fields["inputs"]
        plan = Plan.model_validate(fields | {k: v for k, v in flags.items() if v is not None})
    except ValidationError as error:
        raise SetupError(f"{path}: {invalid(error.errors()).detail}") from None
    except ValueError as error:
        raise SetupError(f"{path} is not UTF-8 TOML: {error}") from None
    if prod(map(len, plan.axes.values())) > MAX_POINTS:
        raise SetupError(f"{path}: a grid may have {MAX_POINTS:,} points.")
    for point in plan.points:
        settings = settings_of(point)  # A bad value fails now, and not hours later.
        if point.get("primers", 0) > len(load_primers(settings.primer_file)):
            raise SetupError(f"{path}: the primer file has fewer than {point['primers']} primers.")
    return plan
