"""The `reflectory` command. Heavy imports wait inside each command, so that --help is quick."""

import asyncio
import importlib
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from reflectory_cli import evaluate, instructors, study, train
from reflectory_cli.options import By, Output, Profile, QuestionColumn, Report, ResponseColumn, Url
from reflectory_shared.errors import ReflectoryError

app = typer.Typer(
    help="Write and score motivational-interviewing reflections.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


# Each service's module and port.
SERVICES = {
    None: ("reflectory_cli.one_process", 8000),
    "gateway": ("reflectory_gateway.app", 8000),
    "generator": ("reflectory_generator.app", 8001),
    "rqc": ("reflectory_rqc.app", 8002),
    "worker": ("reflectory_gateway.jobs.worker", 8003),
    "practice": ("reflectory_practice.app", 8004),
}


@app.command()
def serve(
    service: Annotated[
        Literal["gateway", "generator", "rqc", "worker", "practice"] | None,
        typer.Argument(help="One service alone. Without it, all run in this process."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="Beyond loopback, the gateway needs REFLECTORY_API_KEYS.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="8000; or 8001 to 8004 for the other four services."),
    ] = None,
    profile: Profile = None,
) -> None:
    """Load the models, then serve the HTTP API and the pages."""
    import uvicorn

    from reflectory_shared import logs
    from reflectory_shared.hosts import refuse_exposure
    from reflectory_shared.settings import load_settings

    settings = load_settings(profile=profile)
    if service in (None, "gateway"):
        refuse_exposure(host, settings.published_on, keys=bool(settings.keys))
    logs.configure()
    logs.log.info("Starting. A model downloads the first time that it is used.")
    module, usual_port = SERVICES[service]
    uvicorn.run(
        importlib.import_module(module).load_app(settings),
        host=host,
        port=usual_port if port is None else port,
        log_config=None,
        access_log=False,  # It would record whatever a caller put in a query string.
        timeout_graceful_shutdown=settings.timeout_ms // 1000 + 1,
    )


@app.command()
def reflect(
    response: Annotated[str | None, typer.Argument(help="What the client said.")] = None,
    question: Annotated[str, typer.Option(help="What the counselor asked.")] = "",
    style: Annotated[Literal["simple", "complex", "any"], typer.Option()] = "any",
    json: Annotated[bool, typer.Option("--json", help="Print the whole reply.")] = False,
    seed: Annotated[int | None, typer.Option(help="Repeats a reply on a local model.")] = None,
    file: Annotated[Path | None, typer.Option(help="Reflect every row of this table.")] = None,
    out: Output = None,
    by: By = None,
    report: Report = None,
    question_column: QuestionColumn = None,
    response_column: ResponseColumn = None,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Print one reflection, or reflect a file. A status but `accepted` goes to standard error."""
    if file and response is None and not (question or json):
        from reflectory_lab.study.files import reflecting
        from reflectory_lab.study.layout import layout_of

        flags = {"question": question_column, "response": response_column}
        layout, task = layout_of(file, list(flags), flags), reflecting(style, seed)
        return study.annotate(layout, task, (style, seed), out, by, report, url, profile)
    if response is None or any((file, out, by, report, question_column, response_column)):
        raise typer.BadParameter("Give either a response or --file, each with its own options.")

    from reflectory import ReflectReply
    from reflectory._calls import reflect_body
    from reflectory_cli.connection import connect

    async def call() -> ReflectReply:
        async with connect(url, profile) as client:
            return await client.reflect(response, question=question, style=style, seed=seed)

    reflect_body(response=response, question=question, seed=seed)  # Fail before models load.
    reply = asyncio.run(call())
    typer.echo(reply.model_dump_json(indent=2) if json else reply.reflection)
    if reply.status != "accepted" and not json:
        typer.echo(f"status: {reply.status}, after {reply.attempts} attempts", err=True)
    return None


app.add_typer(study.app)
app.add_typer(instructors.app)
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app, name="evaluate")


def main() -> None:
    # transformers otherwise warns, on every load, of the head that our adapter then fills in.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        app()
    except ReflectoryError as error:
        sys.exit(f"Error: {error.detail}")
    except OSError as error:  # A folder that cannot be written, say.
        sys.exit(f"Error: {error}")
