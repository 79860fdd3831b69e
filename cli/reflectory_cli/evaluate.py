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
def transcripts(data: Data = None, split: HeldOut = "test", url: Url = None) -> None:
    """Compare /transcript's codes with those of AnnoMI's experts."""
    from reflectory_cli.connection import connect
    from reflectory_lab.transcript_evaluation import on_annomi

    async def measure() -> dict[str, str]:
        async with connect(url, None) as client:
            return await on_annomi(client, data, split)

    _show(asyncio.run(measure()))


@app.command()
def behaviour() -> None:
    """Run the PAIR paper's behaviour checks on the depth scorer."""
    from reflectory_lab import depth_evaluation

    _show(depth_evaluation.behaviour(_depth_scorer()))


@app.command()
def screen(
    inputs: Annotated[
        Path | None, typer.Argument(help="A table of responses, in place of our held-out ones.")
    ] = None,
    split: OnlySplit = None,
) -> None:
    """Print the share of responses that the crisis screen flags, for each `kind` in the table."""
    from reflectory_lab.datasets import HELD_OUT_CRISIS
    from reflectory_lab.screen_evaluation import flagged
    from reflectory_shared.settings import load_settings

    _show(flagged(load_settings(), inputs or HELD_OUT_CRISIS, split))


@app.command()
def replies(
    out: Annotated[Path, typer.Option(help="A folder. The same command resumes it.")],
    inputs: Annotated[
        Path | None,
        typer.Argument(help="A table of question, response and any draft; or .jsonl chats."),
    ] = None,
    pair: Annotated[
        Literal["statements", "drafts"] | None,
        typer.Option(help="Use PAIR's test statements, alone or with a non-reflection to rewrite."),
    ] = None,
    data: Data = None,
    split: OnlySplit = None,
    rows: Annotated[int, typer.Option(min=1, help="How many rows to draw.")] = 100,
    min_words: MinWords = 1,
    max_words: Annotated[int | None, typer.Option(min=1, help="Leave out longer ones.")] = None,
    max_attempts: Annotated[int, typer.Option(min=1, max=5, help="Candidates a row.")] = 5,
    styles: Annotated[bool, typer.Option(help="Ask for simple and complex in turn.")] = False,
    history: Annotated[bool, typer.Option(help="Send a chat's earlier turns.")] = True,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Send rows through /reflect, and write the candidates as a sheet to label blind."""
    from reflectory_cli.connection import connect
    from reflectory_lab import cases, trials

    if inputs and not pair:
        found = cases.from_file(inputs, split)
    elif pair and not inputs:
        found = cases.from_pair(data, drafts=pair == "drafts")
    else:
        raise typer.BadParameter("Give either a file of inputs or --pair.")
    chosen = cases.choose(found, rows, min_words, max_words, styles=styles)

    async def collect() -> None:
        async with connect(url, profile) as client:
            await trials.collect(client, chosen, out, max_attempts, history=history)

    asyncio.run(collect())
    typer.echo(f"Label {out / trials.SHEET}, then run: reflectory evaluate hit-rate {out}")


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
