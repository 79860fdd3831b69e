"""The `reflectory` command. Heavy imports wait inside each command, so that --help is quick."""

import asyncio
import importlib
import os
import sys
from typing import Annotated, Literal

import typer

from reflectory_cli import evaluate, train
from reflectory_cli.options import Profile, Url
from reflectory_shared.errors import ReflectoryError

app = typer.Typer(
    help="Write and score motivational-interviewing reflections.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def serve(
    service: Annotated[
        Literal["gateway", "generator", "rqc"] | None,
        typer.Argument(help="One service alone. Without it, all three run in this process."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="Anyone who can reach this address can use the API.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="8000; or 8001 for generator, and 8002 for rqc."),
    ] = None,
    profile: Profile = None,
) -> None:
    """Load the models, then serve the HTTP API."""
    import uvicorn

    from reflectory_shared.settings import load_settings

    settings = load_settings(profile=profile)
    typer.echo("Starting. A model downloads the first time that it is used.", err=True)
    module = f"reflectory_{service}.app" if service else "reflectory_cli.one_process"
    served = importlib.import_module(module).load_app(settings)
    if port is None:
        port = {"generator": 8001, "rqc": 8002}.get(service or "", 8000)
    # An access log would record whatever a caller put in a query string.
    uvicorn.run(served, host=host, port=port, access_log=False)


@app.command()
def reflect(
    response: Annotated[str, typer.Argument(help="What the client said.")],
    question: Annotated[str, typer.Option(help="What the counselor asked.")] = "",
    style: Annotated[Literal["simple", "complex", "any"], typer.Option()] = "any",
    json: Annotated[bool, typer.Option("--json", help="Print the whole reply.")] = False,
    seed: Annotated[int | None, typer.Option(help="Repeats a reply on a local model.")] = None,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Print one reflection. Any status but `accepted` is noted on standard error."""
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
