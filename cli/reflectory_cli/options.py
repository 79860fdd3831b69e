"""Options that several commands share."""

from typing import Annotated

import typer

Url = Annotated[
    str | None,
    typer.Option(
        envvar="REFLECTORY_URL", help="A running gateway. Without it, the models load here."
    ),
]
Profile = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="default, large, gpt2-xl or openai; or REFLECTORY_PROFILE."),
]
