"""When each heel and ball is on the ground, however much the ground seems to slide.

Slip from a wrong root speed moves every planted point alike. So the detector first finds the
velocity that the low, level points share, which is the *drift*, and then tests each point's
speed against that and not against zero. In a noisy clip it smooths more and allows more.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ...motion import layout, signals
from ...motion import rotations as rot
from ...motion.rotations import Array
from . import slides, stances
from .drift import find_climb, find_drift
from .foot import BALL, HEEL
from .noise import Noise
from .stances import LONGEST_TOE_OFF, PEEL_HEIGHT, RESTING
from .support import Posture, in_flight

# Times are in seconds, heights in leg lengths, and speeds in leg lengths a second.
JITTER = 0.015  # smoothing before any speed is taken
LONGEST_SWING = 1.2  # a foot that stays up for longer may be standing on something
LOW = 0.06  # above the ground that the point itself has shown
STILL = 0.3  # sideways, against the drift
STILL_SHARE = 0.15  # of the gait's speed, where that gives more
RUNNING = 3.0  # the gait's speed, from which a foot need only graze the ground
GRAZE_SHARE = 0.4  # of the gait's speed, sideways against the drift
LEVEL = 0.3  # up or down
COARSE = 45  # frames a second
ONE_SIDED = 2.0  # a speed from two frames is noisier, and counts as this much more
CUT = 0.25  # the hips move farther than this in one frame only at a cut
PEEL_SPEED = 0.12  # of the heel, relative to a planted ball
# How the limits grow with the clip's noise, which is in leg lengths too.
NOISY_JITTER, WIDEST_JITTER = 1.2, 0.055
NOISY_SPEED, NOISY_HEIGHT = 22.0, 0.8
MOST_SLACK = 2.0  # times the limits, for the stillest foot of a body that nothing else holds up

Span = tuple[int, int, int]  # a foot, its first frame on the ground, and its first one off it


@dataclass(frozen=True, eq=False)
class Contacts:
    noise: Noise
    down: Array  # (frames, feet, heel and ball), true on the ground
    on_heel: Array  # (frames − 1, feet): between two frames, the heel and not the ball supports
    toes: Array  # (frames, feet): heel and ball have lifted, and the toes not yet
    overhang: Array  # (frames, feet): at a stance's end frames, how many frames farther it reaches
    drift: Array  # (frames, 3): the planted points' velocity, zero if nothing slips
    body_velocity: Array  # (frames, 3): the velocity at which the legs carry the body
    postures: Array  # (frames,): a `Posture`
    sliding: Array | bool = False  # (frames,), as first detected: only a sliding foot is down

    def within(self, frames: slice) -> "Contacts":
        on_heel = self.on_heel[frames.start : frames.stop - 1]
        others = self.toes, self.overhang, self.drift, self.body_velocity, self.postures
        return Contacts(self.noise, self.down[frames], on_heel, *(each[frames] for each in others))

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


def detect_contacts(
    points: Array, hips: Array, fps: float, leg_length: float, postures: Array, noise: Noise
) -> Contacts:
    """From (frames, feet, heel and ball, 3) points and (frames, 3) hips, in metres with Z up."""
    jumps = _jumps(hips / leg_length, fps)
    thrown = jumps.cumsum(axis=0)
    hips = hips / leg_length - thrown
    width = min(JITTER + NOISY_JITTER * noise.size, WIDEST_JITTER) * fps
    smooth, slope = signals.trend(points / leg_length - thrown[:, None, None], width)
    hip_velocity, own_speeds = signals.slope(hips, width) * fps, rot.norm(slope) * fps
    climb = rot.upward(find_climb(slope[..., 2] * fps, hip_velocity, fps))
    smooth -= signals.integral(climb / fps)[:, None, None]
    slope *= fps
    slope -= climb[:, None, None]
    sides = _velocities(smooth, slope, fps)
    velocity = reduce(_calmer, sides)
    heights = smooth[..., 2]
    lift = _lift(heights, own_speeds, fps)

    travel = rot.horizontal(hip_velocity)
    drift = find_drift(velocity, lift, heights, travel, fps, noise.size)
    drift *= signals.inside(postures == Posture.UPRIGHT, 0.2 * fps)[:, None]
    gait = signals.rough_blur(travel - drift, 0.25 * fps)
    allowed = np.maximum(STILL, STILL_SHARE * rot.norm(gait))[:, None, None]
    allowed = np.hypot(allowed, NOISY_SPEED * noise.size)
    speeds = [rot.norm(side[..., :2] - drift[:, None, None, :2]) / allowed for side in sides]
    moving = (
        weight * np.maximum(speed, np.abs(side[..., 2]) / (LEVEL * allowed / STILL))
        for weight, speed, side in zip((1, ONE_SIDED, ONE_SIDED), speeds, sides, strict=False)
    )
    unrest = np.maximum(lift / (LOW + NOISY_HEIGHT * noise.size), reduce(np.minimum, moving))

    if noise.matters:
        # Something bears the weight, so the limits give way to the stillest foot.
        slack = np.clip(signals.blur(unrest.min(axis=(1, 2)), 0.05 * fps) / RESTING, 1, MOST_SLACK)
        unrest /= np.where(in_flight(hips, fps, leg_length), 1, slack)[:, None, None]
    # A heel that is peeling up or swinging round a planted ball has left the ground.
    turning = signals.blur(sides[0][:, :, HEEL] - sides[0][:, :, BALL], 2 * JITTER * fps)
    peel = np.maximum(rot.norm(turning) / PEEL_SPEED, lift[..., HEEL] / PEEL_HEIGHT)
    on_ball = unrest[..., BALL] < np.minimum(unrest[..., HEEL], 1)
    on_heel = unrest[..., HEEL] < np.minimum(unrest[..., BALL], 1)
    unrest[..., HEEL] = np.maximum(unrest[..., HEEL], peel * on_ball)
    # Nor is a ball down while a slow foot is still lowering it about the heel.
    unrest[..., BALL] = np.maximum(unrest[..., BALL], lift[..., BALL] / PEEL_HEIGHT * on_heel)

    down = layout.stack(stances.without_flicker(foot, fps) for foot in unrest.swapaxes(0, 1))
    steadied = smooth - signals.integral(drift / fps)[:, None, None]
    stances.join_scuffs(down, steadied, lift, fps)
    if noise.matters:
        down = stances.whole_stances(down.any(axis=2), steadied, fps, noise.size)
    going = rot.norm(gait)[:, None, None]
    keeping_pace = (going > RUNNING) & (reduce(np.minimum, speeds) * allowed < GRAZE_SHARE * going)
    stances.add_grazes(down, heights, lift, keeping_pace, fps)
    firm = down.any(axis=(1, 2))
    slides.extend_stances(down, steadied, (going * (going > STILL)).ravel(), fps)
    sliding = down.any(axis=(1, 2)) & ~firm
    stances.bridge_rolls(down, lift)
    stances.drop_raised(down, steadied, fps, noise.size)
    stances.drop_unloaded(down, steadied, postures, fps, noise.size)
    down[signals.distance_to(jumps.any(axis=1)) <= max(2 * JITTER * fps, 1)] = False
    pace = signals.blur(speeds[0] * allowed, 2 * JITTER * fps)[1:]
    pivoting = pace[..., BALL] > 2 * pace[..., HEEL] + 0.045 + 20 * noise.size
    heel_supports, toes = _on_heel(down, pivoting), stances.toe_offs(down, steadied, lift, fps)
    # A coarse clip's end frames may be still on one side only, and keep their whole numbers.
    overhang = stances.overhangs(down.any(axis=2), unrest.min(axis=2), fps) * (fps >= COARSE)
    drift, gait = (drift + climb) * leg_length, gait * leg_length
    return Contacts(noise, down, heel_supports, toes, overhang, drift, gait, postures, sliding)


def _jumps(hips: Array, fps: float) -> Array:
    """(frames, 3): how far the body is thrown onto each frame, at cuts between joined takes."""
    frames = np.arange(len(hips))
    moves = hips - layout.take(hips, frames - 1)
    usual = (layout.take(moves, frames - 1) + layout.take(moves, frames + 1)) / 2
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
    padded = layout.take(heights, np.arange(-2 * half, len(heights) + 2 * half))
    padded[: 2 * half], padded[2 * half + len(heights) :] = ends
    ground = signals.without_bumps(padded, half)
    return heights - ground[2 * half : 2 * half + len(heights)]


def _velocities(points: Array, around: Array, fps: float) -> list[Array]:
    """Around each frame and, where frames are few, before and after it.

    A sprint at 24 frames a second is down for two or three, and each is still on one side only.
    """
    if fps >= COARSE or len(points) < 3:
        return [around]
    moves, frames = np.diff(points, axis=0) * fps, np.arange(len(points))
    return [around, layout.take(moves, frames - 1), layout.take(moves, frames)]


def _calmer(one: Array, other: Array) -> Array:
    """The velocity that rises or falls less. On a keyed flat foot, rounding is not to choose."""
    return np.where(np.abs(other[..., 2:]) < np.abs(one[..., 2:]) - 1e-9, other, one)
