"""Recover the root from the planted feet, on all three axes, where the root is what is wrong.

A root that is only too fast or too slow keeps its path, since the legs can take that up. One that
drifts, wanders, creeps or never moves is put back over the feet.
"""

import numpy as np

from ....motion import layout, signals
from ....motion import rotations as rot
from ....motion.rotations import Array
from ....motion.spans import Spans
from ...contacts.floor import Plants, find_plants
from ...contacts.foot import BALL
from ...contacts.gait import Gait
from ...contacts.support import Posture, missing_height
from . import root_motion

# Lengths are in leg lengths, times in seconds, and speeds in leg lengths a second.
SPEED_RANGE = (0.62, 1.4)  # of the root against the legs, which they can take up
LASTING = 0.22  # a foot that is flat for less says nothing of creep
UNLEVEL, SCATTER = 0.1, 0.011  # the plants' range on one level, and their deviation from a plane
ASTRAY = 0.03  # the feet's shared slide in a stance, beyond a wrong speed's, that moves the root
# A root is not trusted for its height either if flat feet share more than these speeds.
CREEP, RISE, SINK = 0.024, 0.018, 0.055
NOISY_ROOT = 0.005  # with this much noise at the feet, no root is trusted
NEIGHBOURHOOD = 2.0  # over which a root is judged
SMOOTHING = (0.12, 0.3)  # of the correction, from a clean clip to the noisiest


def root_correction(gait: Gait, strength: Array, own_heights: bool) -> Array:
    """(frames, 3) metres to add to the root's path, for (frames, feet) `strength`.

    With `own_heights`, each plant stays as high as it is.
    """
    fps, size, noise = gait.clip.fps, gait.leg_length, gait.contacts.noise
    correction = np.zeros((len(gait.clip), 3), order="F")
    upright = gait.contacts.postures == Posture.UPRIGHT
    if len(correction) < 3 or not gait.contacts.down[upright].any():
        return correction
    if pinned := gait.pinned:
        correction[:, 2] = size * missing_height(gait.points / size, fps, size)
        correction *= signals.blur(strength.max(axis=1), SMOOTHING[0] * fps)[:, None]
        gait = gait.with_clip(root_motion.with_travel(gait, correction))
    adrift, uneven = np.ones(len(correction)), True
    if not pinned and noise.size < NOISY_ROOT:
        adrift, uneven = _root_faults(gait, strength)
    width = min(SMOOTHING[0] + 4 * noise.size, SMOOTHING[1]) * fps
    if adrift.any():
        moves = np.diff(root_motion.from_feet(gait, strength * upright[:, None]), axis=0)
        # Nothing is known of a pinned root, so it takes the feet's quick moves too.
        moves = signals.blur(moves * (adrift * upright)[1:, None], width / 6 if pinned else width)
        correction[1:] += moves.cumsum(axis=0)
    plants = find_plants(gait)
    wanted = plants.places[:, 2] if own_heights else plants.level_heights[plants.levels]
    if len(wanted) and (uneven or _is_unlevel(plants, wanted, size)):
        share = signals.rough_blur(strength.max(axis=1), width)
        correction[:, 2] += share * _height(gait, plants, wanted, width)
    return correction


def _is_unlevel(plants: Plants, wanted: Array, size: float) -> bool:
    """Whether the plants' heights vary by more than a capture volume's tilt explains."""
    scatter = np.std(plants.unevenness) if np.ptp(wanted) == 0 else 0.0
    return bool(np.ptp(wanted - plants.places[:, 2]) > UNLEVEL * size or scatter > SCATTER * size)


def _root_faults(gait: Gait, strength: Array) -> tuple[Array, bool]:
    """Where its path is wrong, as (frames,) weights, and whether its height may be."""
    frames, fps = len(gait.clip), gait.clip.fps
    spans, seconds, slides = _slides(gait, strength)
    if len(spans) < 2:
        return np.zeros(frames), False
    # A foot's own quirks are mirrored by the other foot's, so each stance is paired with the next.
    pairs = np.column_stack([np.arange(len(spans)), [*range(1, len(spans)), len(spans) - 2]])
    shared = (slides * seconds[:, None])[pairs].sum(axis=1) / seconds[pairs].sum(axis=1)[:, None]
    way = rot.unit(rot.horizontal(shared))
    astray = rot.dot(slides[pairs], way[:, None]).min(axis=1) * seconds[pairs].mean(axis=1)
    counts = (
        np.bincount(spans.frames, each, frames) for each in (spans.each(astray > ASTRAY), None)
    )
    votes = signals.rough_blur(layout.side_by_side(*counts), NEIGHBOURHOOD * fps)
    adrift = signals.rough_blur(1.0 * (votes[:, 0] > 0.5 * votes[:, 1]), 0.3 * fps)
    creeps = (rot.dot(shared, way) > CREEP) | (shared[:, 2] > RISE) | (shared[:, 2] < -SINK)
    creeps |= np.abs(shared[:, 2]) * seconds > ASTRAY
    lasting = seconds * (seconds > LASTING)
    return adrift, bool(
        adrift.any() or lasting @ creeps > max(0.5 * lasting.sum(), 0.25 * seconds.sum())
    )


def _slides(gait: Gait, strength: Array) -> tuple[Spans, Array, Array]:
    """The stances, the seconds for which each lies flat, and its (stances, 3) velocity then.

    The steady share of the travel that a root of the wrong speed would add is taken out.
    """
    fps, spans = gait.clip.fps, gait.stance_spans
    usable = (strength > 0) & (gait.contacts.postures == Posture.UPRIGHT)[:, None]
    hips = rot.horizontal(gait.pose.positions(leg.hip for leg in gait.legs).mean(axis=1))
    own, fewest = spans.of(gait.contacts.down & usable[..., None]), max(0.1 * fps, 3)
    flat = own.all(axis=1)
    used = np.where(spans.each(spans.sum(flat) >= fewest), flat, own[:, BALL])
    counts = spans.sum(used)
    # The slope of a line through each stance's used frames, for the ball and for the hips.
    times = (
        used * (spans.within - spans.each(spans.sum(used * spans.within) / counts.clip(1))) / fps
    )
    paths = layout.side_by_side(spans.of(gait.points[:, :, BALL]), layout.take(hips, spans.frames))
    kept = counts >= fewest
    slopes = spans.sum(times[:, None] * paths)[kept] / spans.sum(times**2)[kept, None]
    (slide, travel), seconds = np.hsplit(slopes / gait.leg_length, 2), counts[kept, None] / fps
    share = (seconds * slide * travel).sum() / max((seconds * (travel**2 + 0.002)).sum(), 1e-9)
    share = np.clip(share, *(1 - 1 / np.array(SPEED_RANGE)))
    return spans[kept], seconds[:, 0], slide - travel * share


def _height(gait: Gait, plants: Plants, wanted: Array, width: float) -> Array:
    """(frames,): what keeps each plant at its level. It is straight in flight, which stays free."""
    frames, spans = np.arange(len(gait.clip)), plants.spans
    inward = np.minimum(spans.within + 1, spans.each(spans.lengths) - spans.within)
    firm = (1 - signals.ease_out(inward / (0.12 * gait.clip.fps))) ** 2
    errors = firm * (spans.each(wanted) - spans.of(plants.soles))
    errors, weights = (np.bincount(spans.frames, each, len(frames)) for each in (errors, firm))
    if not (known := weights > 0).any():
        return errors
    errors, weights = (signals.rough_blur(each, width)[known] for each in (errors, weights))
    return signals.blur(np.interp(frames, frames[known], errors / weights), width / 2)
