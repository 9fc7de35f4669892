"""Draws curves with matplotlib, without touching its backend or its settings."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator, EngFormatter, NullLocator, SymmetricalLogLocator

from pearl_zoo.errors import UsageError, suggest
from pearl_zoo.experiments.plots.curves import Curve
from pearl_zoo.utils.files import atomic_write

# Okabe and Ito's palette, less its yellow, which is faint on white. Line styles take over when it runs out.
COLORS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
_STYLES = ("-", "--", "-.", ":")
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
_FILE_TYPES = sorted(FigureCanvasBase.get_supported_filetypes().keys() - {"pgf", "raw", "rgba"})  # pgf needs LaTeX
_MAX_DECADES = 12
_CAPTION_WIDTH = 100  # characters below each column of panels
_BANDS = {
    "bounds": "from the lowest seed to the highest",
    "std": "one standard deviation of the seeds each way",
    "ci": "the 95% bootstrap interval of the mean",
}


@dataclass(frozen=True)
class Panel:
    title: str
    xlabel: str
    ylabel: str
    curves: dict[str, Curve]
    log_x: bool = False
    log_y: bool = False
    notes: Sequence[str] = ()  # for the caption


def draw(panels: Sequence[Panel], num_cols: int) -> Figure:
    """Return a figure of the panels. While the colours last, a name has the same one in all."""
    columns = min(num_cols, len(panels))
    rows = math.ceil(len(panels) / columns)
    sentences = [_caption(panels), *dict.fromkeys(note for panel in panels for note in panel.notes)]
    # Matplotlib's own wrapping parses the text between two dollar signs as a formula, even with parse_math off.
    caption = [line for text in sentences for line in textwrap.wrap(text, _CAPTION_WIDTH * columns, max_lines=8)]
    figure = Figure((5.6 * columns, 3.8 * rows + 0.12 * (len(caption) - 1)), layout="constrained")
    names = list(dict.fromkeys(name for panel in panels for name in panel.curves))
    for position, panel in enumerate(panels):
        order = names if len(names) <= len(COLORS) else list(panel.curves)
        _draw_panel(figure.add_subplot(rows, columns, position + 1), panel, order)
    figure.supxlabel("\n".join(caption), fontsize="x-small", color="0.3", **AS_TYPED)
    return figure


def _caption(panels: Sequence[Panel]) -> str:
    """Say how many seeds there are, and what the lines and the bands mean."""
    curves = [(name, curve) for panel in panels for name, curve in panel.curves.items()]
    counts = {curve.runs for _, curve in curves}
    if counts == {1}:
        return "Each line is 1 seed, so there is no band."
    each = "; ".join(dict.fromkeys(f"{name}: {curve.runs}" for name, curve in curves))
    seeds = f"{max(counts)} seeds" if len(counts) == 1 else f"its seeds ({each})"
    text = f"Each line is the mean of {seeds}. Its band is {_BANDS[curves[0][1].interval]}."
    is_ragged = any(curve.counts.min() < curve.runs for _, curve in curves)
    return text + " Thin line: at least one seed has no values there, and its nearest value is used." * is_ragged


def target_files(path: Path, types: Sequence[str] | None) -> list[Path]:
    """Return a file for each type. Without types, the path's own suffix decides, or else it is a PDF."""
    if path.is_dir():
        path = path / "plot"
    suffix = path.suffix[1:].lower()
    stem = path.with_suffix("") if suffix in _FILE_TYPES else path
    kinds = [kind.lstrip(".").lower() for kind in types or [suffix if suffix in _FILE_TYPES else "pdf"]]
    for kind in kinds:
        if kind not in _FILE_TYPES:
            raise UsageError(f"A figure cannot be saved as {kind!r}. {suggest(kind, _FILE_TYPES)}")
    return [stem.with_name(f"{stem.name}.{kind}") for kind in dict.fromkeys(kinds)]


def save(figure: Figure, path: Path, dpi: int = 130) -> None:
    with atomic_write(path) as file:
        figure.savefig(file, format=path.suffix[1:], dpi=dpi)


def _draw_panel(axes: Axes, panel: Panel, names: list[str]) -> None:
    handles = [_draw_curve(axes, curve, names.index(name)) for name, curve in panel.curves.items()]
    axes.set_title(panel.title, **AS_TYPED)
    axes.set_xlabel(panel.xlabel, **AS_TYPED)
    axes.set_ylabel(panel.ylabel, **AS_TYPED)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    if panel.log_x:
        axes.set_xscale("log")
    if max(curve.x[-1] for curve in panel.curves.values()) >= 10_000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if panel.log_y:
        _use_log_scale(axes, np.concatenate([curve.mean for curve in panel.curves.values()]))
    # The names go in afterwards, as matplotlib would drop one that starts with "_".
    is_long = len(handles) > len(COLORS) or max(map(len, panel.curves)) > 40
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.18)} if is_long else {"loc": "best"}
    legend = axes.legend(handles, ["name"] * len(handles), fontsize="small", **place)
    for text, name in zip(legend.get_texts(), panel.curves, strict=True):
        text.set(text=name, **AS_TYPED)


def _draw_curve(axes: Axes, curve: Curve, number: int) -> Line2D:
    look: dict[str, Any] = {
        "color": COLORS[number % len(COLORS)],
        "linestyle": _STYLES[number // len(COLORS) % len(_STYLES)],
        "marker": "o" if len(curve.x) < 10 else None,
        "markersize": 4,
    }
    is_whole = curve.counts == curve.runs
    if curve.runs > 1:
        axes.fill_between(curve.x, curve.low, curve.high, color=look["color"], alpha=0.18, linewidth=0)
    if not is_whole.all():  # thin where some of the runs only keep their last value
        axes.plot(curve.x, curve.mean, linewidth=0.7, **look)
    return axes.plot(curve.x, np.where(is_whole, curve.mean, np.nan), linewidth=1.8, **look)[0]


def _use_log_scale(axes: Axes, values: np.ndarray) -> None:
    """Zero and negative values, such as the rewards of a minimised function, get a symmetric log scale."""
    sizes = np.abs(values[values != 0])
    if not len(sizes):
        return
    decades = math.log10(sizes.max()) - math.log10(sizes.min())
    linear_below = 10.0 ** math.floor(math.log10(sizes.max()) - min(decades, _MAX_DECADES))
    if (values > 0).all():
        axes.set_yscale("log")
    else:
        axes.set_yscale("symlog", linthresh=linear_below)
        axes.autoscale_view()
    if decades < 2:  # powers of ten alone would leave the axis almost bare
        one_two_five = SymmetricalLogLocator(base=10, linthresh=linear_below, subs=(1, 2, 5))
        axes.yaxis.set_major_locator(AutoLocator() if decades < 1 else one_two_five)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_locator(NullLocator())
