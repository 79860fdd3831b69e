"""Options that several commands share."""

from pathlib import Path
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
Labels = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        help="A table of question, response, reflection and label, in place of our own. "
        "May be repeated.",
    ),
]
Data = Annotated[
    Path | None, typer.Option(help="A folder that holds the public data, instead of a download.")
]
OnlySplit = Annotated[str | None, typer.Option(help="Only rows with this in `split`.")]
