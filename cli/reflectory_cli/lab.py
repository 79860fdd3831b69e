"""The `train` and `evaluate` commands."""

import asyncio
from pathlib import Path
from typing import Annotated, Literal

import typer

from reflectory_cli.options import Profile, Url

train = typer.Typer(help="Rebuild a shipped model, or train it on your data.", no_args_is_help=True)
evaluate = typer.Typer(help="Measure a model, or the whole system.", no_args_is_help=True)

Labels = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        help="A table of question, response, reflection and label, in place of the bundled one. "
        "May be repeated.",
    ),
]
MinWords = Annotated[int, typer.Option(min=1, help="Leave out shorter responses.")]


@train.command("rqc")
def train_rqc(
    out: Annotated[Path, typer.Option(help="Folder for the weights and their card.")] = Path(
        "runs/rqc"
    ),
    labels: Labels = None,
    data: Annotated[
        Path | None, typer.Option(help="Folder that holds mrpc/ and pair/, instead of a download.")
    ] = None,
    msrp: Annotated[
        bool, typer.Option(help="Train on MSRP first. It makes the weights non-commercial.")
    ] = True,
    pair: Annotated[bool, typer.Option(help="Add PAIR's training split.")] = True,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the labelled rows.")] = 3,
    base: Annotated[
        str, typer.Option(help="A BERT model's name or folder.")
    ] = "google-bert/bert-base-uncased",
    checkpoints: Annotated[
        Path, typer.Option(help="The same command resumes from this folder.")
    ] = Path("runs/checkpoints"),
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
) -> None:
    """Train the reflection quality classifier. About an hour on two cores."""
    from reflectory_lab import rqc

    rqc.train_rqc(
        out=out,
        labels=labels or (),
        data=data,
        msrp=msrp,
        pair=pair,
        epochs=epochs,
        base=base,
        checkpoints=checkpoints,
        seed=seed,
    )
    typer.echo(f"Done. To use these weights, set REFLECTORY_RQC_WEIGHTS={out}")


@train.command()
def sample(
    inputs: Annotated[list[Path], typer.Argument(help="Tables of question and response.")],
    out: Annotated[Path, typer.Option(help="A CSV file. The same command resumes it.")],
    seed: Annotated[int, typer.Option(help="Decides the primers and the sampling.")] = 0,
    profile: Profile = None,
) -> None:
    """Write a local generator's unfiltered output, to be labelled and trained on."""
    from reflectory_lab import sampling
    from reflectory_shared.settings import load_settings

    sampling.sample(load_settings(profile=profile), inputs, out, seed)


@evaluate.command("rqc")
def evaluate_rqc(
    labels: Labels = None,
    split: Annotated[
        Literal["test", "validation", "all"],
        typer.Option(help="Use `all` only for a file that the weights were not trained on."),
    ] = "test",
) -> None:
    """Compare the classifier's verdicts with labels."""
    from reflectory_lab import rqc
    from reflectory_shared.settings import load_settings

    _show(rqc.evaluate_rqc(load_settings(), labels or (), None if split == "all" else split))


@evaluate.command()
def replies(
    inputs: Annotated[Path, typer.Argument(help="A table of question and response.")],
    out: Annotated[Path, typer.Option(help="A folder. The same command resumes it.")],
    split: Annotated[str | None, typer.Option(help="Only rows with this in `split`.")] = None,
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


@evaluate.command("hit-rate")
def evaluate_hit_rate(
    folder: Annotated[Path, typer.Argument(help="From `evaluate replies`, its sheet labelled.")],
    min_words: MinWords = 1,
) -> None:
    """Print the hit rate with and without the filter."""
    from reflectory_lab import hit_rate

    _show(hit_rate.measure(folder, min_words))


def _show(figures: dict[str, str]) -> None:
    width = max(map(len, figures))
    for name, value in figures.items():
        typer.echo(f"{name:<{width}}  {value}")
