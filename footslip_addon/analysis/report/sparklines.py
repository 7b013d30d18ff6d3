"""Small pictures of one participant's answers. There are hundreds, so they are plain SVG."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ...files import Json
from ...markup import Content, Html, tag
from ...motion.rotations import Array
from ..limits import runs_of
from ..stats.psychometric import Curve
from .plots import curve_through

HEIGHT, MARGIN = 44, 4


def _points(across: Array, up: Array, width: int) -> list[str]:
    """Both run from 0 to 1."""
    xs, ys = MARGIN + across * (width - 2 * MARGIN), HEIGHT - MARGIN - up * (HEIGHT - 2 * MARGIN)
    return [f"{x:.1f} {y:.1f}" for x, y in zip(xs, ys, strict=True)]


def _line(points: list[str], kind: str) -> Html:
    return tag("path", d=f"M{' '.join(points)}", class_=kind)


def _dots(points: Iterable[str], kind: str = "dots") -> Html:
    return tag("path", d="".join(f"M{point}h.1" for point in points), class_=kind)


def _sketch(width: int, about: str, *parts: Content) -> Html:
    box = f"0 0 {width} {HEIGHT}"
    return tag(
        "svg", parts, class_="sketch", viewBox=box, width=width, role="img", aria_label=about
    )


def _share(levels: list[float], values: object) -> Array:
    return (np.array(values, float) - levels[0]) / (levels[-1] - levels[0])


def fitted(condition: Json, own: Json, curve: Curve) -> Html:
    levels, width, line = condition["levels"], 130, Html()
    if own["threshold"]:
        along = np.linspace(levels[0], levels[-1], 40)
        line = _line(_points(_share(levels, along), curve_through(curve, own, along), width), "fit")
    shown, seen = np.array(own["shown"]), np.array(own["seen"])
    used = shown > 0
    dots = _dots(_points(_share(levels, levels)[used], seen[used] / shown[used], width))
    return _sketch(width, "The share of answers at each level", line, dots)


def staircases(condition: Json, own: Json, trials: list[Json]) -> Html:
    levels, width, tracks = condition["levels"], 190, defaultdict(list)
    for trial in trials:
        tracks[trial["rising"]].append(trial["level"])
    longest = max(max(map(len, tracks.values())) - 1, 1)
    lines = [
        _line(
            _points(np.arange(len(x)) / longest, _share(levels, x), width), "fit" if up else "down"
        )
        for up, x in tracks.items()
    ]
    return _sketch(width, "The level on each trial", _threshold(levels, own, width), lines)


def runs(condition: Json, own: Json, trials: list[Json]) -> Html:
    levels, width, parts, done = condition["levels"], 330, [], 0
    for run in runs_of(trials):
        across = (done + np.arange(len(run.trials))) / max(len(trials) - 1, 1)
        points = _points(across, _share(levels, [trial["level"] for trial in run.trials]), width)
        parts += [_line(points, "fit" if run.rising else "down")]
        parts += [_dots(points[-1:], "dots" if run.changed else "dots failed")]
        done += len(run.trials)
    return _sketch(width, "The level on each trial", _threshold(levels, own, width), parts)


def _threshold(levels: list[float], own: Json, width: int) -> Html:
    if not own["threshold"]:
        return Html()
    height = _share(levels, [own["threshold"]["value"]] * 2)
    return _line(_points(np.arange(2), height, width), "mark")
