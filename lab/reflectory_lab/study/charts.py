"""Figures, as SVG."""

import io
from collections.abc import Mapping, Sequence

import matplotlib
from matplotlib.figure import Figure

from reflectory_shared.summary import summarize

COLOUR = "#2f6f62"

# A "$" in a group's name is text, and the same data gives the same file.
matplotlib.rcParams.update(
    {
        "text.parse_math": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "reflectory",
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
)


def histograms(counts: Mapping[str, Sequence[int]]) -> str:
    """Each list has the counts in equal bands from 0 to 1."""
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    for at, (name, bands) in enumerate(counts.items(), start=1):
        axes = figure.add_subplot(1, len(counts), at, xlabel=name, ylabel="Rows")
        starts = [band / len(bands) for band in range(len(bands))]
        axes.bar(starts, bands, 0.95 / len(bands), align="edge", color=COLOUR)
    return _svg(figure)


def curves(name: str, measure: str, lines: Mapping[str, Mapping[float, list[bool]]]) -> str:
    """Rates against a setting, with Wilson's intervals."""
    figure = Figure(figsize=(7.5, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel=name, ylabel=measure, ylim=(0, 1))
    for label, points in lines.items():
        values = sorted(points)
        rates = [summarize(points[value]) for value in values]
        [line] = axes.plot(values, [r.estimated_hit_rate for r in rates], marker="o", label=label)
        lows, highs = zip(*(rate.ci95 for rate in rates), strict=True)
        axes.fill_between(values, lows, highs, color=line.get_color(), alpha=0.12, linewidth=0)
        axes.set_xticks(values)
    if len(lines) > 1:
        figure.legend(loc="outside right upper", frameon=False)
    return _svg(figure)


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return text.getvalue()[text.getvalue().index("<svg") :]
