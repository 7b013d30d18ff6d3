"""Numbers and names as the report and the commands write them."""

import math

from ..experiment.conditions import described
from ..files import Json
from ..words import counted
from .factors import labels

FEW = 12  # conditions that are listed one by one, before means by factor take their place
NOTHING = "–"


def amount(value: float | None, digits: int = 3) -> str:
    """To so many significant digits, or whole."""
    if value is None:
        return NOTHING
    return _fixed(value, _decimals(value, digits), trimmed=True)


def _decimals(value: float, digits: int) -> int:
    return min(max(digits - 1 - math.floor(math.log10(abs(value) or 1)), 0), 6)


def _fixed(value: float, decimals: int, trimmed: bool = False) -> str:
    text = f"{value:z.{decimals}f}" if abs(value) < 1e15 else f"{value:.3g}"
    return text.rstrip("0").rstrip(".") if trimmed and decimals else text


def with_unit(text: str, unit: str) -> str:
    return text + {"": "", "%": "%", "deg": "°"}.get(unit, f" {unit}")


def figures(found: Json) -> tuple[str, str]:
    """An estimate and its interval, with the same decimals."""
    decimals = min(_decimals(found["value"], 3), 2 if (found["high"] or 0) >= 0.1 else 6)
    if found["low"] is None:
        return _fixed(found["value"], decimals), ""
    value, low, high = (_fixed(found[key], decimals) for key in ("value", "low", "high"))
    return value, f"{low} to {high}"


def stated(found: Json | None, unit: str = "") -> str:
    if not found:
        return NOTHING
    value, interval = figures(found)
    return with_unit(value, unit) + f" ({interval})" * bool(interval)


def chance(p: float | None) -> str:
    return NOTHING if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def t_stated(test: Json | None) -> str:
    if not test:
        return NOTHING
    p = "< 0.001" if test["p"] < 0.001 else f"= {chance(test['p'])}"
    return f"t({amount(test['df'])}) = {test['t']:z.2f}, p {p}"


def condition_names(conditions: list[Json]) -> list[str]:
    """Of those with thresholds. A lone one is named for what its levels are of."""
    if len(conditions) == 1:
        return [conditions[0]["direction"] or conditions[0]["factor"]]
    return labels([each["factors"] for each in conditions])


def listed(items: list[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def attendance(results: Json) -> str:
    who = counted(results["n"], "simulated " * results["simulated"] + "participant")
    absent = len(results["participants"]) - results["n"]
    return who + f", and {absent} left out" * bool(absent)


def jnd_stated(found: Json, unit: str) -> str:
    if found.get("jnd_below"):
        return f"under {with_unit(amount(found['jnd_below'], 2), unit)}"
    return stated(found.get("jnd"), unit)


def headline_rows(measure: Json) -> list[tuple[str, Json]]:
    """Each condition if they are few, and else each level of each factor."""
    cells = measure["cells"]
    if len(cells) <= FEW:
        return list(zip(labels([cell["factors"] for cell in cells]), cells, strict=True))
    margins = measure["by_factor"].items()
    return [(described({name: row["level"]}), row) for name, rows in margins for row in rows]


def summary_lines(results: Json) -> list[str]:
    title = "Simulated: " * results["simulated"] + results["title"]
    lines = [f"{title}: {attendance(results)}. In brackets are 95% intervals."]
    thresholds = results["thresholds"]
    for name, each in zip(condition_names(thresholds), thresholds, strict=True):
        unit, parts = each["unit"], [each["status"]]
        if each["threshold"]:
            parts = [stated(each["threshold"], unit)]
            parts += [f"n = {each['runs']} runs"] if "runs" in each else []
            parts += [f"JND {jnd_stated(each, unit)}"] * ("jnd" in each)
        if each["published"]:
            parts.append(f"published {with_unit(amount(each['published']['value']), unit)}")
        lines.append(f"  {name}: {', '.join(parts)}")
        lines += [f"    {caution}" for caution in each["cautions"]]
    for measure in results["measures"][:1]:
        rows = [
            [name, stated(row["mean"], measure["unit"])] for name, row in headline_rows(measure)
        ]
        lines += aligned([["Condition", measure["name"]], *rows])
    if results["agreement"]:
        lines.append(f"  Spearman's r with the truth: {stated(results['agreement']['spearman'])}")
    return lines
