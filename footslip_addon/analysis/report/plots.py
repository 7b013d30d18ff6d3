"""The report's figures, as SVG from matplotlib. Their text stays text, whatever it holds."""

import io
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from itertools import cycle
from typing import Any, ParamSpec

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...markup import Html
from ...study.spec.settings import Value
from ..effects import AnovaResult
from ..stats.intervals import Estimate
from ..stats.psychometric import Curve
from ..terms import graded
from ..thresholds.conditions import ConditionThreshold
from ..thresholds.curves import CurveFit, CurveSummary
from ..thresholds.limits import LimitsSummary

INK, OURS, PAPER, FAINT = "#1a1a1a", "#005a9c", "#c2570c", "#a9b4bf"
SERIES = (OURS, "#009e73", "#b2558f", "#b88a00", "#56b4e9", "#555555")
SHAPES = "os^vPX"
LONGEST = 44  # characters in a label
MOST_DOTS, MOST_CURVES = 60, 30  # participants who are drawn one by one
SMALL, LARGE = (3.75, 2.6), (5.6, 3.3)  # inches
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "footslip",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.titlesize": 9,
    "axes.axisbelow": True,
    "grid.color": "#e8ebee",
    "xtick.color": "#777777",
    "ytick.color": "#777777",
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.borderaxespad": 0.1,
    "legend.columnspacing": 1.1,
}

P = ParamSpec("P")
Size = tuple[float, float]  # width and height


def _as_svg(plot: Callable[P, Figure]) -> Callable[P, Html]:
    """Makes a plot return SVG, in our style whatever the user's matplotlibrc says."""

    @wraps(plot)
    def wrapper(*args: P.args, **named: P.kwargs) -> Html:
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the browser has them
            bare = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            plot(*args, **named).savefig(stream := io.StringIO(), format="svg", metadata=bare)
        svg = stream.getvalue()
        svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])  # they repeat in a page
        svg = re.sub(r' d="[^"<>]*"(?=[^<>]*/>)', lambda path: _shortened(path[0]), svg)
        return Html(re.sub(r">\s+<", "><", svg))

    return wrapper


def _shortened(path: str) -> str:
    return " " + " ".join(re.sub(r"(\.\d\d)\d+", r"\1", path).split())


def _label(words: str, longest: int = LONGEST) -> str:
    """XML has no control characters, and a legend hides what begins with an underscore."""
    words = "".join(c if c.isprintable() else "\ufffd" for c in words)
    words = words if len(words) <= longest else f"{words[: longest - 1]}…"
    return f" {words}" if words.startswith("_") else words


def _axis_name(name: str, unit: str) -> str:
    return f"{_label(name)} ({unit})" if unit else _label(name)


def _figure(
    size: Size, left: float = 0.62, top: float = 0.32, bottom: float = 0.5, columns: int = 1
) -> tuple[Figure, list[Axes]]:
    """Sizes are in inches. Fixed margins are several times quicker than a solved layout."""
    figure, (width, height) = Figure(size), size
    margins = {"left": left / width, "right": 1 - 0.15 / width, "wspace": 0.1}
    margins |= {"top": 1 - top / height, "bottom": bottom / height}
    grid = figure.subplots(1, columns, sharey=True, squeeze=False, gridspec_kw=margins)
    return figure, list(grid[0])


@dataclass(frozen=True)
class MeanRow:
    name: str
    mean: Estimate | None
    values: list[float]
    published: float | None = None
    why_no_mean: str = ""


def _error_bar(found: Estimate) -> list[list[float]]:
    low, high = (found.value if end is None else end for end in (found.low, found.high))
    return [[max(found.value - low, 0)], [max(high - found.value, 0)]]


@_as_svg
def means(
    rows: list[MeanRow],
    name: str,
    unit: str,
    chance: float | None = None,
    keys: tuple[str, str] = ("Mean", "Chance"),
) -> Figure:
    """`keys` are the legend's words for an estimate, and for the line at `chance`."""
    names = [_label(row.name, 2 * LONGEST) for row in rows]
    left = 0.3 + 0.071 * max(map(len, names))
    figure, (axes,) = _figure((9.5, 0.95 + 0.32 * max(len(rows), 2)), left, top=0.35)
    handles: dict[str, Any] = {}
    for place, row in enumerate(rows):
        if values := row.values[:MOST_DOTS]:
            heights = place + 0.2 + 0.16 * (np.arange(len(values)) * 0.618 % 1)
            (handles["Participants"],) = axes.plot(values, heights, "o", color=FAINT, ms=3.2, mew=0)
        if row.published is not None:
            (handles["Published"],) = axes.plot(row.published, place - 0.24, "v", color=PAPER, ms=6)
        if row.mean:
            handles[f"{keys[0]}, with its 95% interval"] = axes.errorbar(
                row.mean.value, place, xerr=_error_bar(row.mean), fmt="o", color=OURS, ms=6, lw=2
            )
        else:
            where = axes.get_yaxis_transform()
            axes.text(0.01, place, row.why_no_mean, va="center", color="#555555", transform=where)
    if chance is not None:
        handles[keys[1]] = axes.axvline(chance, color=INK, lw=0.8, ls=":")
    if 0 < axes.get_xlim()[0] < axes.get_xlim()[1] / 2 or axes.get_xlim()[0] < 0 < axes.dataLim.x0:
        axes.set_xlim(left=0)
    axes.set_yticks(range(len(rows)), names)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=_axis_name(name, unit))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    _legend(axes, dict(sorted(handles.items())))
    return figure


def _legend(axes: Axes, handles: dict[str, Any]) -> None:
    row = {"ncols": max(len(handles), 1), "handlelength": 1.4, "handletextpad": 0.5}
    axes.legend(handles.values(), list(handles), loc="lower left", bbox_to_anchor=(0, 1), **row)


def _level_axis(condition: ConditionThreshold) -> str:
    name, unit = graded(condition.factor, condition.direction)
    return _axis_name(name[:1].upper() + name[1:], unit)


def curve_through(curve: Curve, fit: CurveFit, levels: np.ndarray) -> np.ndarray:
    """A sharp fit has no JND of its own, so it is the penalised curve that gave its threshold."""
    jnd = fit.jnd.value if fit.jnd else fit.jnd_averaged
    assert fit.threshold and jnd
    return replace(curve, guess=fit.floor).probability((levels - fit.threshold.value) / jnd)


@_as_svg
def psychometric(
    condition: ConditionThreshold, found: CurveSummary, curve: Curve, counted: str, large: bool
) -> Figure:
    figure, (axes,) = _figure(LARGE if large else SMALL)
    levels, pooled, handles = np.array(condition.levels), found.pooled, {}
    assert pooled
    along, people = np.linspace(levels[0], levels[-1], 80), found.participants
    for own in [p for p in people if p.threshold][:MOST_CURVES] if len(people) > 1 else ():
        heights = 100 * curve_through(curve, own, along)
        (handles["Participants"],) = axes.plot(along, heights, color=FAINT, lw=0.6, alpha=0.8)
    if pooled.threshold:
        heights = 100 * curve_through(curve, pooled, along)
        (handles["Pooled"],) = axes.plot(along, heights, color=OURS, lw=2)
    trials, seen = np.array(pooled.shown), np.array(pooled.seen)
    used = trials > 0
    sizes = 6 + 34 * trials[used] / trials.max()
    axes.scatter(levels[used], 100 * seen[used] / trials[used], sizes, INK, lw=0, zorder=3)
    middle = 100 * float(replace(curve, guess=pooled.floor).probability(0.0))
    if paper := condition.published:
        if paper.jnd:
            heights = 100 * curve.probability((along - paper.value) / paper.jnd)
            axes.plot(along, heights, color=PAPER, lw=1.2, ls="--")
        height = 100 * float(curve.probability(0.0))
        (handles["Published"],) = axes.plot(paper.value, height, "v", color=PAPER, zorder=4)
    axes.axhline(middle, color=INK, lw=0.6, ls=":")
    axes.set(ylim=(-4, 104), yticks=range(0, 101, 25), xlabel=_level_axis(condition))
    axes.set_ylabel(f"{_label(counted, 26)} (%)")
    _legend(axes, handles)
    return figure


@_as_svg
def histogram(condition: ConditionThreshold, found: LimitsSummary) -> Figure:
    figure, (axes,) = _figure(LARGE)
    levels = np.array(condition.levels)
    width = 0.85 * np.diff(levels).min()
    rising, falling = found.histogram["rising"], found.histogram["falling"]
    handles: dict[str, Any] = {"Rising runs": axes.bar(levels, rising, width, color=OURS)}
    handles["Falling runs"] = axes.bar(levels, falling, width, bottom=rising, color="#8fc1e3")
    if found.threshold:
        handles["Mean"] = axes.axvline(found.threshold.value, color=INK, lw=1.5)
    if paper := condition.published:
        handles["Published"] = axes.axvline(paper.value, color=PAPER, lw=1.5, ls="--")
    axes.set(xlabel=_level_axis(condition), ylabel="Runs")
    axes.set_ylim(0, 1.08 * max(np.add(rising, falling).max(), 1))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    _legend(axes, handles)
    return figure


@_as_svg
def anova_cells(anova: AnovaResult, chance: float | None) -> Figure:
    """The factor with most levels runs along, the next has a line each, and a third has panels."""
    count, found = len(anova.factors), anova.cells
    levels = [list(dict.fromkeys(cell.levels[k] for cell in found)) for k in range(count)]
    order = sorted(range(count), key=lambda k: -len(levels[k]))
    along, lines, panels = [[(k, x) for x in levels[k]] for k in order] + [[None]] * (3 - count)
    width = min(max(len(panels) * max(0.6 * len(along), 2.6) + 0.8, 5), 11)
    terms, factor = anova.terms, anova.factors[order[0]]
    ticks = [_label(terms.level(factor, each[1]), 24) for each in along if each]
    slanted = max(map(len, ticks)) * 0.075 > (width - 0.8) / len(panels) / len(along)
    top, bottom = (
        0.32 + (0.22 if count > 2 else 0),
        0.5 + (max(0.45, 0.035 * max(map(len, ticks))) if slanted else 0),
    )
    size = width, 2.1 + top + bottom
    figure, plots = _figure(size, top=top, bottom=bottom, columns=len(panels))

    def named(pair: tuple[int, Value]) -> str:
        return _label(terms.cell({anova.factors[pair[0]]: pair[1]}))

    handles: dict[str, Any] = {}
    for axes, panel in zip(plots, panels, strict=True):
        for k, (line, colour, shape) in enumerate(zip(lines, cycle(SERIES), cycle(SHAPES))):
            fixed = [pair for pair in (line, panel) if pair]
            chosen = (cell for cell in found if all(cell.levels[n] == x for n, x in fixed))
            own = [(cell.levels, cell.mean) for cell in chosen if cell.mean]
            shift = (k - (len(lines) - 1) / 2) * 0.3 / len(lines)
            places = [levels[order[0]].index(at[order[0]]) + shift for at, _ in own]
            bars = np.hstack([_error_bar(mean) for _, mean in own]) if own else None
            heights = [mean.value for _, mean in own]
            key = axes.errorbar(places, heights, bars, fmt=f"{shape}-", color=colour, ms=5, lw=1.2)
            handles |= {named(line): key} if line else {}
        slant = {"rotation": 30, "ha": "right"} if slanted else {}
        axes.set_xticks(range(len(along)), ticks, **slant)  # type: ignore[arg-type]
        axes.set(xlim=(-0.5, len(along) - 0.5), xlabel=_label(terms.factor(factor)))
        axes.set_title(named(panel) if panel else "")
        axes.grid(axis="y")
        if chance is not None:
            axes.axhline(chance, color=INK, lw=0.8, ls=":")
    plots[0].set_ylabel(_axis_name(_label(anova.measure, 26), anova.unit))
    if handles:
        figure.legend(handles.values(), list(handles), loc="upper center", ncols=len(handles))
    return figure
