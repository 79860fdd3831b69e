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
    typer.Option(metavar="NAME", help="default, few-shot, large, gpt2-xl or openai."),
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
Output = Annotated[
    Path | None,
    typer.Option("--out", "-o", help="The same command resumes it. Without it, CSV is printed."),
]
By = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Group the rates. May be repeated.")
]


def _is_a_page(path: Path | None) -> Path | None:
    if path and not (path.suffix.casefold() in (".html", ".htm") and path.parent.is_dir()):
        raise typer.BadParameter("Name an .html file in a folder that exists.")
    return path


Report = Annotated[
    Path | None, typer.Option(callback=_is_a_page, help="Write one self-contained HTML page.")
]
QuestionColumn = Annotated[str | None, typer.Option(help="The header of the counselor's question.")]
ResponseColumn = Annotated[str | None, typer.Option(help="The header of the client's words.")]
ReflectionColumn = Annotated[str | None, typer.Option(help="The header of the reflection.")]
