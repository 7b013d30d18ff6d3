"""Whose answers count, and which of them. All that is left out is listed with its cause."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from ..errors import FootslipError
from ..experiment.conditions import described
from ..experiment.session.session import is_right
from ..experiment.store import SessionRecord, folded
from ..files import Json
from ..study.spec.design import shown
from ..study.spec.experiment import Analysis
from ..words import counted, nearest, short_list
from .editions import Translation, UnlikeError
from .limits import runs_of
from .settings import Selection


@dataclass(frozen=True)
class Visit:
    session: SessionRecord
    trials: list[Json]
    faults: list[tuple[int, str]]

    @property
    def name(self) -> str:
        return self.session.participant

    @property
    def person(self) -> str:
        """Someone who began again online has a visit of another name."""
        return folded(self.session.details.get("first_visit", self.name))


@dataclass
class Sample:
    """`tests` has each counted participant's trials, in the terms of `protocol`."""

    title: str
    simulated: bool
    analysis: Analysis
    editions: dict[str, Json]
    edition: str
    visits: list[Visit]  # everyone's
    tests: dict[str, list[Json]] = field(default_factory=dict)
    exclusions: list[Json] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    manifest: Json | None = None

    @property
    def protocol(self) -> Json:
        return self.editions[self.edition]

    @property
    def rules(self) -> Json:
        return self.protocol["rules"]

    @property
    def counted(self) -> list[Visit]:
        return [visit for visit in self.visits if visit.name in self.tests]

    @cached_property
    def by_condition(self) -> list[dict[str, list[Json]]]:
        return grouped(self.protocol, self.tests)


def grouped(protocol: Json, tests: dict[str, list[Json]]) -> list[dict[str, list[Json]]]:
    """For each condition, the trials of each participant who has any."""
    found: list[dict[str, list[Json]]] = [defaultdict(list) for _ in protocol["conditions"]]
    for name, trials in tests.items():
        for trial in trials:
            found[trial["condition"]][name].append(trial)
    return [dict(each) for each in found]


def catches_right(visit: Visit, analysis: Analysis) -> tuple[int, int]:
    """And how many there were, of those that played well."""
    catches = [t for t in visit.trials if t["kind"] == "catch" and not _jerky(t, analysis)]
    return sum(bool(is_right(trial)) for trial in catches), len(catches)


def _jerky(trial: Json, analysis: Analysis) -> bool:
    playback = trial["playback"]
    return bool(100 * playback["dropped_frames"] > analysis.most_dropped * playback["frames"])


def select(
    title: str, visits: list[Visit], editions: dict[str, Json], analysis: Analysis, wish: Selection
) -> Sample:
    named, notes = _named(visits, analysis, wish)
    latest = {visit.person: visit for visit in visits}
    causes = {
        v.name: named.get(folded(v.name))
        or named.get(v.person)
        or _unfit(v, analysis, wish)
        or f"did not finish, and began again as {latest[v.person].name}"
        * (latest[v.person] is not v)
        for v in visits
    }
    screened = {
        visit.name: _screened(visit, editions[visit.session.edition], analysis)
        for visit in visits
        if not causes[visit.name]
    }
    causes |= {name: "had no usable trial" for name, (kept, _) in screened.items() if not kept}
    usable = [visit.session.edition for visit in visits if not causes[visit.name]]
    edition = wish.edition or (usable[-1] if usable else "")
    if wish.edition and edition not in editions:
        raise FootslipError(
            f"nobody saw an edition {edition}, only {short_list(list(editions), 8)}"
        )
    sample = Sample(title, wish.simulated, analysis, editions, edition, visits, notes=notes)
    translations = {n: Translation(editions[n], editions[edition]) for n in {*usable} - {edition}}
    for visit in visits:
        cause, own = causes[visit.name], visit.session.edition
        if not cause:
            try:
                trials = translations[own].trials(visit.trials) if own != edition else visit.trials
                kept, lost = screened[visit.name]
                sample.tests[visit.name] = [trial for trial in trials if trial["number"] in kept]
                sample.exclusions += lost
                continue
            except UnlikeError as error:
                cause = f"took part in edition {own}, and not {edition}: {error}"
        sample.exclusions.append(_exclusion(visit, "participant", cause, []))
    if not sample.tests:
        reasons = short_list(
            [f"{each['participant']} {each['cause']}" for each in sample.exclusions]
        )
        advice = "; --unfinished counts those who stopped early" * ("not finish" in reasons)
        advice += "; analysis.least_catch sets that share" * ("catch trials" in reasons)
        cause = f"nobody's answers can be counted: {reasons}{advice}"
        raise FootslipError(cause if visits else "nobody has taken part yet")
    others = Counter(v.session.edition for v in visits if not causes[v.name]) - Counter(
        visit.session.edition for visit in sample.counted
    )
    sample.notes += [
        f"The study was edited, and this leaves out {counted(count, 'participant')} of an edition "
        f"that cannot be pooled with {edition}. To analyse them, give --edition {name}."
        for name, count in others.items()
    ]
    if sample.rules["procedure"] == "limits" and not sample.rules["catch"] and not wish.simulated:
        sample.notes.append(
            "Without catch trials, runs of limits cannot tell guessing from seeing."
        )
    return sample


def _named(
    visits: list[Visit], analysis: Analysis, wish: Selection
) -> tuple[dict[str, str], list[str]]:
    """The study file names real participants, who may be yet to come."""
    known, names = {folded(visit.name) for visit in visits}, [visit.name for visit in visits]
    for name in wish.exclude:
        if folded(name) not in known:
            hint = f"; the nearest is {nearest(name, names)}" if names else ""
            raise FootslipError(f"--exclude names {name}, who has not taken part{hint}")
    causes = {folded(name): "was named by --exclude" for name in wish.exclude}
    for name, reasons in analysis.exclude:
        why = f": {'; '.join(map(shown, reasons))}" * bool(reasons)
        causes[folded(name)] = f"was named in analysis.exclude{why}"
    return causes, [
        f"analysis.exclude names {name}, who has not taken part. Check the spelling."
        for name, _ in analysis.exclude
        if folded(name) not in known and not wish.simulated
    ]


def _unfit(visit: Visit, analysis: Analysis, wish: Selection) -> str:
    if not visit.session.finished and not wish.unfinished:
        return f"did not finish, and stopped after {counted(len(visit.trials), 'trial')}"
    right, count = catches_right(visit, analysis)
    if 100 * right < analysis.least_catch * count:
        return f"got {right} of {count} catch trials right, under {analysis.least_catch:g}%"
    return ""


def _screened(visit: Visit, protocol: Json, analysis: Analysis) -> tuple[set[int], list[Json]]:
    """The numbers of the tests that are kept. A failed run is kept, to be counted as failed."""
    tests, lost = [trial for trial in visit.trials if trial["kind"] == "test"], []
    jerky = f"dropped over {analysis.most_dropped:g}% of its frames"
    if protocol["rules"]["procedure"] != "limits":
        if bad := [trial for trial in tests if _jerky(trial, analysis)]:
            lost.append(_exclusion(visit, "trials", f"each {jerky}", bad))
        return {t["number"] for t in tests} - {t["number"] for t in bad}, lost
    kept: set[int] = set()
    for run in runs_of(tests):
        condition = protocol["conditions"][run.trials[0]["condition"]]
        name = f"run {run.trials[0]['track'] + 1} of {described(condition['factors'])}"
        levels = [each["level"] for each in condition["levels"]]
        end = levels[-1] if run.rising else levels[int(levels[0] == 0)]
        # Where a run ends depends on each of its answers, so one bad showing spoils it.
        if any(_jerky(trial, analysis) for trial in run.trials):
            cause = f"a trial {jerky}"
        elif not run.changed and run.level != end:
            cause = "it was not finished"
        else:
            kept |= {trial["number"] for trial in run.trials}
            way = "rose to the top level unseen" if run.rising else "fell to the bottom level, seen"
            cause = f"it failed, as it {way}" * (not run.changed)
        if cause:
            lost.append(_exclusion(visit, "run", f"{name}: {cause}", run.trials))
    return kept, lost


def _exclusion(visit: Visit, what: str, cause: str, trials: list[Json]) -> Json:
    numbers = [trial["number"] + 1 for trial in trials]
    return {"participant": visit.name, "what": what, "cause": cause, "trials": numbers}
