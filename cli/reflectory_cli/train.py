"""The `train` commands."""

from pathlib import Path
from typing import Annotated

import typer

from reflectory_cli.options import Data, Labels, OnlySplit, Profile
from reflectory_shared.profiles import PROFILES

app = typer.Typer(help="Rebuild a shipped model, or train it on your data.", no_args_is_help=True)

CHECKPOINTS = Path("runs/checkpoints")
ROBERTA = "FacebookAI/roberta-base"
DEBERTA = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"

Out = Annotated[Path, typer.Option(help="Folder for the weights and their card.")]
Base = Annotated[str, typer.Option(help="The pretrained encoder's name or folder.")]
Checkpoints = Annotated[Path, typer.Option(help="The same command resumes from this folder.")]
Epochs = Annotated[int, typer.Option(min=1, help="Passes over the main data.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1)]
WithPair = Annotated[bool, typer.Option(help="Add PAIR's training split.")]


@app.command()
def rqc(
    out: Out = Path("runs/rqc"),
    labels: Labels = None,
    data: Data = None,
    msrp: Annotated[
        bool, typer.Option(help="Train on MSRP first. It makes the weights non-commercial.")
    ] = True,
    pair: WithPair = True,
    epochs: Annotated[
        int, typer.Option(min=0, help="Passes over the labelled rows. 0 leaves out that stage.")
    ] = 1,
    base: Base = "google-bert/bert-base-uncased",
    checkpoints: Checkpoints = CHECKPOINTS,
    seed: Seed = 0,
) -> None:
    """Train the filter's BERT model, the paper's reflection quality classifier."""
    from reflectory_lab.filter_training import train_filter
    from reflectory_lab.training import Run

    run = Run(out, base, data, epochs, checkpoints, seed)
    train_filter(run, labels or (), msrp=msrp, pair=pair)
    typer.echo(f"Done. To use these weights, set REFLECTORY_RQC_WEIGHTS={out}")


@app.command()
def nli(
    out: Out = Path("runs/nli"),
    labels: Labels = None,
    data: Data = None,
    pair: WithPair = True,
    epochs: Epochs = 1,
    base: Base = DEBERTA,
    checkpoints: Checkpoints = CHECKPOINTS,
    seed: Seed = 0,
) -> None:
    """Train the filter's entailment model, on the same labels and then on our grades."""
    from reflectory_lab.filter_training import train_filter
    from reflectory_lab.training import Run

    run = Run(out, base, data, epochs, checkpoints, seed)
    train_filter(run, labels or (), msrp=False, pair=pair, graded=not labels)
    typer.echo(f"Done. To use these weights, set REFLECTORY_NLI_WEIGHTS={out}")


@app.command()
def pair(
    out: Out = Path("runs/pair"),
    labels: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A table of response, reflection and level, to add."),
    ] = None,
    data: Data = None,
    annomi: Annotated[bool, typer.Option(help="Add AnnoMI, which states no terms.")] = True,
    epochs: Epochs = 4,
    base: Base = ROBERTA,
    checkpoints: Checkpoints = CHECKPOINTS,
    seed: Seed = 0,
) -> None:
    """Train the scorer of `depth` and `level`."""
    from reflectory_lab.depth_training import train_pair
    from reflectory_lab.training import Run

    train_pair(Run(out, base, data, epochs, checkpoints, seed), labels or (), annomi=annomi)
    typer.echo(f"Done. To use these weights, set REFLECTORY_PAIR_WEIGHTS={out}")


@app.command()
def baselines(
    out: Out = Path("runs/baselines"),
    data: Data = None,
    epochs: Epochs = 1,
    base: Base = ROBERTA,
    checkpoints: Checkpoints = CHECKPOINTS,
    seed: Seed = 0,
) -> None:
    """Train the PAIR paper's six systems, each for the same number of steps."""
    from reflectory_lab.depth_training import train_baselines
    from reflectory_lab.training import Run

    train_baselines(Run(out, base, data, epochs, checkpoints, seed))
    typer.echo(f"Done. For the paper's table, run: reflectory evaluate pair {out}/*")


@app.command()
def screen(
    out: Out = Path("runs/screen"),
    epochs: Epochs = 1,
    base: Base = DEBERTA,
    checkpoints: Checkpoints = CHECKPOINTS,
    seed: Seed = 0,
) -> None:
    """Train the crisis screen."""
    from reflectory_lab.screen_training import train_screen
    from reflectory_lab.training import Run

    train_screen(Run(out, base, None, epochs, checkpoints, seed))
    typer.echo(f"Done. To use these weights, set REFLECTORY_SCREEN_WEIGHTS={out}")


@app.command()
def generator(
    out: Out = Path("runs/generator"),
    triples: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Good reflections, in place of ours. May be repeated."),
    ] = None,
    epochs: Epochs = 1,
    base: Annotated[str, typer.Option(help="Any causal model's name or folder.")] = PROFILES[
        "default"
    ].model,
    checkpoints: Checkpoints = CHECKPOINTS,
    seed: Seed = 0,
) -> None:
    """Tune a language model to write reflections."""
    from reflectory_lab.generator_training import train_generator
    from reflectory_lab.training import Run

    train_generator(Run(out, base, None, epochs, checkpoints, seed), triples or ())
    typer.echo(f"Done. To use it, set REFLECTORY_MODEL={base} and REFLECTORY_ADAPTER={out}")


@app.command()
def sample(
    inputs: Annotated[list[Path], typer.Argument(help="Tables of question, response and earlier.")],
    out: Annotated[Path, typer.Option(help="A CSV file. The same command resumes it.")],
    split: OnlySplit = None,
    seed: Annotated[int, typer.Option(help="Decides the primers and the sampling.")] = 0,
    candidates: Annotated[int, typer.Option(min=1, max=8, help="For each input.")] = 1,
    profile: Profile = None,
) -> None:
    """Write a local generator's unfiltered output, to be labelled."""
    from reflectory_lab import datasets, sampling
    from reflectory_shared.settings import load_settings

    rows = [row for path in inputs for row in datasets.inputs(path, split, "earlier")]
    sampling.sample(load_settings(profile=profile), rows, out, seed, candidates)
