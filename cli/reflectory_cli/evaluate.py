"""The `evaluate` commands."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from reflectory_cli.options import Data, Labels, OnlySplit, Profile, Url

if TYPE_CHECKING:
    from reflectory_lab.scoring import Scorer

app = typer.Typer(help="Measure a model, or the whole system.", no_args_is_help=True)

HeldOut = Annotated[Literal["test", "validation"], typer.Option(help="Tune on `validation` only.")]
MinWords = Annotated[int, typer.Option(min=1, help="Leave out shorter responses.")]


@app.command()
def rqc(
    labels: Labels = None,
    split: Annotated[
        Literal["test", "validation", "all"],
        typer.Option(help="Use `all` only for a file that the weights were not trained on."),
    ] = "test",
    rules: Annotated[bool, typer.Option(help="Apply the rules, as the gateway does.")] = True,
) -> None:
    """Compare the filter's verdicts with labels."""
    from reflectory_lab.datasets import GENERATED
    from reflectory_lab.filter_evaluation import evaluate_filter
    from reflectory_shared.settings import load_settings

    part = None if split == "all" else split
    _show(evaluate_filter(load_settings(), labels or [GENERATED], part, rules=rules))


@app.command()
def twins() -> None:
    """Measure the filter on near twins that were written apart from its training data."""
    from reflectory_lab.datasets import HELD_OUT_TWINS

    rqc([HELD_OUT_TWINS], "all")


@app.command("labels")
def label_agreement() -> None:
    """Compare our labels of generator output with a second, blind labelling."""
    from reflectory_lab.filter_evaluation import between_labellers

    _show(between_labellers())


@app.command()
def pair(
    weights: Annotated[
        list[Path] | None, typer.Argument(help="Folders of weights, in place of the served ones.")
    ] = None,
    data: Data = None,
    split: HeldOut = "test",
    statements: Annotated[int | None, typer.Option(min=2, help="Use only so many.")] = None,
) -> None:
    """Print the PAIR paper's measures for each depth scorer."""
    from reflectory_lab import corpora, depth_evaluation

    chosen = corpora.pair(data, split)[:statements]
    folders: Sequence[Path | None] = weights or (None,)
    for folder in folders:
        _show(depth_evaluation.on_pair(_depth_scorer(folder), chosen))


@app.command()
def annomi(data: Data = None, split: HeldOut = "test") -> None:
    """Measure the depth scorer on spoken counseling."""
    from reflectory_lab import depth_evaluation

    _show(depth_evaluation.on_annomi(_depth_scorer(), data, split))


@app.command()
def behaviour() -> None:
    """Run the PAIR paper's behaviour checks on the depth scorer."""
    from reflectory_lab import depth_evaluation

    _show(depth_evaluation.behaviour(_depth_scorer()))


@app.command()
def replies(
    inputs: Annotated[Path, typer.Argument(help="A table of question and response.")],
    out: Annotated[Path, typer.Option(help="A folder. The same command resumes it.")],
    split: OnlySplit = None,
    rows: Annotated[int, typer.Option(min=1, help="How many rows to draw.")] = 100,
    min_words: MinWords = 1,
    max_attempts: Annotated[int, typer.Option(min=1, max=5, help="Candidates a row.")] = 5,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Send rows through /reflect, and write the candidates as a sheet to label blind."""
    from reflectory_cli.connection import connect
    from reflectory_lab import hit_rate

    exchanges = hit_rate.choose(inputs, split, rows, min_words)

    async def collect() -> None:
        async with connect(url, profile) as client:
            await hit_rate.collect(client, exchanges, out, max_attempts)

    asyncio.run(collect())
    typer.echo(f"Label {out / hit_rate.SHEET}, then run: reflectory evaluate hit-rate {out}")


@app.command("hit-rate")
def measure_hit_rate(
    folder: Annotated[Path, typer.Argument(help="From `evaluate replies`, its sheet labelled.")],
    min_words: MinWords = 1,
) -> None:
    """Print the hit rate with and without the filter."""
    from reflectory_lab import hit_rate

    _show(hit_rate.measure(folder, min_words))


def _depth_scorer(weights: Path | None = None) -> "Scorer":
    """The scorer that the gateway would use, unless `weights` names another."""
    from reflectory_lab import scoring
    from reflectory_shared.settings import load_settings

    settings = load_settings(pair_weights=weights, depth_scorer="pair" if weights else None)
    name, scorer = scoring.depth_scorer(settings)
    typer.echo(name)
    return scorer


def _show(figures: dict[str, str]) -> None:
    width = max(map(len, figures))
    for name, value in figures.items():
        typer.echo(f"{name:<{width}}  {value}")
