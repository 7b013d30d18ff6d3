"""From frames on which a point looks planted to whole stances that could bear weight.

`down` is (frames, feet, heel and ball) booleans. `points` is (frames, feet, heel and ball, 3), with
the drift taken out. Lengths and `noise` are in leg lengths, and times in seconds.
"""

import numpy as np

from ...motion import layout, signals
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...motion.spans import Spans
from .foot import BALL, HEEL
from .support import Posture

RESTING = 0.6  # of the limits on height and speed, which a contact must get under at some point
LEVELS = np.geomspace(RESTING, 1 / RESTING, 9)  # of those limits, between resting and moving
PEEL_HEIGHT = 0.02
SHORTEST_GAP = 0.08
SHORTEST_CONTACT = 0.06
SHORTEST_SWING = 0.2
LONGEST_TOE_OFF = 0.05
TOE_ROLL = 0.05  # how far the ball travels as the foot rolls over its toes
LONGEST_SCUFF = 0.3
FARTHEST_SCUFF = 0.05
GRAZING = 0.08  # above the lowest that any foot gets within half a second
TIPPED = 0.02  # one end of a foot that is this much higher than when flat is off the ground
RAISED = 0.1  # above the other feet, from where a stance has to prove itself
PERCHED = 0.03  # how far a raised foot may wander and still count as resting on something


def without_flicker(unrest: Array, fps: float) -> Array:
    """(frames, heel and ball): where `unrest` is under 1, less flicker."""
    gap, slow = SHORTEST_GAP * fps, unrest < 1
    runs = Spans.runs(slow.any(axis=1))
    # A foot that only skims the floor comes to no real rest, then or just after.
    after = Spans(runs.starts, runs.stops + round(gap))
    slow[runs.frames[runs.each(after.min(after.of(unrest.min(axis=1))) > RESTING)]] = False
    down = layout.stack(signals.debounce(p, gap, SHORTEST_CONTACT / 2 * fps) for p in slow.T)
    stance = signals.debounce(down.any(axis=1), gap, SHORTEST_CONTACT * fps)
    for start, stop in signals.runs(stance & ~down.any(axis=1)):
        down[start:stop] = down[stop]
    return down & stance[:, None]


def overhangs(standing: Array, unrest: Array, fps: float) -> Array:
    """(frames, feet), like both arguments: how many frames a stance reaches past each of its ends.

    A foot can linger at the limits as it settles, so the least change of the motion moves an end by
    whole frames. The mean time at which it passes each of the `LEVELS` changes only a little.
    """
    found, reach = np.zeros(standing.shape), max(int(SHORTEST_GAP * fps), 1)
    changes, feet = np.nonzero(standing[1:] != standing[:-1])
    inward = np.where(standing[changes, feet], -1, 1)
    ends = changes + (inward > 0)
    rows = np.clip(ends + inward * np.arange(-reach, reach + 1)[:, None], 0, len(standing) - 1)
    near = unrest[rows, feet]
    least = np.minimum.accumulate(np.log(np.maximum(near, RESTING / 2)))
    falls = np.maximum(least[:-1] - least[1:], 1e-9)
    under = np.clip((np.log(LEVELS)[:, None, None] - least[1:]) / falls, 0, 1)
    # An end frame stands for the half frame beyond it. Some ends are not set by the limits at all.
    crossed = (near[reach] < 1) & (near[reach - 1] >= 1)
    found[ends, feet] = (under.sum(axis=1).mean(axis=0) - reach - 0.5) * crossed
    return found


def toe_offs(down: Array, points: Array, lift: Array, fps: float) -> Array:
    """A foot that leaves heel first goes on bearing on its toes until the ball has rolled clear."""
    swings, toes = Spans.runs(~down.any(axis=2)), np.zeros(down.shape[:2], bool, order="F")
    swings = swings[(swings.starts > 0) & down[swings.starts - 1, swings.columns, BALL]]
    stops = np.minimum(swings.starts + round(LONGEST_TOE_OFF * fps), swings.stops - 1)
    leaving, balls = Spans(swings.starts, stops, swings.columns), points[:, :, BALL]
    rolled = rot.norm(leaving.of(balls) - leaving.each(balls[swings.starts - 1, swings.columns]))
    tipped = leaving.of(lift[..., HEEL] > lift[..., BALL] + PEEL_HEIGHT)
    toes[leaving.index] = leaving.running_sum(~tipped | (rolled >= TOE_ROLL)) == 0
    return toes


def add_grazes(down: Array, heights: Array, lift: Array, keeping_pace: Array, fps: float) -> None:
    """Give a stance to a runner's foot that sweeps the ground and never rests on it.

    A keyed run's foot swings through an arc, and at a low rate a sprinter's rests between frames.
    `keeping_pace` is where a point goes roughly with the ground. All arrays have `down`'s shape.
    """
    if not keeping_pace.any():
        return
    ground = signals.running_min(heights.min(axis=(1, 2)), round(0.5 * fps))
    low = (heights - ground[:, None, None]).min(axis=2) < GRAZING
    near = round(SHORTEST_SWING * fps)
    for foot in range(down.shape[1]):
        for start, stop in signals.runs(low[:, foot] & keeping_pace[:, foot].any(axis=1)):
            found = down[max(start - near, 0) : stop + near, foot].any()
            if found or start == 0 or stop == len(down):
                continue
            if stop - start == 1:  # one frame shows no slip, so take its lower neighbour too
                before, after = lift[[start - 1, stop], foot].min(axis=1)
                start, stop = (start - 1, stop) if before < after else (start, stop + 1)
            down[start:stop, foot] = lift[start:stop, foot] < PEEL_HEIGHT
            _keep_lower_down(down[start:stop, foot], lift[start:stop, foot])


def bridge_rolls(down: Array, lift: Array) -> None:
    """A stance of one frame on the heel and one on the ball needs a point that is held in both."""
    changes = (down[1:] != down[:-1]).all(axis=2) & (down[1:].sum(axis=2) == 1)
    standing = np.pad(down.any(axis=2), ((1, 1), (0, 0)))
    for start, foot in zip(*np.nonzero(changes & ~standing[:-3] & ~standing[3:]), strict=True):
        _keep_lower_down(down[start : start + 2, foot], lift[start : start + 2, foot])


def _keep_lower_down(down: Array, lift: Array) -> None:
    """Of one stance's (frames, heel and ball)."""
    down[:, lift.sum(axis=0).argmin()] = True


def join_scuffs(down: Array, points: Array, lift: Array, fps: float) -> None:
    """A short skid that never leaves the ground is slip within one stance, and not a step."""
    for foot in range(down.shape[1]):
        for start, stop in signals.runs(~down[:, foot].any(axis=1)):
            if start == 0 or stop == len(down) or stop - start > LONGEST_SCUFF * fps:
                continue
            skid = rot.norm(points[stop, foot] - points[start - 1, foot])
            grounded = lift[start:stop, foot].max(axis=0) < PEEL_HEIGHT
            down[start:stop, foot] = grounded & (skid < FARTHEST_SCUFF)


def whole_stances(standing: Array, points: Array, fps: float, noise: float) -> Array:
    """Join the pieces that noise leaves of (frames, feet) stances, and tell heel from ball."""
    down, lowest = np.zeros((*standing.shape, 2), bool, order="F"), points[..., 2].min(axis=2)
    raised = lowest - lowest.min(axis=1, keepdims=True)
    for foot, own in enumerate(standing.T.copy()):
        if not own.any():
            continue
        path = signals.blur(points[:, foot].mean(axis=1), 0.05 * fps)
        for start, stop in signals.runs(~own):
            moved = rot.norm(np.ptp(path[max(start - 1, 0) : stop + 1], axis=0))
            own[start:stop] = (
                stop - start < (LONGEST_SCUFF + 10 * noise) * fps
                and moved < FARTHEST_SCUFF + 3 * noise
                and raised[start:stop, foot].max() < PEEL_HEIGHT + 2 * noise
            )
        # Speeds are too noisy to say which end is down, and the foot's pitch is not.
        pitch = points[:, foot, BALL, 2] - points[:, foot, HEEL, 2]
        pitch = (pitch - signals.quantile(pitch[own], 0.6)) / (TIPPED + 0.3 * noise)
        heel = signals.debounce(pitch > -1, SHORTEST_GAP * fps, 0)
        ball = signals.debounce(pitch < 1, 0.2 * fps, 0) | ~heel
        down[:, foot] = np.column_stack([heel, ball]) & own[:, None]
    return down


def _strays(points: Array) -> float:
    """How far the stiller of a stance's (frames, heel and ball, 3) points mostly keeps within."""
    return float(signals.quantile(rot.norm(points - signals.median(points)), 0.9).min())


def drop_unloaded(down: Array, points: Array, postures: Array, fps: float, noise: float) -> None:
    """Clear the stances of a body that lies or hangs, and a seated one's that do not truly rest."""
    down[postures == Posture.OFF_FEET] = False
    for foot in range(down.shape[1]) if postures.any() else ():
        for start, stop in signals.runs(down[:, foot].any(axis=1)):
            upright = (postures[start:stop] == Posture.UPRIGHT).sum()
            if upright < min(0.3 * fps, (stop - start) / 2) and (
                stop - start < 0.5 * fps
                or _strays(points[start:stop, foot]) > 2 * (PERCHED + noise)
            ):
                down[start:stop, foot] = False


def drop_raised(down: Array, points: Array, fps: float, noise: float) -> None:
    """Clear stances of a foot that is held in the air while another does the standing."""
    lowest = points[..., 2].min(axis=2)
    others = layout.stack(np.delete(lowest, k, axis=1).min(axis=1) for k in range(down.shape[1]))
    runs = Spans.runs(down.any(axis=2))
    raised = runs.min(runs.of(lowest - others)) - noise
    for k in np.flatnonzero(raised > 0.6 * RAISED):
        span = slice(runs.starts[k], runs.stops[k]), runs.columns[k]
        if runs.lengths[k] < 0.4 * fps or (
            raised[k] > RAISED and _strays(points[span]) > PERCHED / 2 + 1.5 * noise
        ):
            down[span] = False
