"""The report's sections on thresholds."""

from collections.abc import Iterable

import numpy as np

from ...experiment.schema import Trial
from ...markup import Content, Html, tag
from ...motion.rotations import Array
from ...words import counted
from ..sample import Sample
from ..stats.psychometric import Curve
from ..thresholds.conditions import ConditionThreshold
from ..thresholds.curves import CurveFit, CurveSummary, curve_of
from ..thresholds.limits import LimitsSummary, ParticipantRuns, runs_of
from ..wording import NOTHING, amount, estimate_text, fixed, p_text, t_text, with_unit
from . import html, plots
from .html import Row, collapsible, cut_note, estimate_cell, picture, remark, table
from .summary import jnd_text

MOST_PICTURED = 48  # conditions
MOST_LEVELS = 8  # at which a sensitivity is listed
MOST_ROWS = 480  # of participants, over all the conditions
HEIGHT, MARGIN = 44, 4  # of a sparkline, in pixels

Found = CurveSummary | CurveFit | LimitsSummary | ParticipantRuns


class ThresholdSections:
    def __init__(self, conditions: list[ConditionThreshold], sample: Sample) -> None:
        self._conditions, self._sample, rules = conditions, sample, sample.rules
        self._limits, self._curve = rules["procedure"] == "limits", curve_of(rules, sample.analysis)
        self._answer = f"“{rules['answers'][rules['seen'] or 0]}”"

    def _cells(self, found: Found, unit: str, strong: bool = False) -> Row:
        """The columns that a condition, a participant and a pooled fit all have."""
        jnd: Content = ""
        accept: Content = ""
        asked, mean = self._sample.analysis.accept, found.threshold
        if isinstance(found, CurveSummary | CurveFit):
            bound = tag("em", jnd_text(found, unit))
            jnd = bound if found.jnd_below else estimate_cell(found.jnd, unit)
            accept = estimate_cell(found.accept, unit)
            if asked and mean and not found.accept:
                accept = tag("em", "outside the levels")
        threshold = estimate_cell(mean, unit, strong) if mean else tag("em", found.status)
        return {"Threshold": threshold, "JND": jnd, f"Unseen {asked:g}%": accept}

    def headline(self) -> Content:
        rows, cautions = [], []
        for each in self._conditions:
            found, paper, unit = each.summary, each.published, each.unit
            total = len(found.participants)
            used = found.threshold.n if found.threshold else total
            row = {"Condition": each.name, **self._cells(found, unit, strong=True)}
            row["Participants"] = str(total) if used == total else f"{used} of {total}"
            row["Runs"] = str(found.runs) if isinstance(found, LimitsSummary) else ""
            row["Published"] = html.published(paper.value, unit, paper.jnd) if paper else NOTHING
            rows.append(row)
            prefix = f"{each.name}: " if len(self._conditions) > 1 else ""
            cautions += [prefix + caution for caution in found.cautions]
        intervals = html.interval_note(each.summary.threshold for each in self._conditions)
        curves = (x.summary for x in self._conditions if isinstance(x.summary, CurveSummary))
        if any(each.jnd and each.jnd.basis == "participants" for each in curves):
            intervals += " Those of JNDs are instead by Cox's method for log-normal values."
        return (
            tag("div", table(rows), class_="headline"),
            remark(self._meaning(), " ", intervals),
            self._false_alarms(),
            html.notes(cautions),
            map(self._means, dict.fromkeys(each.unit for each in self._conditions)),
        )

    def _meaning(self) -> str:
        if self._limits:
            return "A threshold is the mean level at which the answer changed, over valid runs."
        seen = "picked rightly 75%" if self._curve.guess else f"answered {self._answer} 50%"
        if self._sample.fits.false_alarms.own:
            seen = "seen 50%"
        return (
            f"A threshold (PSE) is the level that is {seen} of the time, and the JND is from there "
            "to the underlying curve's 75% point. Each is the mean of participants' own."
        )

    def _false_alarms(self) -> Content:
        if not (rate := self._sample.fits.false_alarms.percent()):
            return ""
        return remark(
            f"False alarms, or answers of {self._answer} with nothing seen, are estimated at "
            f"{estimate_text(rate, '%')}. The figures allow for them."
        )

    def _checks(self) -> Content:
        rows = []
        for each in self._conditions:
            fit = each.summary.goodness_of_fit if isinstance(each.summary, CurveSummary) else None
            pairs = zip(each.levels, each.d_prime, strict=True) if each.d_prime else ()
            known = [(level, value) for level, value in pairs if level and value is not None]
            some = known[::-1][:: 1 + (len(known) - 1) // MOST_LEVELS][::-1] if known else []
            sensitivity = (f"{fixed(d, 1)} at {with_unit(amount(x), each.unit)}" for x, d in some)
            rows.append(
                {
                    "Condition": each.name,
                    "Against guessing, p": p_text(each.chance_p),
                    "Deviance": f"{fit.deviance:.0f} ({fit.expected:.0f} expected)" if fit else "",
                    "Goodness of fit, p": p_text(fit.p) if fit else "",
                    "Sensitivity": ", ".join(sensitivity),
                }
            )
        return table(rows, ("Sensitivity",), {"Sensitivity": "Sensitivity, d\N{PRIME}"}), remark(
            "A small p against guessing means that the answers rise with the level more than "
            "guesses would. A small p for a fit means that the curves suit the "
            "answers badly. Sensitivity is of everyone's answers together."
        )

    def _means(self, unit: str) -> Content:
        rows = []
        for each in (c for c in self._conditions[:MOST_PICTURED] if c.unit == unit):
            found, paper = each.summary, each.published.value if each.published else None
            people = found.participants if found.threshold else []
            dots = [own.threshold.value for own in people if own.threshold]
            rows.append(plots.MeanRow(each.name, found.threshold, dots, paper, found.status))
        if not any(row.mean for row in rows):
            return ""
        return picture(plots.means(rows, "Threshold", unit), "Thresholds")

    def details(self) -> Content:
        shown = [each for each in self._conditions if each.summary.participants][:MOST_PICTURED]
        what, large, pictures = "Right" if self._curve.guess else self._answer, len(shown) < 3, []
        for each in shown:
            if isinstance(each.summary, LimitsSummary):
                svg = plots.histogram(each, each.summary)
            else:
                svg = plots.psychometric(each, each.summary, self._curve, what, large)
            pictures.append(picture(svg, each.name, each.name if len(self._conditions) > 1 else ""))
        most = min(max(MOST_ROWS // max(len(shown), 1), 5), 60)
        return (
            tag("div", pictures, class_="grid wide" if self._limits or large else "grid"),
            cut_note(MOST_PICTURED, len(self._conditions), "conditions"),
            self._directions() if self._limits else self._pooled(),
            tag("h3", "Checks"),
            self._checks(),
            tag("h3", "Each participant"),
            remark(self._key()),
            [self._participants(each, most, len(shown) == 1) for each in shown],
        )

    def _directions(self) -> Content:
        rows = [
            {
                "Condition": each.name,
                "Rising": estimate_cell(found.rising, each.unit),
                "Falling": estimate_cell(found.falling, each.unit),
                "Paired t-test": t_text(found.rising_less_falling),
                "Valid runs": str(found.runs),
                "Failed runs": str(found.failed_runs),
            }
            for each in self._conditions
            if isinstance(found := each.summary, LimitsSummary)
        ]
        return table(rows), remark(
            "Each run ends at the first level past the change, so rising runs end about one step "
            "above falling ones, or below them for an observer who is unsure over several levels."
        )

    def _pooled(self) -> Content:
        rows = [
            {"Condition": each.name, **self._cells(fit, each.unit), "Trials": f"{sum(fit.shown):,}"}
            for each in self._conditions
            if isinstance(each.summary, CurveSummary) and (fit := each.summary.pooled)
        ]
        return table(rows, titles={"Threshold": "Pooled threshold", "JND": "Pooled JND"}), remark(
            "A pooled curve is fitted to everyone's trials at once, so its JND also holds how "
            "participants differ. Dots are the pooled answers, larger where there are more."
        )

    def _key(self) -> str:
        traces = (
            "A trace shows the level on each trial. Dark ones began from below, light ones from "
            "above, and the dotted line is the threshold."
        )
        if self._limits:
            failed = "A failed run ends in orange."
            return f"Intervals are Student's t over a participant's own runs. {traces} {failed}"
        key = "Intervals are from a parametric bootstrap of a participant's own trials."
        steep = "Staircases make these JNDs a little small, and the mean is corrected."
        return key if self._sample.rules["procedure"] == "constant" else f"{key} {steep} {traces}"

    def _participants(self, condition: ConditionThreshold, most: int, alone: bool) -> Content:
        rows, people, levels = [], condition.summary.participants, condition.levels
        for own in people[:most]:
            name = own.participant
            trials = self._sample.fits.trials[condition.condition][name]
            runs = str(own.runs) if isinstance(own, ParticipantRuns) else ""
            curve = _curve_sparkline(levels, own, self._curve) if isinstance(own, CurveFit) else ""
            trace = "" if trials[0]["track"] is None else _trace_sparkline(levels, own, trials)
            fit = own.goodness_of_fit if isinstance(own, CurveFit) else None
            rest = {"Valid runs": runs, "Fit, p": p_text(fit.p) if fit else ""}
            rest |= {"Trials": str(len(trials)), "Curve": curve, "Trace": trace}
            rows.append({"Participant": name, **self._cells(own, condition.unit), **rest})
        title = ("" if alone else f"{condition.name}: ") + counted(len(people), "participant")
        more = cut_note(most, len(people), "participants")
        return collapsible(title, table(rows), more, shown=alone)


def _points(across: Array, up: Array, width: int) -> list[str]:
    """SVG coordinates of points whose `across` and `up` run from 0 to 1."""
    xs, ys = MARGIN + across * (width - 2 * MARGIN), HEIGHT - MARGIN - up * (HEIGHT - 2 * MARGIN)
    return [f"{x:.1f} {y:.1f}" for x, y in zip(xs, ys, strict=True)]


def _line(points: list[str], kind: str) -> Html:
    return tag("path", d=f"M{' '.join(points)}", class_=kind)


def _dots(points: Iterable[str], kind: str = "dots") -> Html:
    return tag("path", d="".join(f"M{point}h.1" for point in points), class_=kind)


def _svg(width: int, about: str, *parts: Content) -> Html:
    """A sparkline of one participant's answers. There are hundreds, so matplotlib is too slow."""
    box = f"0 0 {width} {HEIGHT}"
    return tag(
        "svg", parts, class_="sketch", viewBox=box, width=width, role="img", aria_label=about
    )


def _scaled(levels: list[float], values: object) -> Array:
    return (np.array(values, float) - levels[0]) / (levels[-1] - levels[0])


def _curve_sparkline(levels: list[float], own: CurveFit, curve: Curve) -> Html:
    width, line = 130, Html()
    if own.threshold:
        along = np.linspace(levels[0], levels[-1], 40)
        heights = plots.curve_through(curve, own, along)
        line = _line(_points(_scaled(levels, along), heights, width), "fit")
    shown, seen = np.array(own.shown), np.array(own.seen)
    used = shown > 0
    dots = _dots(_points(_scaled(levels, levels)[used], seen[used] / shown[used], width))
    return _svg(width, "The share of answers at each level", line, dots)


def _trace_sparkline(levels: list[float], own: Found, trials: list[Trial]) -> Html:
    """Runs of limits are drawn one after another, and staircases over each other."""
    in_turn, tracks, parts, done = isinstance(own, ParticipantRuns), runs_of(trials), [], 0
    width, count = (330, len(trials)) if in_turn else (190, max(len(t.trials) for t in tracks))
    if own.threshold:
        height = _scaled(levels, [own.threshold.value] * 2)
        parts.append(_line(_points(np.arange(2), height, width), "mark"))
    for track in tracks:
        across = (done + np.arange(len(track.trials))) / max(count - 1, 1)
        points = _points(across, _scaled(levels, [trial["level"] for trial in track.trials]), width)
        parts.append(_line(points, "fit" if track.rising else "down"))
        if in_turn:
            parts.append(_dots(points[-1:], "dots" if track.changed else "dots failed"))
            done += len(track.trials)
    return _svg(width, "The level on each trial", parts)
