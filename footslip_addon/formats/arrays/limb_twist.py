"""The twist of limbs, which positions show only in part: hinged knees and elbows, and flat feet.

Points are (frames, 3) with Z up, and rotations are (frames, 4) in the world.
"""

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import UP, Array

LEFT, FORWARD = np.array([1.0, 0.0, 0.0]), np.array([0.0, -1.0, 0.0])  # of a body at rest

BENT = (8.0, 35.0)  # degrees over which a limb comes to show the axis of its hinge
TWIST_CARRIED = 0.25  # seconds that twist is carried into frames where the limb is straight
LIFTED = (0.03, 0.12)  # leg lengths over which a foot leaves the floor
TOES_SPRING = 0.05  # seconds over which bent toes straighten in the air
STEEPEST_FOOT = np.radians(55)  # from the ankle down to the ball, when it lies flat


def frame(first: Array, second: Array, onto: Array, towards: Array) -> Array:
    """The rotation that takes the unit vector `first` along `onto`, and `second` near `towards`."""

    def axes(a: Array, b: Array) -> Array:
        a = rot.unit(a)
        b = rot.unit(rot.across(b, a))
        return np.stack([a, b, rot.cross(a, b)], axis=-1)

    return rot.from_matrix(axes(onto, towards) @ axes(first, second).T)


def _ramp(values: Array, low: float, high: float) -> Array:
    """Eases from 0 at `low` to 1 at `high`."""
    return 1 - signals.ease_out((values - low) / (high - low))


def hinged(
    points: Array, body: Array, along: Array, bend: Array, fps: float
) -> tuple[Array, Array]:
    """The rotations of a limb's two bones, from its three joints and then any ball of the foot.

    At rest the limb points `along`, and its lower bone flexes towards `bend`. It hangs from a body
    with the rotation `body`.
    """
    upper, lower, *foot = rot.unit(np.diff(points, axis=0))
    # Swung from the middle of its range, the bone never reaches the pole where twist is undefined.
    middle = rot.unit(along + 0.6 * FORWARD)
    swing = rot.multiply(rot.arc(middle, rot.unrotate(body, upper)), rot.arc(along, middle))
    untwisted, axis = rot.multiply(body, swing), rot.cross(along, bend)

    def twist(hinge: Array) -> Array:
        """As a complex number, whose size is that of the hinge across the bone."""
        local = rot.unrotate(untwisted, hinge)
        return local @ axis + 1j * (local @ rot.cross(along, axis))

    shown = twist(rot.cross(upper, lower))
    flexion = np.degrees(np.arctan2(np.abs(shown), rot.dot(upper, lower)))
    usual = 0.3 + (twist(rot.cross(foot[0], lower)) if foot else np.zeros(len(upper)))
    usual = np.exp(1j * np.angle(usual))
    beyond = np.angle(shown / usual)
    # A limb that is locked past straight shows the axis backwards. An arm may truly twist so far.
    possible = _ramp(np.degrees(np.abs(beyond)), *((110, 60) if foot else (150, 100)))
    trust = _ramp(flexion, *BENT) * np.maximum(possible, _ramp(flexion, 45, 80))
    trust *= _ramp(flexion, 179, 170)
    seen = trust * np.exp(1j * beyond)
    near = signals.blur(np.column_stack([seen.real, seen.imag]), TWIST_CARRIED * fps) @ [1, 1j]
    beyond = np.angle(seen + (1 - trust) * np.exp(1j * np.angle(near + 0.02)))
    turn = rot.multiply(untwisted, rot.about_axis(along, np.angle(usual) + beyond))
    return turn, rot.multiply(rot.arc(upper, lower), turn)


def flat_feet(points: Array, shin: Array, leg_length: float, fps: float) -> tuple[Array, Array]:
    """The rotations of a foot and its toes, from its ankle and then any ball.

    On the floor the sole does not roll and the toes lie level. In the air they follow the shin.
    """
    heights = points[..., 2].T / leg_length
    lowest = heights.min(axis=1)
    down = _ramp(lowest - signals.without_bumps(lowest, round(fps)), *LIFTED[::-1])
    left, upright = rot.rotate(shin, LEFT), rot.rotate(shin, UP)[:, 2]
    if len(points) == 1:
        level = frame(UP, LEFT, np.broadcast_to(UP, left.shape), left)
        foot = rot.towards(shin, level, down * _ramp(upright, 0.3, 0.7))
        return foot, foot
    along = rot.unit(points[1] - points[0])
    slope = np.arcsin(np.clip(-along[:, 2], -1, 1))
    if (standing := upright > 0.75).any():
        ankle = heights[:, 0] - signals.without_bumps(heights[:, 0], round(fps))
        cost = ankle + np.abs(np.diff(slope, append=slope[-1])) * fps / 50 + (1 - down)
        pitch = np.median(slope[standing & (cost <= np.quantile(cost[standing], 0.25))])
    else:
        pitch = np.median(np.arcsin(np.clip(-rot.unrotate(shin, along)[:, 2], -1, 1)))
    pitch = np.clip(pitch, 0, STEEPEST_FOOT)
    rest = np.cos(pitch) * FORWARD - np.sin(pitch) * UP
    # An ankle turns about the shin and then pitches. A pointed foot shows nothing of the first.
    local = rot.unrotate(shin, along)
    yaw = np.arctan2(local[:, 0], -local[:, 1]) * _ramp(-local[:, 1], 0.1, 0.45)
    left = rot.unit(
        rot.across(rot.rotate(rot.multiply(shin, rot.about_axis(UP, yaw)), LEFT), along)
    )
    level = rot.cross(UP, along)
    flat = down * _ramp(rot.dot(left, level), 0.25, 0.6) * _ramp(upright, 0.1, 0.5)
    foot = frame(rest, LEFT, along, left + flat[:, None] * (rot.unit(level) - left))
    sole = rot.rotate(foot, FORWARD)[:, 2]
    bent = np.arcsin(np.clip(-sole, 0, 0.85)) * down * _ramp(upright, 0.1, 0.5)
    bent = np.maximum(bent, signals.blur(bent, TOES_SPRING * fps))
    return foot, rot.multiply(foot, rot.about_axis(LEFT, -bent))
