"""The report's sections on thresholds."""

from ...files import Json
from ...markup import Content, tag
from ...words import counted
from ..sample import Sample
from ..thresholds import curve_of
from ..wording import NOTHING, amount, condition_names, jnd_stated, t_stated, with_unit
from . import plots, sparklines
from .html import bases, first, folded, lacking, notes, number, picture, quiet, table

MOST_PICTURED = 48  # conditions
MOST_ROWS = 480  # of participants, over all the conditions


def _threshold(found: Json, unit: str, strong: bool = False) -> Content:
    return (
        number(found["threshold"], unit, strong) if found["threshold"] else lacking(found["status"])
    )


def _jnd(found: Json, unit: str) -> Content:
    return (
        lacking(jnd_stated(found, unit))
        if found.get("jnd_below")
        else number(found.get("jnd"), unit)
    )


def _accept(found: Json, unit: str, asked: float) -> Content:
    if not asked or not found["threshold"] or "accept" not in found:
        return NOTHING
    return number(found["accept"], unit) if found["accept"] else lacking("outside the levels")


def _published(condition: Json) -> str:
    if not (paper := condition["published"]):
        return NOTHING
    jnd = f", JND {amount(paper['jnd'])}" * bool(paper["jnd"])
    return tag("span", with_unit(amount(paper["value"]), condition["unit"]), jnd, class_="paper")


class ThresholdSections:
    def __init__(self, results: Json, sample: Sample) -> None:
        self._sample, self._limits = sample, results["procedure"] == "limits"
        self._conditions, self._accept = results["thresholds"], results["settings"]["accept"]
        names = condition_names(self._conditions)
        self._answer = f"“{sample.rules['answers'][sample.rules['seen']]}”"
        self._named = list(zip(names, self._conditions, strict=True))
        self._curve, self._unseen = (
            curve_of(sample.rules, sample.analysis),
            f"Unseen {self._accept:g}%",
        )

    def headline(self) -> Content:
        rows = [
            [
                name,
                _threshold(each, each["unit"], strong=True),
                _jnd(each, each["unit"]),
                _accept(each, each["unit"], self._accept),
                self._people(each),
                str(each.get("runs", "")),
                _published(each),
            ]
            for name, each in self._named
        ]
        header = [
            "Condition",
            "Threshold",
            "JND",
            self._unseen,
            "Participants",
            "Runs",
            "Published",
        ]
        lone = len(rows) == 1
        cautions = [f"{n}: " * (not lone) + c for n, each in self._named for c in each["cautions"]]
        units = dict.fromkeys(each["unit"] for each in self._conditions)
        return (
            tag("div", table(header, rows), class_="headline"),
            quiet(self._meaning(), " ", bases(each["threshold"] for each in self._conditions)),
            notes(cautions),
            map(self._means, units),
        )

    @staticmethod
    def _people(condition: Json) -> str:
        used, total = (condition["threshold"] or {}).get("n"), len(condition["participants"])
        return str(total) if used in (None, total) else f"{used} of {total}"

    def _meaning(self) -> str:
        if self._limits:
            return "A threshold is the mean level at which the answer changed, over valid runs."
        seen = "picked rightly 75%" if self._curve.guess else f"answered {self._answer} 50%"
        return (
            f"A threshold (PSE) is the level that is {seen} of the time, and the JND is from there "
            "to the underlying curve's 75% point. Each is the mean of participants' own."
        )

    def _means(self, unit: str) -> Content:
        rows = [
            plots.Row(
                name,
                each["threshold"],
                [p["threshold"]["value"] for p in each["participants"] if p["threshold"]]
                * bool(each["threshold"]),
                each["published"] and each["published"]["value"],
                each["status"],
            )
            for name, each in self._named[:MOST_PICTURED]
            if each["unit"] == unit
        ]
        if not any(row.mean for row in rows):
            return ""
        return picture(plots.means(rows, "Threshold", unit), "Thresholds")

    def details(self) -> Content:
        shown = [(n, each) for n, each in self._named if each["participants"]][:MOST_PICTURED]
        what = "Right" if self._curve.guess else self._answer
        pictures = [
            picture(
                plots.histogram(each)
                if self._limits
                else plots.psychometric(each, self._curve, what, len(shown) < 3),
                name,
                name * (len(self._named) > 1),
            )
            for name, each in shown
        ]
        most = min(max(MOST_ROWS // max(len(shown), 1), 5), 60)
        return (
            tag("div", pictures, class_="grid" + " wide" * (self._limits or len(shown) < 3)),
            first(MOST_PICTURED, len(self._named), "conditions"),
            self._directions() if self._limits else self._pooled(),
            tag("h3", "Each participant"),
            quiet(self._key()),
            [self._participants(name, each, most, len(shown) == 1) for name, each in shown],
        )

    def _directions(self) -> Content:
        rows = [
            [
                name,
                *(number(each[way], each["unit"]) for way in ("rising", "falling")),
                t_stated(each["rising_less_falling"]),
                str(each["runs"]),
                str(each["failed_runs"]),
            ]
            for name, each in self._named
        ]
        header = ["Condition", "Rising", "Falling", "Paired t-test", "Valid runs", "Failed runs"]
        why = (
            "Each run ends at the first level past the change, so rising runs end about one step "
            "above falling ones, or below them for an observer who is unsure over several levels."
        )
        return table(header, rows), quiet(why)

    def _pooled(self) -> Content:
        rows = [
            [
                name,
                _threshold(fit, each["unit"]),
                _jnd(fit, each["unit"]),
                _accept(fit, each["unit"], self._accept),
                f"{sum(fit['shown']):,}",
            ]
            for name, each in self._named
            if (fit := each["pooled"])
        ]
        why = (
            "A pooled curve is fitted to everyone's trials at once, so its JND also holds how "
            "participants differ. Dots are the pooled answers, larger where there are more."
        )
        return table(
            ["Condition", "Pooled threshold", "Pooled JND", self._unseen, "Trials"], rows
        ), quiet(why)

    def _key(self) -> str:
        traces = (
            " A trace shows the level on each trial. Dark ones began from below, light ones from "
            "above, and the dotted line is the threshold."
        )
        if self._limits:
            failed = "A failed run ends in orange."
            return f"Intervals are Student's t over a participant's own runs.{traces} {failed}"
        steep = " Staircases make these JNDs a little small, and the mean is corrected."
        adaptive = self._sample.rules["procedure"] != "constant"
        return (
            "Intervals are from a parametric bootstrap of a participant's own trials."
            + (steep + traces) * adaptive
        )

    def _participants(self, name: str, condition: Json, most: int, alone: bool) -> Content:
        trials, unit = self._sample.by_condition[condition["condition"]], condition["unit"]
        rows, people = [], condition["participants"]
        for own in people[:most]:
            mine, curve, trace = trials[own["participant"]], "", ""
            if self._limits:
                trace = sparklines.runs(condition, own, mine)
            else:
                curve = sparklines.fitted(condition, own, self._curve)
                if mine[0]["track"] is not None:
                    trace = sparklines.staircases(condition, own, mine)
            row = [own["participant"], _threshold(own, unit), _jnd(own, unit)]
            row += [_accept(own, unit, self._accept), str(own.get("runs", "")), str(len(mine))]
            rows.append([*row, curve, trace])
        header = [
            "Participant",
            "Threshold",
            "JND",
            self._unseen,
            "Valid runs",
            "Trials",
            "Curve",
            "Trace",
        ]
        title = f"{name}: " * (not alone) + counted(len(people), "participant")
        return folded(
            title, table(header, rows), first(most, len(people), "participants"), shown=alone
        )
