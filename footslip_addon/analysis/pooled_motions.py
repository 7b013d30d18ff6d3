"""Each motion file's own figures, and each folder's, where a condition averages over several."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..experiment.conditions import folder_of
from ..experiment.schema import Factors, Protocol, Trial
from ..experiment.session.session import penalties
from ..words import short_list
from .factors import condition_names
from .sample import Sample
from .serialize import UNSTORED, rounded
from .stats.intervals import Estimate, mean_of
from .thresholds.counts import TrialsByName, count_answers, has_threshold
from .thresholds.curves import POSITIVE, curve_of
from .thresholds.fits import FITTED, GUESSING, fit_rows

Scored = dict[str, list[tuple[Trial, float]]]  # each participant's trials, with one clip's score


@dataclass(frozen=True)
class PooledMotion:
    """What one file, or one folder of them, gave in one condition."""

    name: str = field(metadata=UNSTORED)  # of the condition
    factors: Factors  # the condition's
    motion: str  # as the study names it; a folder ends in /
    trials: int
    mean: Estimate | None  # of the rating, the penalty, or the percentage of counted answers
    threshold: float | None  # this and the JND are of one curve through everyone's answers
    jnd: float | None
    unit: str
    status: str  # of that curve, or empty in a condition without a threshold


def pooled_motions(sample: Sample) -> list[PooledMotion]:
    protocol, found = sample.protocol, []
    keys = [name for name in sample.rules["pool"] if name.endswith("motion.file")]
    names = condition_names(rounded(protocol["conditions"])) if keys else []
    for index, name in enumerate(names):
        for key in keys:
            if groups := _by_motion(protocol, sample.fits.trials[index], key):
                found += _figures(sample, index, name, groups)
    return found


def pooling_notes(motions: list[PooledMotion]) -> list[str]:
    names = list(dict.fromkeys(each.motion for each in motions))
    folders = [name for name in names if name.endswith("/")]
    files = [name for name in names if name not in folders]
    if not files:
        return []
    notes = [
        f"Within a condition, the results pool motion files, {len(files)} in all: "
        f"{short_list(files)}. "
        "The report's section Motions has the figures of each."
    ]
    if folders:
        notes.append(
            f"They also pool the folders {short_list(folders)}. If those are different methods or "
            "groups, report each folder's own figures from that section."
        )
    return notes


def _by_motion(protocol: Protocol, tests: TrialsByName, key: str) -> dict[str, Scored]:
    """The folders if there are several, and then the files. Empty if there is only one file."""
    files: dict[str, Scored] = defaultdict(lambda: defaultdict(list))
    folders: dict[str, Scored] = defaultdict(lambda: defaultdict(list))
    for name, trials in tests.items():
        for trial in trials:
            for clip, score in _scores(protocol, trial):
                if file := str(protocol["clips"][clip]["factors"].get(key, "")):
                    files[file][name].append((trial, score))
                    folders[f"{folder_of(file)}/"][name].append((trial, score))
    several = (sorted(each.items()) for each in (folders, files) if len(each) > 1)
    return {motion: own for items in several for motion, own in items}


def _scores(protocol: Protocol, trial: Trial) -> Iterator[tuple[int, float]]:
    """Each clip that a trial judged, with its score."""
    task = protocol["rules"]["task"]
    if task != "sorting":
        yield trial["target"], trial["score"] * (1 if task == "rating" else 100)
        return
    levels = protocol["conditions"][trial["condition"]]["levels"]
    for level, cost in zip(levels, penalties(protocol, trial, trial["answer"]), strict=True):
        yield from ((i["clip"], cost) for i in level["items"] if i["clip"] in trial["clips"])


def _figures(
    sample: Sample, index: int, name: str, groups: dict[str, Scored]
) -> list[PooledMotion]:
    rules, condition = sample.rules, sample.protocol["conditions"][index]
    spans = {"rating": (rules["lowest"], rules["highest"]), "sorting": POSITIVE}
    rows = []
    for motion, people in groups.items():
        means = np.array([np.mean([score for _, score in own]) for own in people.values()])
        mean = mean_of(means, spans.get(rules["task"], (0, 100)))
        about = name, condition["factors"], motion, sum(map(len, people.values()))
        rows.append(PooledMotion(*about, mean, None, None, condition["unit"], ""))
    if not has_threshold(rules, condition):
        return rows
    unproven = sample.fits.chance.unproven.get(index, ())
    judged = {
        motion: [trial for who, own in people.items() if who not in unproven for trial, _ in own]
        for motion, people in groups.items()
    }
    counts, plain = count_answers(condition, judged), curve_of(rules, sample.analysis)
    curve = replace(plain, guess=plain.guess + sample.fits.false_alarms.mean[0])
    if not counts.shown.any():
        return [replace(row, status=GUESSING) for row in rows]
    return [
        replace(
            row,
            threshold=fit.pse if fit.found else None,
            jnd=fit.jnd if fit.status == FITTED else None,
            status=fit.status,
        )
        for row, fit in zip(
            rows, fit_rows(curve, counts.levels, counts.shown, counts.seen), strict=True
        )
    ]
