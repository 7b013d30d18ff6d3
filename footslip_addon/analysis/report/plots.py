"""The report's figures, from results.json's values."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...files import Json
from ...study.spec.design import shown
from ...study.spec.settings import Value
from ..stats.psychometric import Curve
from .canvas import FAINT, INK, OURS, PAPER, SERIES, SHAPES, axis_name, drawn, sheet, text

MOST_DOTS, MOST_CURVES = 60, 30  # participants who are drawn one by one
SMALL, LARGE = (3.75, 2.6), (5.6, 3.3)  # inches


@dataclass(frozen=True)
class Row:
    name: str
    mean: Json | None
    values: list[float]
    published: float | None = None
    lacking: str = ""  # said where there is no mean


def _reach(found: Json) -> list[list[float]]:
    ends = [found["value"] if found[end] is None else found[end] for end in ("low", "high")]
    return [[max(found["value"] - ends[0], 0)], [max(ends[1] - found["value"], 0)]]


@drawn
def means(rows: list[Row], name: str, unit: str, chance: float | None = None) -> Figure:
    names = [text(row.name) for row in rows]
    left = 0.3 + 0.071 * max(map(len, names))
    figure, (axes,) = sheet(9.5, 0.95 + 0.32 * max(len(rows), 2), left, top=0.35)
    keys: Json = {}
    for place, row in enumerate(rows):
        if values := row.values[:MOST_DOTS]:
            heights = place + 0.2 + 0.16 * (np.arange(len(values)) * 0.618 % 1)
            (keys["Participants"],) = axes.plot(values, heights, "o", color=FAINT, ms=3.2, mew=0)
        if row.published is not None:
            (keys["Published"],) = axes.plot(row.published, place - 0.24, "v", color=PAPER, ms=6)
        if row.mean:
            keys["Mean, with its 95% interval"] = axes.errorbar(
                row.mean["value"], place, xerr=_reach(row.mean), fmt="o", color=OURS, ms=6, lw=2
            )
        else:
            where = axes.get_yaxis_transform()
            axes.text(0.01, place, row.lacking, va="center", color="#555555", transform=where)
    if chance is not None:
        keys["Chance"] = axes.axvline(chance, color=INK, lw=0.8, ls=":")
    if 0 < axes.get_xlim()[0] < axes.get_xlim()[1] / 2 or axes.get_xlim()[0] < 0 < axes.dataLim.x0:
        axes.set_xlim(left=0)
    axes.set_yticks(range(len(rows)), names)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=axis_name(name, unit))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    _legend(axes, dict(sorted(keys.items())))
    return figure


def _legend(axes: Axes, keys: Json) -> None:
    axes.legend(
        list(keys.values()),
        list(keys),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=max(len(keys), 1),
        borderaxespad=0.1,
        handlelength=1.4,
        handletextpad=0.5,
        columnspacing=1.1,
        fontsize=8,
    )


def level_name(condition: Json) -> str:
    """Levels of slip are sizes, and a speed's is its error."""
    name = "Speed error" if condition["factor"].endswith("inject.speed") else condition["factor"]
    if condition["direction"] and condition["unit"] == "mm":
        return f"{condition['direction'].capitalize()} (mm a step)"
    return axis_name(name, condition["unit"])


def curve_through(curve: Curve, fit: Json, levels: np.ndarray) -> np.ndarray:
    """A sharp fit has no slope to draw, so it is a step."""
    jnd = fit["jnd"]["value"] if fit["jnd"] else np.ptp(levels) * 1e-4
    return curve.chance((levels - fit["threshold"]["value"]) / jnd)


@drawn
def psychometric(condition: Json, curve: Curve, counted: str, large: bool) -> Figure:
    figure, (axes,) = sheet(*(LARGE if large else SMALL), top=0.32)
    levels, pooled, keys = np.array(condition["levels"]), condition["pooled"], {}
    along, people = np.linspace(levels[0], levels[-1], 80), condition["participants"]
    for own in [each for each in people if each["threshold"]][: MOST_CURVES * (len(people) > 1)]:
        heights = 100 * curve_through(curve, own, along)
        (keys["Participants"],) = axes.plot(along, heights, color=FAINT, lw=0.6, alpha=0.8)
    if pooled["threshold"]:
        heights = 100 * curve_through(curve, pooled, along)
        (keys["Pooled"],) = axes.plot(along, heights, color=OURS, lw=2)
    trials, seen = np.array(pooled["shown"]), np.array(pooled["seen"])
    used = trials > 0
    sizes = 6 + 34 * trials[used] / trials.max()
    axes.scatter(levels[used], 100 * seen[used] / trials[used], sizes, INK, lw=0, zorder=3)
    middle = 100 * float(curve.chance(0.0))
    if paper := condition["published"]:
        if paper["jnd"]:
            heights = 100 * curve.chance((along - paper["value"]) / paper["jnd"])
            axes.plot(along, heights, color=PAPER, lw=1.2, ls="--")
        (keys["Published"],) = axes.plot(paper["value"], middle, "v", color=PAPER, zorder=4)
    axes.axhline(middle, color=INK, lw=0.6, ls=":")
    axes.set(ylim=(-4, 104), yticks=range(0, 101, 25), xlabel=level_name(condition))
    axes.set_ylabel(f"{text(counted, 26)} (%)")
    _legend(axes, keys)
    return figure


@drawn
def histogram(condition: Json) -> Figure:
    figure, (axes,) = sheet(*LARGE, top=0.32)
    levels, counts = np.array(condition["levels"]), condition["histogram"]
    width = 0.85 * np.diff(levels).min()
    keys = {
        "Rising runs": axes.bar(levels, counts["rising"], width, color=OURS),
        "Falling runs": axes.bar(
            levels, counts["falling"], width, bottom=counts["rising"], color="#8fc1e3"
        ),
    }
    lines = {}
    if condition["threshold"]:
        lines["Mean"] = axes.axvline(condition["threshold"]["value"], color=INK, lw=1.5)
    if paper := condition["published"]:
        lines["Published"] = axes.axvline(paper["value"], color=PAPER, lw=1.5, ls="--")
    axes.set(xlabel=level_name(condition), ylabel="Runs")
    axes.set_ylim(0, 1.08 * max(np.add(counts["rising"], counts["falling"]).max(), 1))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    _legend(axes, keys | lines)
    return figure


@drawn
def cells(effects: Json, chance: float | None) -> Figure:
    """The factor with most levels runs along, the next has a line each, and a third has panels."""
    count, found = len(effects["factors"]), effects["cells"]
    levels = [list(dict.fromkeys(cell["levels"][k] for cell in found)) for k in range(count)]
    order = sorted(range(count), key=lambda k: -len(levels[k]))
    along, lines, panels = [[(k, x) for x in levels[k]] for k in order] + [[None]] * (3 - count)
    width = min(max(len(panels) * max(0.6 * len(along), 2.6) + 0.8, 5), 11)
    ticks = [text(shown(each[1]), 18) for each in along if each]
    slanted = max(map(len, ticks)) * 0.075 > (width - 0.8) / len(panels) / len(along)
    top, bottom = 0.32 + 0.22 * (count > 2), 0.5 + 0.45 * slanted
    figure, plots = sheet(width, 2.1 + top + bottom, top=top, bottom=bottom, columns=len(panels))

    def named(pair: tuple[int, Value]) -> str:
        return text(f"{effects['factors'][pair[0]]}={shown(pair[1])}", 30)

    keys: Json = {}
    for axes, panel in zip(plots, panels, strict=True):
        for k, (line, colour, shape) in enumerate(zip(lines, cycle(SERIES), cycle(SHAPES))):
            fixed = [pair for pair in (line, panel) if pair]
            own = [c for c in found if c["mean"] and all(c["levels"][n] == x for n, x in fixed)]
            shift = (k - (len(lines) - 1) / 2) * 0.3 / len(lines)
            places = [levels[order[0]].index(c["levels"][order[0]]) + shift for c in own]
            reach = np.hstack([_reach(c["mean"]) for c in own]) if own else None
            heights = [c["mean"]["value"] for c in own]
            key = axes.errorbar(places, heights, reach, fmt=f"{shape}-", color=colour, ms=5, lw=1.2)
            keys |= {named(line): key} if line else {}
        slant = {"rotation": 30, "ha": "right"} if slanted else {}
        axes.set_xticks(range(len(along)), ticks, **slant)  # type: ignore[arg-type]
        axes.set(xlim=(-0.5, len(along) - 0.5), xlabel=text(effects["factors"][order[0]]))
        axes.set_title(named(panel) if panel else "")
        axes.grid(axis="y")
        if chance is not None:
            axes.axhline(chance, color=INK, lw=0.8, ls=":")
    plots[0].set_ylabel(axis_name(text(effects["measure"], 26), effects["unit"]))
    if keys:
        figure.legend(
            keys.values(),
            list(keys),
            loc="upper center",
            ncols=len(keys),
            fontsize=8,
            borderaxespad=0.1,
            columnspacing=1.1,
        )
    return figure
