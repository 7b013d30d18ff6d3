"""When each heel and ball is on the ground, however much the ground seems to slide.

Slip from a wrong root speed moves every planted point alike. So the detector first finds the
velocity that the low, level points share, which is the *drift*, and then tests each point's
speed against that and not against zero.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from .drift import find_climb, find_drift
from .foot import BALL, HEEL

# Times are in seconds, heights in leg lengths, and speeds in leg lengths a second.
JITTER = 0.015  # smoothing before any speed is taken
LONGEST_SWING = 1.2  # a foot that stays up for longer may be standing on something
LOW = 0.06  # above the ground that the point itself has shown
STILL = 0.3  # sideways, against the drift
STILL_SHARE = 0.15  # of the gait's speed, where that gives more
LEVEL = 0.3  # up or down
RESTING = 0.6  # of those three limits, which a contact must get under at some point
COARSE = 45  # frames a second
ONE_SIDED = 2.0  # a speed from two frames is noisier, and counts as this much more
CUT = 0.25  # the hips move farther than this in one frame only at a cut
PEEL_SPEED = 0.12  # of the heel, relative to a planted ball
PEEL_HEIGHT = 0.02
SHORTEST_GAP = 0.08
SHORTEST_CONTACT = 0.06
LONGEST_TOE_OFF = 0.05
TOE_ROLL = 0.05  # how far the ball travels as the foot rolls over its toes
LONGEST_SCUFF = 0.3
FARTHEST_SCUFF = 0.05
RAISED = 0.1  # above the other feet, from where a stance has to prove itself
PERCHED = 0.03  # how far a raised foot may wander and still count as resting on something

Span = tuple[int, int, int]  # a foot, its first frame on the ground, and its first one off it


@dataclass(frozen=True, eq=False)
class Contacts:
    down: Array  # (frames, feet, heel and ball), true on the ground
    on_heel: Array  # (frames − 1, feet): between two frames, the heel and not the ball supports
    toes: Array  # (frames, feet): heel and ball have lifted, and the toes not yet
    drift: Array  # (frames, 3): the planted points' velocity, zero if nothing slips
    body_velocity: Array  # (frames, 3): the velocity at which the legs carry the body

    def within(self, frames: slice) -> "Contacts":
        on_heel = self.on_heel[frames.start : frames.stop - 1]
        return Contacts(
            self.down[frames],
            on_heel,
            self.toes[frames],
            self.drift[frames],
            self.body_velocity[frames],
        )

    def set_to(self, spans: list[Span], points: Array, fps: float) -> "Contacts":
        """These stances and no others. What was found of heel, ball and toes within them stays."""
        wanted = np.zeros(self.toes.shape, bool)
        for foot, start, stop in spans:
            wanted[max(start, 0) : max(stop, 0), foot] = True
        down, toes = self.down & wanted[..., None], np.zeros(wanted.shape, bool)
        for foot in range(wanted.shape[1]):
            for start, stop in signals.runs(wanted[:, foot] & ~down[:, foot].any(axis=1)):
                ends = not wanted[stop : stop + 1, foot].any() and start > 0
                brief = stop - start <= round(LONGEST_TOE_OFF * fps)
                toes[start:stop, foot] = ends and brief and down[start - 1, foot, BALL]
        added = wanted & ~toes & ~down.any(axis=2)
        tipped = points[..., BALL, 2] - points[..., HEEL, 2]
        toes_up = tipped > 0.35 * rot.norm(points[..., BALL, :] - points[..., HEEL, :])
        down |= added[..., None] & np.stack([toes_up, ~toes_up], axis=-1)
        return replace(self.with_down(down), toes=toes)

    def with_down(self, down: Array) -> "Contacts":
        return replace(self, down=down, on_heel=_on_heel(down, self.on_heel))


def _on_heel(down: Array, pivoting: Array) -> Array:
    held = down[1:] & down[:-1]
    return held[..., HEEL] & (pivoting | ~held[..., BALL])


def detect_contacts(points: Array, hips: Array, fps: float, leg_length: float) -> Contacts:
    """From (frames, feet, heel and ball, 3) points and (frames, 3) hips, in metres with Z up."""
    jumps = _jumps(hips / leg_length, fps) * leg_length
    thrown = jumps.cumsum(axis=0)
    points, hips = points - thrown[:, None, None], hips - thrown
    smooth, slope = signals.trend(points / leg_length, JITTER * fps)
    hip_velocity = signals.trend(hips / leg_length, JITTER * fps)[1] * fps
    climb = find_climb(slope[..., 2] * fps, hip_velocity, fps)[:, None] * rot.UP
    smooth = smooth - signals.integral(climb / fps)[:, None, None]
    sides = _velocities(smooth, slope - climb[:, None, None] / fps, fps)
    calmest = np.abs(sides[..., 2:]).argmin(axis=0)[None]
    velocity = np.take_along_axis(sides, calmest, axis=0)[0]
    heights = smooth[..., 2]
    lift = _lift(heights, rot.norm(slope) * fps, fps)

    travel = rot.horizontal(hip_velocity)
    drift = find_drift(velocity, lift, heights, travel, fps)
    gait = signals.rough_blur(travel - drift, 0.25 * fps)
    allowed = np.maximum(STILL, STILL_SHARE * rot.norm(gait))[:, None, None]
    speeds = rot.norm(rot.horizontal(sides) - drift[:, None, None]) / allowed
    moving = np.maximum(speeds, np.abs(sides[..., 2]) / (LEVEL * allowed / STILL))
    moving[1:] *= ONE_SIDED
    speed, unrest = speeds[0], np.maximum(lift / LOW, moving.min(axis=0))

    # A heel that is peeling up or swinging round a planted ball has left the ground.
    turning = signals.blur(sides[0, :, :, HEEL] - sides[0, :, :, BALL], 2 * JITTER * fps)
    peel = np.maximum(rot.norm(turning) / PEEL_SPEED, lift[..., HEEL] / PEEL_HEIGHT)
    on_ball = unrest[..., BALL] < np.minimum(unrest[..., HEEL], 1)
    on_heel = unrest[..., HEEL] < np.minimum(unrest[..., BALL], 1)
    unrest[..., HEEL] = np.maximum(unrest[..., HEEL], peel * on_ball)
    # Nor is a ball down while a slow foot is still lowering it about the heel.
    unrest[..., BALL] = np.maximum(unrest[..., BALL], lift[..., BALL] / PEEL_HEIGHT * on_heel)

    down = np.stack([_foot_down(foot, fps) for foot in unrest.swapaxes(0, 1)], axis=1)
    steadied = smooth - signals.integral(drift / fps)[:, None, None]
    _join_scuffs(down, steadied, lift, fps)
    _drop_raised(down, steadied, fps)
    down[signals.distance_to(jumps.any(axis=1)) <= max(2 * JITTER * fps, 1)] = False
    pace = signals.blur(speed * allowed, 2 * JITTER * fps)[1:]
    pivoting = pace[..., BALL] > 2 * pace[..., HEEL] + 0.045
    heel_supports, toes = _on_heel(down, pivoting), _toes(down, steadied, lift, fps)
    return Contacts(down, heel_supports, toes, (drift + climb) * leg_length, gait * leg_length)


def _jumps(hips: Array, fps: float) -> Array:
    """(frames, 3): how far the body is thrown onto each frame, at cuts between joined takes."""
    moves = np.diff(hips, axis=0, prepend=hips[:1])
    beside = np.pad(moves, ((1, 1), (0, 0)), mode="edge")
    usual = (beside[:-2] + beside[2:]) / 2
    cut = rot.norm(moves) > np.maximum(4 * rot.norm(usual), max(CUT, 5 / fps))
    return (moves - usual) * cut[:, None]


def _lift(heights: Array, speeds: Array, fps: float) -> Array:
    """Height over the ground that each point has shown.

    A point that is at rest as the clip begins or ends is taken to stay there, so that a last
    step upwards is not mistaken for a swing.
    """
    half = round(LONGEST_SWING / 2 * fps)
    ends = [
        np.where(speeds[end] < STILL, heights[end], heights[near].min(axis=0))
        for end, near in ((0, slice(half + 1)), (-1, slice(-half - 1, None)))
    ]
    before, after = (np.broadcast_to(end, (2 * half, *end.shape)) for end in ends)
    ground = signals.without_bumps(np.concatenate([before, heights, after]), half)
    return heights - ground[2 * half : 2 * half + len(heights)]


def _velocities(points: Array, slope: Array, fps: float) -> Array:
    """On a new first axis: around each frame and, where frames are few, before and after it.

    A sprint at 24 frames a second is down for two or three, and each is still on one side only.
    """
    if fps >= COARSE or len(points) < 3:
        return slope[None] * fps
    moves = np.diff(points, axis=0)
    before, after = np.concatenate([moves[:1], moves]), np.concatenate([moves, moves[-1:]])
    return np.stack([slope, before, after]) * fps


def _foot_down(unrest: Array, fps: float) -> Array:
    """(frames, heel and ball): where `unrest` is under 1, less flicker."""
    gap, slow = SHORTEST_GAP * fps, unrest < 1
    for start, stop in signals.runs(slow.any(axis=1)):
        # A foot that only skims the floor comes to no real rest, then or just after.
        if unrest[start : stop + round(gap)].min() > RESTING:
            slow[start:stop] = False
    down = np.column_stack([signals.debounce(p, gap, SHORTEST_CONTACT / 2 * fps) for p in slow.T])
    stance = signals.debounce(down.any(axis=1), gap, SHORTEST_CONTACT * fps)
    for start, stop in signals.runs(stance & ~down.any(axis=1)):
        down[start:stop] = down[stop]
    return down & stance[:, None]


def _toes(down: Array, points: Array, lift: Array, fps: float) -> Array:
    """A foot that leaves heel first goes on bearing on its toes until the ball has rolled clear."""
    toes = np.zeros(down.shape[:2], bool)
    for foot in range(down.shape[1]):
        for start, stop in signals.runs(~down[:, foot].any(axis=1)):
            if start and down[start - 1, foot, BALL]:
                span = slice(start, min(start + round(LONGEST_TOE_OFF * fps), stop - 1))
                rolled = rot.norm(points[span, foot, BALL] - points[start - 1, foot, BALL])
                tipped = lift[span, foot, HEEL] > lift[span, foot, BALL] + PEEL_HEIGHT
                toes[span, foot] = np.minimum.accumulate(tipped & (rolled < TOE_ROLL))
    return toes


def _join_scuffs(down: Array, points: Array, lift: Array, fps: float) -> None:
    """A short skid that never leaves the ground is slip within one stance, and not a step."""
    for foot in range(down.shape[1]):
        for start, stop in signals.runs(~down[:, foot].any(axis=1)):
            if start == 0 or stop == len(down) or stop - start > LONGEST_SCUFF * fps:
                continue
            skid = rot.norm(points[stop, foot] - points[start - 1, foot])
            grounded = lift[start:stop, foot].max(axis=0) < PEEL_HEIGHT
            down[start:stop, foot] = grounded & (skid < FARTHEST_SCUFF)


def _drop_raised(down: Array, points: Array, fps: float) -> None:
    """Clear stances of a foot that is held in the air while another does the standing."""
    lowest = points[..., 2].min(axis=2)
    standing = down.any(axis=2)
    for foot in range(down.shape[1]):
        others = np.delete(lowest, foot, axis=1).min(axis=1)
        for start, stop in signals.runs(standing[:, foot]):
            if (lowest[start:stop, foot] - others[start:stop]).min() < RAISED:
                continue
            inner = points[start:stop, foot]
            wander = np.quantile(rot.norm(inner - np.median(inner, axis=0)), 0.9, axis=0).min()
            if wander > PERCHED / 2 or stop - start < 0.4 * fps:
                down[start:stop, foot] = False
