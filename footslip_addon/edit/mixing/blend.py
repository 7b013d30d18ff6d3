"""Blend two clips, by one weight or by a weight that changes over time."""

from dataclasses import replace
from itertools import chain

import numpy as np

from ...motion.rotations import Array
from ...notes import Note
from ...slip.contacts.gait import Gait
from ..footfalls import footfalls, map_times, most_pairs, pair_footfalls, time_ratio
from ..loop import close_range
from ..result import EditInput, EditResult, plant_feet
from ..retime_warp import lap_seconds, repeated
from ..settings import BlendSettings
from ..weights import Weights
from .mix import FINE, end_of_second, fine_times, mixable, mixed, time_map

MOST_SKIPPED = 1.0  # seconds at the start of either clip, for the two to get in step
LONGEST_STRIDE = 1.8  # seconds
MOST_PACE = 3  # times its own, at which a clip may play to keep in step


def blend(inputs: EditInput, settings: BlendSettings) -> EditResult:
    weights, (a, b) = Weights.of(inputs, settings.weight, settings.keys), mixable(inputs)
    gait, choice = (_keyed if weights.changes else _steady)(inputs, a, b, weights)
    unaligned = () if choice else (Note("no_shared_footfalls"),)
    result = plant_feet(gait, settings)
    notes = (*unaligned, *weights.notes(gait.clip.times[-1]), *result.notes)
    return replace(result, choice=choice, notes=notes)


def _lasting(gait: Gait, seconds: float) -> Gait:
    """A loop, played for over this long. Any other clip is left as it is."""
    return repeated(gait, 2 + int(seconds / gait.clip.times[-1])) if gait.loop else gait


def _steady(inputs: EditInput, a: Gait, b: Gait, weights: Weights) -> tuple[Gait, Note | None]:
    """For as long as both have motion, and a loop if both are. With how they were aligned."""
    periods = [lap_seconds(gait) for gait in (a, b) if gait.loop]
    cycle = len(footfalls(repeated(a, 3))) - len(footfalls(repeated(a, 2))) if a.loop else 0
    lasts, loops = max(gait.clip.times[-1] for gait in (a, b)), len(periods) == 2
    a, b = (_lasting(gait, 2 * lasts) for gait in (a, b))
    pairs, span = most_pairs(footfalls(a), footfalls(b)), np.array([0, np.inf])
    choice: Note | None = Note("blended_loop") if loops else Note("aligned", footfalls=len(pairs))
    if loops and 0 < cycle < len(pairs) - 1:
        span = pairs[[1, 1 + cycle], 0]
    elif loops:  # a whole number of each one's laps
        pairs = np.array([[0, 0], [p * round(max(periods) / p) for p in periods]])
        span = pairs[:, 0]
    elif not len(pairs):
        pairs, choice = np.zeros((1, 2)), None
    ours = np.arange(FINE * (len(a.clip) - 1) + 1) / FINE / a.clip.fps
    theirs = map_times(pairs, ours, time_ratio(pairs))
    both = (theirs >= 0) & (theirs <= b.clip.times[-1]) & (abs(ours.clip(*span) - ours) < 1e-9)
    ours, theirs, shares = time_map(
        ours[both], theirs[both], np.full(both.sum(), weights.first), a.clip.fps, to_the_end=loops
    )
    gait = mixed(inputs, (a, b), (ours, theirs), shares)
    return close_range(gait, 0, len(gait.clip) - 1) if loops else gait, choice


def _keyed(inputs: EditInput, a: Gait, b: Gait, weights: Weights) -> tuple[Gait, Note | None]:
    """For as long as each clip that has any weight has motion. With how they were aligned."""
    fps, final = a.clip.fps, weights.final
    ending = [gait for gait, share in ((a, 1 - final), (b, final)) if share]
    longest = weights.last + max(gait.clip.times[-1] for gait in (a, b))
    # Loops could go on for ever, so they stop a lap after the last key.
    lasts = weights.last + max(lap_seconds(gait) for gait in ending)
    kept = slice(round(lasts * fps) + 1 if all(gait.loop for gait in ending) else None)
    a, b = (_lasting(gait, MOST_PACE * longest) for gait in (a, b))
    if weights.first < 1:
        (ours, theirs, weight), pairs = _led_by(a, b, weights, fps)
    else:
        (theirs, ours, weight), pairs = _led_by(b, a, weights.complement(), fps)
        pairs, weight = pairs[:, ::-1], 1 - weight
    gait = mixed(inputs, (a, b), (ours[kept], theirs[kept]), weight[kept], steps_win=True)
    aligned = int(((pairs[:, 0] >= ours[0]) & (pairs[:, 0] <= ours[kept][-1])).sum())
    return gait, Note("aligned", footfalls=aligned) if aligned else None


def _led_by(a: Gait, b: Gait, weights: Weights, fps: float) -> tuple[list[Array], Array]:
    """The time map of a blend that starts with `a`, and the pairs of footfalls that it aligns.

    The clips play together from their starts, if they are in step so and last to the last key.
    Otherwise `b` starts as its weight rises, or up to a stride earlier to be in step.
    """
    ours, theirs = footfalls(a), footfalls(b)
    if _fits(pairs := most_pairs(ours, theirs), -MOST_SKIPPED, MOST_SKIPPED, weights):
        found = _while_present(a, b, pairs, weights, fps)
        if not weights.notes((len(found[0]) - 1) / fps):
            return found, pairs
    delayed = (pair_footfalls(ours[k:], theirs) for k in reversed(range(len(ours))))
    advanced = (pair_footfalls(ours, theirs[k:]) for k in range(1, len(theirs)))
    for pairs in chain(delayed, advanced):
        if _fits(pairs, weights.rises - LONGEST_STRIDE, weights.rises, weights):
            return _while_present(a, b, pairs, weights, fps), pairs
    return _while_present(a, b, np.array([[weights.rises, 0.0]]), weights, fps), np.empty((0, 2))


def _fits(pairs: Array, earliest: float, latest: float, weights: Weights) -> bool:
    """Whether they start the second clip between these times, and align the part that is mixed."""
    if not len(pairs) or not 1 / MOST_PACE < (pace := time_ratio(pairs)) < MOST_PACE:
        return False
    too_late = weights.final in (0, 1) and pairs[0, 0] > weights.last + MOST_SKIPPED
    return bool(earliest <= pairs[0, 0] - pairs[0, 1] / pace <= latest and not too_late)


def _while_present(a: Gait, b: Gait, pairs: Array, weights: Weights, fps: float) -> list[Array]:
    """The time map, for as long as no clip is wanted beyond its ends."""
    ends = [gait.clip.times[-1] + 1e-6 for gait in (a, b)]
    ours, theirs = fine_times(pairs, fps, max(ends[0], end_of_second(pairs, b)) + 1)
    begun = ours >= np.interp(0, theirs, ours) - weights.rises
    ours, theirs = ours[begun], theirs[begun]
    weight = _weights_along(weights, ours, theirs)
    lacking = ((weight < 1 - 1e-6) & (ours > ends[0])) | ((weight > 1e-6) & (theirs > ends[1]))
    kept = ~np.logical_or.accumulate(lacking)
    return time_map(ours[kept], theirs[kept], weight[kept], fps)


def _weights_along(weights: Weights, ours: Array, theirs: Array) -> Array:
    """At each point of a time map. They are keyed in the result's time, whose pace they set."""
    times = np.linspace(0, np.maximum(np.diff(ours), np.diff(theirs)).sum(), len(ours))
    table, clock, step = weights.at(times).tolist(), [0.0], float(times[1])
    for own, other in zip(np.diff(ours).tolist(), np.diff(theirs).tolist(), strict=True):
        clock.append(clock[-1] + own + table[round(clock[-1] / step)] * (other - own))
    return weights.at(np.array(clock))
