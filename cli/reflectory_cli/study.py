"""The commands for files: `score`, `rates`, `labels`, `transcript` and `experiment`."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reflectory_cli.options import (
    By,
    OnlySplit,
    Output,
    Profile,
    QuestionColumn,
    ReflectionColumn,
    Report,
    ResponseColumn,
    Url,
)

if TYPE_CHECKING:
    from reflectory_lab.study.files import Task
    from reflectory_lab.study.findings import Finding
    from reflectory_lab.study.layout import Layout
    from reflectory_lab.study.results import Scored

app = typer.Typer()
labels = typer.Typer(help="Have people label results, blind.", no_args_is_help=True)
app.add_typer(labels, name="labels")

Results = Annotated[Path, typer.Argument(help="What `score`, `reflect` or `experiment` wrote.")]


@app.command()
def score(
    file: Annotated[Path, typer.Argument(help="A CSV, TSV, xlsx or JSON Lines file.")],
    out: Output = None,
    by: By = None,
    report: Report = None,
    question_column: QuestionColumn = None,
    response_column: ResponseColumn = None,
    reflection_column: ReflectionColumn = None,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Score the reflections in a file."""
    from reflectory_lab.study.files import ROLES, scoring
    from reflectory_lab.study.layout import layout_of

    flags = dict(zip(ROLES, (question_column, response_column, reflection_column), strict=True))
    annotate(layout_of(file, ROLES, flags), scoring(), (), out, by, report, url, profile)


@app.command()
def rates(
    file: Results,
    by: By = None,
    compare: Annotated[
        tuple[str, str] | None, typer.Option(help="Two groups of --by, paired by their inputs.")
    ] = None,
    report: Report = None,
) -> None:
    """Print the pass rates of scored rows."""
    from reflectory_lab.study import rates

    rows = _results(file, by)
    found = rates.summarise(rows, figures=bool(report))
    _present(file, [*found, *([rates.compare(rows, *compare)] if compare else [])], report)


@labels.command()
def export(
    file: Results,
    out: Annotated[Path, typer.Option("--out", "-o", help="The sheet. Copy it for each rater.")],
    rows: Annotated[int | None, typer.Option(min=1, help="A random sample of so many.")] = None,
) -> None:
    """Write a shuffled sheet that shows no system and no score."""
    from reflectory_lab.study import raters

    count = raters.export(_results(file, None), out, rows)
    typer.echo(f"{out} has {count} rows. A label is yes, no or a fault's code from the rubric.")


@labels.command("import")
def read_labels(
    file: Results,
    sheets: Annotated[list[Path], typer.Argument(help="Labelled sheets, one for each rater.")],
    by: By = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The majority's labels, to train on.")
    ] = None,
    report: Report = None,
) -> None:
    """Print the true hit rate, the raters' agreement, and a threshold that suits their labels."""
    from reflectory_lab.study import raters
    from reflectory_shared.table import check_output

    rows = _results(file, by)
    given = {str(sheet): raters.read(sheet, rows) for sheet in sheets}
    if out:
        check_output(out, file, *sheets)
        raters.save(raters.majority(list(given.values())), out)
    _present(file, raters.findings(rows, given), report)


@app.command()
def transcript(
    file: Annotated[Path, typer.Argument(help="'Counselor: ...' lines, a table, or JSON turns.")],
    json: Annotated[bool, typer.Option("--json", help="Print the whole reply.")] = False,
    report: Report = None,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Code a conversation, and compare it with MITI's thresholds."""
    from reflectory import TranscriptReply
    from reflectory._calls import transcript_body
    from reflectory_cli.connection import connect
    from reflectory_lab.study import conversation

    async def call() -> TranscriptReply:
        async with connect(url, profile) as client:
            return await client.transcript(turns)

    transcript_body(turns := conversation.read(file))  # Fail before models load.
    reply = asyncio.run(call())
    if json:
        typer.echo(reply.model_dump_json(indent=2))
    _present(file, conversation.findings(turns, reply), report, stderr=json)


@app.command()
def experiment(
    plan: Annotated[str, typer.Argument(help="A TOML file; or primers, sampling or filter.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="A folder. The same command resumes it.")
    ],
    inputs: Annotated[Path | None, typer.Option(help="A table of question and response.")] = None,
    split: OnlySplit = None,
    rows: Annotated[int | None, typer.Option(min=1, help="Inputs for each point.")] = None,
    labels: Annotated[
        list[Path] | None, typer.Option(help="A labelled sheet of these results. May be repeated.")
    ] = None,
    report: Report = None,
) -> None:
    """Run a grid of settings, with the models in this process."""
    from reflectory_cli.one_process import Workbench
    from reflectory_lab.study import experiment, sweeps
    from reflectory_lab.study.plan import load_plan

    loaded = load_plan(plan, inputs=inputs, split=split, rows=rows)
    journal = asyncio.run(experiment.run(loaded, out, Workbench().connect))
    found = sweeps.findings(loaded, journal, labels or ())
    for finding in filter(lambda finding: finding.title == "Sweep", found):
        (out / "sweep.svg").write_text(finding.figure, encoding="utf-8")
    _present(Path(plan), found, report)


def annotate(
    layout: "Layout",
    task: "Task",
    options: object,
    out: Path | None,
    by: list[str] | None,
    report: Path | None,
    url: str | None,
    profile: str | None,
) -> None:
    """Add a task's results to a file's rows, and sum them up on standard error."""
    from reflectory_cli.connection import connect
    from reflectory_lab.study import files, rates, results
    from reflectory_shared.settings import load_settings
    from reflectory_shared.table import check_output

    if out:
        check_output(out, layout.table.path)
    groups = results.grouping(layout, by or [])
    typer.echo(f"Reading {layout}.", err=True)
    system = url or load_settings(profile=profile)
    with files.journal_for(layout, out, (task.name, options, system)) as journal:
        asyncio.run(files.fill(journal, layout, task, lambda: connect(url, profile)))
        files.write(journal, layout, task, out)
        found = rates.summarise(results.from_run(layout, journal, groups), figures=bool(report))
        _present(layout.table.path, found, report, stderr=True)


def _results(file: Path, by: list[str] | None) -> list["Scored"]:
    from reflectory_lab.study import results
    from reflectory_lab.study.files import ROLES
    from reflectory_lab.study.layout import layout_of

    layout = layout_of(file, ROLES, {})
    return list(results.from_file(layout, results.grouping(layout, by or [])))


def _present(
    source: Path, found: list["Finding"], report: Path | None, *, stderr: bool = False
) -> None:
    from reflectory_lab.study import findings

    findings.show(found, stderr=stderr)
    if report:
        findings.write_report(report, f"Reflectory: {source.name}", found)
