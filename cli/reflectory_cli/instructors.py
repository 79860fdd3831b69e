"""The `add-instructor` command."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def add_instructor(
    name: Annotated[str, typer.Argument(help="What they sign in with, such as an email address.")],
    reset: Annotated[bool, typer.Option("--reset", help="Change a known one's password.")] = False,
) -> None:
    """Make an instructor's account for the course app. It asks for a password."""
    from reflectory_practice.accounts import save_instructor
    from reflectory_practice.database import Database
    from reflectory_shared.settings import load_settings

    database = Database(load_settings())
    password = typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    save_instructor(database, name, password, reset=reset)
    typer.echo("Done. Sign in at /practice/sign-in")
