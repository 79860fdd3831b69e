"""What a command found, in one form for both the terminal and the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reflectory_shared.words import visible


@dataclass(frozen=True)
class Finding:
    """`kinds` colours the rows. A `detail` is left out of the terminal."""

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    note: str = ""
    figure: str = ""  # SVG.
    kinds: Sequence[str] = ()
    detail: bool = False


def show(findings: Sequence[Finding], *, stderr: bool = False) -> None:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    for finding in findings:
        if finding.detail:
            continue
        table = Table(box=None, pad_edge=False)
        for name in finding.header:
            table.add_column(Text(name), overflow="fold")
        for row in finding.rows:
            table.add_row(*(Text(visible(str(cell))) for cell in row))
        console.print(f"\n{finding.title}", style="bold")
        console.print(*filter(None, (finding.rows and table, finding.note)))


def write_report(path: Path, title: str, findings: Sequence[Finding]) -> None:
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    page = pages.get_template("report.html").render(title=title, findings=findings)
    path.write_text(page, encoding="utf-8", errors="backslashreplace")
