"""Whose answers count, and which of them. All that is left out is listed with its cause."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum

from ..errors import FootslipError
from ..experiment.conditions import described
from ..experiment.schema import Protocol, Rules, Trial, level_values
from ..experiment.session.session import is_right
from ..experiment.store import SessionRecord, normalized_id
from ..files import Json
from ..study.spec.design import level_text
from ..study.spec.experiment import Analysis
from ..words import counted, nearest, short_list
from .display_sizes import odd_sizes
from .editions import EditionMap, IncompatibleError
from .serialize import UNSTORED
from .settings import Selection
from .thresholds.counts import TrialsByName
from .thresholds.limits import runs_of
from .thresholds.study_fits import StudyFits
from .wording import p_text


class ExclusionKind(Enum):
    """Why a participant is left out, in the words of the methods paragraph."""

    NAMED = "by the experimenter"
    UNFINISHED = "for not finishing"
    CATCH_TRIALS = "for failing catch trials"
    GUESSING = "because guessing explained their answers"
    OTHER_EDITION = "for having seen another version of the study"
    WRONG_ANSWER = "because their levels had been chosen by counting the wrong answer"
    DISPLAY_SIZE = "because the clips were displayed at a very different size"
    NO_TRIALS = "for having no usable trial"


@dataclass(frozen=True)
class Exclusion:
    participant: str
    what: str  # is left out: participant, trials or run
    cause: str
    trials: list[int]  # numbered from 1
    kind: ExclusionKind | None = field(default=None, metadata=UNSTORED)  # if it is a participant


@dataclass(frozen=True)
class Participant:
    session: SessionRecord
    trials: list[Trial]
    faults: list[tuple[int, str]]
    rescored: bool = False  # `experiment.seen` has been corrected since they answered

    @property
    def name(self) -> str:
        return self.session.participant

    @property
    def person(self) -> str:
        """The same for all the sessions of someone who began again online, under other names."""
        return normalized_id(self.session.details.get("first_visit", self.name))


@dataclass
class Sample:
    """`trials` has each counted participant's test trials, in the terms of `protocol`."""

    title: str
    simulated: bool
    analysis: Analysis
    editions: dict[str, Protocol]
    participants: list[Participant]  # everyone who began
    manifest: Json | None
    notes: list[str]
    edition: str = ""  # the one that is analysed
    trials: TrialsByName = field(default_factory=dict)
    exclusions: list[Exclusion] = field(default_factory=list)
    fits: StudyFits = field(init=False)

    @property
    def protocol(self) -> Protocol:
        return self.editions[self.edition]

    @property
    def rules(self) -> Rules:
        return self.protocol["rules"]

    @property
    def included(self) -> list[Participant]:
        return [each for each in self.participants if each.name in self.trials]

    @property
    def rescored(self) -> list[str]:
        return [each.name for each in self.included if each.rescored]

    def used_sessions(self) -> dict[str, Participant]:
        """For each person, the session that they finished, or else their last."""
        used: dict[str, Participant] = {}
        for each in self.participants:
            if each.person not in used or not used[each.person].session.finished:
                used[each.person] = each
        return used


def fails_catches(right: int, count: int, analysis: Analysis) -> bool:
    return 100 * right < analysis.least_catch * count


def catches_right(who: Participant, analysis: Analysis) -> tuple[int, int]:
    """How many catch trials were answered rightly, and how many played well enough to count."""
    catches = [t for t in who.trials if t["kind"] == "catch" and not _dropped_frames(t, analysis)]
    return sum(bool(is_right(trial)) for trial in catches), len(catches)


def _dropped_frames(trial: Trial, analysis: Analysis) -> bool:
    playback = trial["playback"]
    return 100 * playback["dropped_frames"] > analysis.most_dropped * playback["frames"]


def select_sample(sample: Sample, selection: Selection) -> None:
    """Fills in the rest of a sample that has its participants."""
    everyone, editions, analysis = sample.participants, sample.editions, sample.analysis
    named, used = _named(sample, selection), sample.used_sessions()
    reasons, screened = {}, {}
    for each in everyone:
        if cause := named.get(normalized_id(each.name)) or named.get(each.person):
            reasons[each.name] = ExclusionKind.NAMED, cause
        elif each.rescored and editions[each.session.edition]["rules"]["procedure"] != "constant":
            # Each step went the wrong way, so their trials stayed at the ends of the levels.
            cause = "was led away from their threshold, as experiment.seen was wrong at the time"
            reasons[each.name] = ExclusionKind.WRONG_ANSWER, cause
        elif reason := _unfit(each, used[each.person], analysis, selection):
            reasons[each.name] = reason
        else:
            screened[each.name] = _screened(each, editions[each.session.edition], analysis)
            if not screened[each.name][0]:
                reasons[each.name] = ExclusionKind.NO_TRIALS, "had no usable trial"
    usable = [each.session.edition for each in everyone if each.name not in reasons]
    edition = sample.edition = selection.edition or (usable[-1] if usable else "")
    if selection.edition and edition not in editions:
        known = short_list(list(editions), 8)
        raise FootslipError(f"nobody saw an edition {edition}, only {known}")
    maps = {name: EditionMap(editions[name], editions[edition]) for name in {*usable} - {edition}}
    for each in everyone:
        if each.name not in reasons:
            own, (kept, lost) = each.session.edition, screened[each.name]
            try:
                trials = maps[own].trials(each.trials) if own != edition else each.trials
                sample.trials[each.name] = [trial for trial in trials if trial["number"] in kept]
                sample.exclusions += lost
                continue
            except IncompatibleError as error:
                cause = f"took part in edition {own}, and not {edition}: {error}"
                reasons[each.name] = ExclusionKind.OTHER_EDITION, cause
        kind, cause = reasons[each.name]
        sample.exclusions.append(Exclusion(each.name, "participant", cause, [], kind))
    if not sample.trials:
        raise FootslipError(_why_empty(sample.exclusions))
    others = Counter(usable) - Counter(each.session.edition for each in sample.included)
    sample.notes += [
        f"The study was edited, and this leaves out {counted(count, 'participant')} of an edition "
        f"that cannot be pooled with {edition}. To analyse them, give --edition {name}."
        for name, count in others.items()
    ]
    _exclude_odd_sizes(sample)
    sample.fits = StudyFits(sample.protocol, analysis, sample.trials)
    _exclude_guessers(sample)
    sample.notes += _rescoring_notes(sample)


def _exclude(sample: Sample, name: str, kind: ExclusionKind, cause: str) -> None:
    """Lists someone as left out, in place of any of their trials."""
    sample.exclusions = [each for each in sample.exclusions if each.participant != name]
    sample.exclusions.append(Exclusion(name, "participant", cause, [], kind))


def _exclude_odd_sizes(sample: Sample) -> None:
    """Someone who loses most of their trials is left out, as the rest would give a poor fit."""
    ratio = sample.analysis.size_ratio
    odd = odd_sizes(sample.protocol, sample.trials, ratio)
    for who in (each for each in sample.included if each.name in odd):
        tests, size = sample.trials[who.name], odd[who.name]
        lost = {trial["number"] for trial in size.trials}
        if sample.rules["procedure"] == "limits":
            runs = ({trial["number"] for trial in run.trials} for run in runs_of(tests))
            lost = {number for run in runs if run & lost for number in run}
        if 2 * len(lost) > len(tests):
            _exclude(sample, who.name, ExclusionKind.DISPLAY_SIZE, f"saw the clips {size}")
            del sample.trials[who.name]
        else:
            trials = [trial for trial in tests if trial["number"] in lost]
            sample.exclusions.append(_exclusion(who, "trials", f"clips were {size}", trials))
            sample.trials[who.name] = [trial for trial in tests if trial["number"] not in lost]
    if not sample.trials:
        raise FootslipError(_why_empty(sample.exclusions))
    if odd:
        sample.notes.append(
            f"Clips whose displayed sizes differ over {ratio:g} times are not pooled, which leaves "
            f"out answers of {counted(len(odd), 'participant')}; see analysis.size_ratio."
        )


def _rescoring_notes(sample: Sample) -> list[str]:
    rescored = [each for each in sample.included if each.rescored]
    if not rescored:
        return []
    who = counted(len(rescored), "participant")
    note = f"experiment.seen was corrected, so the answers of {who} are rescored."
    if any(t["kind"] == "practice" and t["right"] is not None for p in rescored for t in p.trials):
        note += " Their feedback in practice went by the wrong answer."
    return [note]


def _exclude_guessers(sample: Sample) -> None:
    chance, left_out = sample.fits.chance, sample.fits.left_out
    if chance.guessers and not left_out:
        sample.notes.append("Guessing explains every participant's answers.")
    for name in [name for name in sample.trials if name in left_out]:
        del sample.trials[name]
        p = p_text(chance.participants[name])
        cause = f"gave answers that rise with the level no more than guesses do, p = {p}"
        _exclude(sample, name, ExclusionKind.GUESSING, cause)


def _why_empty(exclusions: list[Exclusion], most: int = 4) -> str:
    if not exclusions:
        return "nobody has taken part yet"
    causes = short_list([f"{each.participant} {each.cause}" for each in exclusions], most)
    kinds = {each.kind for each in exclusions[:most]}
    advice = {
        ExclusionKind.UNFINISHED: "; --unfinished counts those who stopped early",
        ExclusionKind.CATCH_TRIALS: "; analysis.least_catch sets that share. If the wrong answer "
        "is counted as seeing the artifact, correct experiment.seen",
        ExclusionKind.WRONG_ANSWER: "; staircases and runs cannot be rescored, so run them again",
        ExclusionKind.DISPLAY_SIZE: "; analysis.size_ratio sets how far sizes may differ",
    }
    hints = "".join(hint for kind, hint in advice.items() if kind in kinds)
    return f"nobody's answers can be counted: {causes}{hints}"


def _named(sample: Sample, selection: Selection) -> dict[str, str]:
    """Causes by ID. The study file may name people who are yet to come, so that is only noted."""
    names = [each.name for each in sample.participants]
    known, causes = set(map(normalized_id, names)), {}
    for name in selection.exclude:
        if normalized_id(name) not in known:
            hint = f"; the nearest is {nearest(name, names)}" if names else ""
            raise FootslipError(f"--exclude names {name}, who has not taken part{hint}")
        causes[normalized_id(name)] = "was named by --exclude"
    for name, reasons in sample.analysis.exclude:
        why = f": {'; '.join(map(level_text, reasons))}" if reasons else ""
        causes[normalized_id(name)] = f"was named in analysis.exclude{why}"
        if normalized_id(name) not in known and not sample.simulated:
            note = f"analysis.exclude names {name}, who has not taken part. Check the spelling."
            sample.notes.append(note)
    return causes


def _unfit(
    who: Participant, used: Participant, analysis: Analysis, selection: Selection
) -> tuple[ExclusionKind, str] | None:
    """Why someone is left out, if they are. `used` is the same person's session that counts."""
    if not who.session.finished and not selection.unfinished:
        trials = counted(len(who.trials), "trial")
        return ExclusionKind.UNFINISHED, f"did not finish, and stopped after {trials}"
    right, count = catches_right(who, analysis)
    if fails_catches(right, count, analysis):
        cause = f"got {right} of {count} catch trials right, under {analysis.least_catch:g}%"
        return ExclusionKind.CATCH_TRIALS, cause
    if used is not who:
        is_earlier = who.session.id < used.session.id
        again = "did not finish, and began again" if is_earlier else "had already taken part"
        return ExclusionKind.UNFINISHED, f"{again} as {used.name}"
    return None


def _screened(
    who: Participant, protocol: Protocol, analysis: Analysis
) -> tuple[set[int], list[Exclusion]]:
    """The numbers of the test trials that are kept. A failed run is, to be counted as failed."""
    tests, lost = [trial for trial in who.trials if trial["kind"] == "test"], []
    jerky = f"dropped over {analysis.most_dropped:g}% of its frames"
    if protocol["rules"]["procedure"] != "limits":
        if bad := [trial for trial in tests if _dropped_frames(trial, analysis)]:
            lost.append(_exclusion(who, "trials", f"each {jerky}", bad))
        return {t["number"] for t in tests} - {t["number"] for t in bad}, lost
    kept: set[int] = set()
    for run in runs_of(tests):
        condition = protocol["conditions"][run.trials[0]["condition"]]
        name = f"run {(run.trials[0]['track'] or 0) + 1} of {described(condition['factors'])}"
        levels = level_values(condition)
        end = levels[-1] if run.rising else levels[1 if levels[0] == 0 else 0]
        # Where a run ends depends on each of its answers, so one bad showing spoils it.
        if any(_dropped_frames(trial, analysis) for trial in run.trials):
            cause = f"a trial {jerky}"
        elif not run.changed and run.level != end:
            cause = "it was not finished"
        else:
            kept |= {trial["number"] for trial in run.trials}
            way = "rose to the top level unseen" if run.rising else "fell to the bottom level, seen"
            cause = "" if run.changed else f"it failed, as it {way}"
        if cause:
            lost.append(_exclusion(who, "run", f"{name}: {cause}", run.trials))
    return kept, lost


def _exclusion(who: Participant, what: str, cause: str, trials: list[Trial]) -> Exclusion:
    return Exclusion(who.name, what, cause, [trial["number"] + 1 for trial in trials])
