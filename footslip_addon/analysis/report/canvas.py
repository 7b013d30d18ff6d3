"""Matplotlib figures as SVG for the page. Their text stays text, whatever it holds."""

import io
import re
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...markup import Html

INK, OURS, PAPER, FAINT = "#1a1a1a", "#005a9c", "#c2570c", "#a9b4bf"
SERIES = (OURS, "#009e73", "#b2558f", "#b88a00", "#56b4e9", "#555555")
SHAPES = "os^vPX"
LONGEST = 44  # characters in a label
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
}

P = ParamSpec("P")


def drawn(plot: Callable[P, Figure]) -> Callable[P, Html]:
    """Draws in our style, whatever the user's matplotlibrc says."""

    @wraps(plot)
    def as_svg(*args: P.args, **named: P.kwargs) -> Html:
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the browser has them
            bare = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            plot(*args, **named).savefig(text := io.StringIO(), format="svg", metadata=bare)
        svg = text.getvalue()
        svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])  # they repeat in a page
        svg = re.sub(r' d="[^"<>]*"(?=[^<>]*/>)', lambda path: _shortened(path[0]), svg)
        return Html(re.sub(r">\s+<", "><", svg))

    return as_svg


def _shortened(path: str) -> str:
    return " " + " ".join(re.sub(r"(\.\d\d)\d+", r"\1", path).split())


def text(words: str, longest: int = LONGEST) -> str:
    """XML has no control characters, and a legend hides what begins with an underscore."""
    words = "".join(c if c.isprintable() else "\ufffd" for c in words)
    words = words if len(words) <= longest else f"{words[: longest - 1]}…"
    return " " * words.startswith("_") + words


def axis_name(name: str, unit: str) -> str:
    return text(name) + f" ({unit})" * bool(unit)


def sheet(
    width: float,
    height: float,
    left: float = 0.62,
    top: float = 0.12,
    bottom: float = 0.5,
    columns: int = 1,
) -> tuple[Figure, list[Axes]]:
    """In inches. Fixed margins are several times quicker than a solved layout."""
    figure = Figure((width, height))
    margins = {"left": left / width, "right": 1 - 0.15 / width, "wspace": 0.1}
    margins |= {"top": 1 - top / height, "bottom": bottom / height}
    return figure, list(
        figure.subplots(1, columns, sharey=True, squeeze=False, gridspec_kw=margins)[0]
    )
