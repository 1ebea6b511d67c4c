"""The look that all plots share."""

import io
import itertools
import math
import warnings
from collections.abc import Iterator

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from roofbeam_command.units import with_prefix

WIDTH = 9.6  # Inches.
GREY = "#6b7280"
# The first six are Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = [
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#7b3294",
    "#8c510a",
    "#999933",
    "#333333",
]

matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "roofbeam",
        "text.parse_math": False,  # A dollar sign in a file name is text.
        "font.size": 9.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#e5e7eb",
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "lines.markersize": 5,
        "lines.linewidth": 1.4,
    }
)


def colours() -> Iterator[str]:
    return itertools.cycle(COLOURS)


def new_figure(height: float = 4.2) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def label_log_axis(axis: Axis, label: str, unit: str | None) -> None:
    """After drawing. Without a unit, ticks are plain numbers."""
    low, high = axis.get_view_interval()
    decades = math.log10(high / low)
    steps = (1,) if decades > 2.5 else (1, 2, 5) if decades > 0.8 else (1, 1.5, 2, 3, 4, 5, 6, 8)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{value:g}" if unit is None else with_prefix(value, unit))
    )
    axis.set_minor_formatter(NullFormatter())
    axis.set_label_text(label)


def legend_beside(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), borderaxespad=0)


def as_svg(figure: Figure) -> str:
    """An element for the page. matplotlib escapes all text in it."""
    text = io.StringIO()
    with warnings.catch_warnings(action="ignore"):  # About glyphs that only the browser needs to have.
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg = text.getvalue()
    return svg[svg.index("<svg") :]
