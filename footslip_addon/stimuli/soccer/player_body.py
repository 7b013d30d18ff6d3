"""A soccer player's body, and its poses: the run cycle, and kicks laid over it.

It is fifteen boxes on fifteen joints, is posed from its toes, and faces −Y.
"""

from dataclasses import dataclass

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Skeleton, at_rest
from ...motion.generate.walk import ANKLE_HEIGHT, SHIN, THIGH, X, Y, Z, solve_leg
from ...motion.resampling import monotone
from ...motion.rotations import Array

HEIGHT = THIGH + SHIN + ANKLE_HEIGHT  # of the hips
REACH = 0.997 * (THIGH + SHIN)
TOE = np.array([0.0, -0.19, -ANKLE_HEIGHT])  # the sole's front edge, from the ankle
SIDES = np.array([1.0, -1.0])  # of X: left, right
HIPS = 0.1 * SIDES[:, None] * X

POSES, STANCE_POSES = 30, 10  # poses from a foot's landing to its next, and to its lift-off
LANDS, LEAVES = 0.8, -1.2  # how far it is then ahead of the hips, in spans
LONGEST_SPAN, SPAN_SHARE = 0.42, 0.3  # metres, and of the stride
TURNING = 0.25  # metres that a radian of turning counts as, so that it steps round on the spot
STOPPING = 1.5  # metres by which the stride may change in one metre
FOOT_OFFSET = 0.075  # metres from the path to each foot
FULL_SPEED = 5.0  # m/s, from which the poses are played at their full size

BALL_RADIUS = 0.11  # metres
CONTACT = 0.07  # the height at which the toes meet the ball
BACKSWING, FOLLOW, FADE = 0.15, 0.12, 0.13  # seconds
SAME_SWING = 0.5  # seconds; kicks that come sooner are made in one movement, with one foot
MAX_TWIST, MAX_SPLAY = np.radians([100, 70])
MAX_SWERVE = np.radians(50)  # from the line to the ball towards the way that it leaves
COMFORTABLE, FARTHEST = 0.6, 1.0  # metres to the ball; between them the foot loses that freedom
LOWEST_HIPS = 0.55


def _joints() -> list[tuple[str, str, Array, Array, tuple[float, float, float]]]:
    """Each joint's name, parent and offset, and the middle and size of its box, in metres."""
    joints = [
        ("Torso", "", HEIGHT * Z, 0.26 * Z, (0.38, 0.21, 0.6)),
        ("Neck", "Torso", 0.56 * Z, 0.03 * Z, (0.1, 0.1, 0.08)),
        ("Head", "Neck", 0.07 * Z, 0.115 * Z - 0.01 * Y, (0.18, 0.21, 0.23)),
    ]
    for side, x, hip in zip(("Left", "Right"), SIDES, HIPS, strict=True):
        joints += [
            (f"{side}Arm", "Torso", 0.245 * x * X + 0.51 * Z, -0.13 * Z, (0.1, 0.11, 0.32)),
            (f"{side}ForeArm", f"{side}Arm", -0.29 * Z, -0.125 * Z, (0.08, 0.09, 0.25)),
            (f"{side}Hand", f"{side}ForeArm", -0.25 * Z, -0.07 * Z, (0.04, 0.09, 0.14)),
            (f"{side}UpLeg", "Torso", hip, -THIGH / 2 * Z, (0.16, 0.17, THIGH)),
            (f"{side}Leg", f"{side}UpLeg", -THIGH * Z, -SHIN / 2 * Z, (0.12, 0.13, SHIN)),
            (f"{side}Foot", f"{side}Leg", -SHIN * Z, -0.06 * Y - 0.04 * Z, (0.11, 0.26, 0.08)),
        ]
    return joints


_NAMES, _PARENTS, _OFFSETS, _MIDDLES, _SIZES = zip(*_joints(), strict=True)
MIDDLES, SIZES = np.array(_MIDDLES), np.array(_SIZES)
JOINT = {name: index for index, name in enumerate(_NAMES)}
FEET = JOINT["LeftFoot"], JOINT["RightFoot"]
_TIPS = 2 * MIDDLES * ~np.isin(_NAMES, _PARENTS)[:, None]  # only the last joints have tips
_TIPS[list(FEET)] = TOE
SKELETON = Skeleton(_NAMES, tuple(JOINT.get(p, -1) for p in _PARENTS), np.array(_OFFSETS), _TIPS)


@dataclass(eq=False)
class Posture:
    """A player's poses, in axes that travel and turn with it. In metres and radians."""

    toes: Array  # (frames, feet, 5): x, y, z, the foot's yaw, and its pitch with toes down
    planted: Array  # (frames, feet): how much the hips must keep that foot in reach
    height: Array  # (frames,), of the hips
    twist: Array  # (frames,): the torso's turn about Z
    lean: Array  # (frames,): the torso's pitch forwards
    arms: Array  # (frames, arms, 3): back, outwards, and the elbow's bend

    @staticmethod
    def standing(frames: int) -> "Posture":
        toes = np.tile(np.pad(HIPS + TOE * Y, ((0, 0), (0, 2))), (frames, 1, 1))
        arms, (twist, lean) = np.tile([0.0, 0.08, 0.15], (frames, 2, 1)), np.zeros((2, frames))
        return Posture(toes, np.zeros((frames, 2)), np.full(frames, HEIGHT), twist, lean, arms)

    def feet(self) -> tuple[Array, Array]:
        """(frames, feet, 3) from each hip to its ankle, and the feet's rotations."""
        turns = rot.from_euler(self.toes[..., 3:], (2, 0))
        hips = rot.rotate(rot.about_axis(Z, self.twist)[:, None], HIPS)
        ankles = self.toes[..., :3] - rot.rotate(turns, TOE)
        return ankles - hips - self.height[:, None, None] * Z, turns

    def overreach(self) -> Array:
        """(frames, feet): how far the hips would have to sink for the leg to reach."""
        reach = self.feet()[0]
        upright = np.sqrt(np.maximum(REACH**2 - rot.norm(rot.horizontal(reach)) ** 2, 0))
        return np.maximum(-reach[..., 2] - upright, 0)

    def clip(self, fps: float) -> Clip:
        clip = at_rest(SKELETON, len(self.height), fps)
        torso = rot.from_euler(np.column_stack([self.twist, self.lean]), (2, 0))
        clip.translations[:, 0, 2], clip.rotations[:, 0] = self.height, torso
        reaches, turns = self.feet()
        for k, (side, foot) in enumerate(zip(SIDES, FEET, strict=True)):
            yaw = rot.about_axis(Z, self.toes[:, k, 3])
            thigh, knee = solve_leg(rot.unrotate(yaw, reaches[:, k]))
            thigh = rot.multiply(yaw, thigh)
            back, out, elbow = self.arms[:, k].T
            ankle = rot.multiply(rot.inverse(rot.multiply(thigh, knee)), turns[:, k])
            shoulder = np.column_stack([back, -side * out])
            clip.rotations[:, foot - 5] = rot.from_euler(shoulder, (0, 1))
            clip.rotations[:, foot - 4] = rot.about_axis(X, -elbow)
            clip.rotations[:, foot - 2] = rot.multiply(rot.inverse(torso), thigh)
            clip.rotations[:, foot - 1], clip.rotations[:, foot] = knee, ankle
        return clip


def _cycle() -> Array:
    """(POSES + 1, 5): a foot's spans ahead, lift and pitch, its arm's swing, and the hips' bob."""
    pose = np.arange(POSES + 1.0)
    stance = np.minimum(pose / STANCE_POSES, 1)
    s = np.maximum(pose - STANCE_POSES, 0) / (POSES - STANCE_POSES)  # how far through the swing
    ahead = LANDS + (LEAVES - LANDS) * (stance - 1 + signals.ease_out(s))
    ahead -= 4.2 * s * (1 - s) * (1 - 2 * s)
    lift = 2.1 * s * (1 - s) ** 2 + 0.35 * s**2 * (1 - s)
    pitch = (0.9 * stance**2.5 + 5 * s * (1 - s)) * signals.ease_out(s / 0.9)
    turn = 2 * np.pi * pose / POSES
    return np.column_stack([ahead, lift, pitch, np.cos(turn + 0.55), -np.cos(2 * turn - 1.8)])


CYCLE = _cycle()


def running(places: Array, yaws: Array, fps: float) -> Posture:
    """Run along (frames, 3) positions with no jumps. The (frames,) `yaws` are radians from −Y.

    Thirty poses make two steps, and their phase goes by the distance covered. A foot is placed on
    the player's own path, so many metres ahead or behind. While it is planted, it falls behind by
    just what the player advances, so it stands still at any speed and in any turn.
    """
    steps = rot.norm(np.diff(places, axis=0)) + TURNING * np.abs(np.diff(yaws)) + 1e-9
    covered, posture = np.append(0, steps.cumsum()), Posture.standing(len(places))
    speed = np.gradient(covered) * fps
    # Metres in two steps. People go faster mostly by longer ones.
    strides, slope = 0.6 + 0.75 * signals.blur(speed, 0.15 * fps) ** 0.85, STOPPING * covered
    # The steps shorten before a stop, or it would end in a sprinter's split.
    strides = np.minimum.accumulate(strides - slope) + slope
    strides = np.minimum.accumulate((strides + slope)[::-1])[::-1] - slope
    phase = np.append(0, (2 * steps / (strides[1:] + strides[:-1])).cumsum())
    vigour = np.minimum(signals.blur(speed, 0.06 * fps) / FULL_SPEED, 1) ** 0.7

    track = np.column_stack([places[:, :2], yaws])
    for foot, side in enumerate(SIDES):
        cycles = np.arange(-2, np.ceil(phase[-1]) + 3) + foot / 2
        before, after = np.minimum(cycles, 0), np.maximum(cycles - phase[-1], 0)
        plants = np.interp(cycles, phase, covered) + (before * strides[0] + after * strides[-1])
        gaps = np.diff(plants, prepend=-np.inf, append=np.inf)
        spans = np.minimum(SPAN_SHARE * np.minimum(gaps[1:], gaps[:-1]), LONGEST_SPAN)
        events = (plants[:, None] - spans[:, None] * [LANDS, LEAVES]).ravel()
        poses = (POSES * np.arange(len(cycles))[:, None] + [0, STANCE_POSES]).ravel()
        index = np.interp(covered, events, poses) % POSES
        ahead, lift, pitch, _, _ = signals.at_rows(CYCLE, index).T
        distances = covered + ahead * np.interp(covered, events, spans.repeat(2))
        x, y, yaw = _track_at(track, covered, distances).T
        offset = np.array([side * FOOT_OFFSET, 0.7 * TOE[1], 0])
        beside = rot.rotate(rot.about_axis(rot.UP, yaw), offset)
        toe = np.column_stack([x, y, lift * vigour]) + beside - places
        toe = rot.unrotate(rot.about_axis(rot.UP, yaws), toe)
        posture.toes[:, foot] = np.column_stack([toe, yaw - yaws, pitch * vigour])
        posture.planted[:, foot] = index <= STANCE_POSES

        # The arms and hips keep even time, however long the feet are planted.
        even = (phase - foot / 2 + LANDS / (LANDS - LEAVES) * STANCE_POSES / POSES) % 1 * POSES
        swing, bob = signals.at_rows(CYCLE[:, 3:], even).T
        posture.arms[:, foot, 0] = (0.85 * swing + 0.1) * vigour
        posture.arms[:, foot, 2] += (1.3 - 0.3 * swing) * vigour
    posture.height = HEIGHT - 0.005 + (0.03 * bob - 0.04) * vigour
    posture.lean = 0.2 * vigour**2
    return posture


def _track_at(track: Array, covered: Array, distances: Array) -> Array:
    """The track at these distances. Past its ends it goes straight on."""
    within = np.clip(distances, 0, covered[-1])
    found = signals.at_knots(track, covered, within)
    lengths = covered[[1, -1]] - covered[[0, -2]]
    tangents = (track[[1, -1]] - track[[0, -2]]) / lengths[:, None] * [1, 1, 0]
    return found + (distances - within)[:, None] * tangents[(distances > 0).astype(int)]


def _yaw(direction: Array) -> float:
    """The angle of a direction from −Y, in radians."""
    return float(np.arctan2(direction[0], -direction[1]))


def _direction(yaw: float) -> Array:
    return np.array([np.sin(yaw), -np.cos(yaw), 0.0])


def add_kicks(posture: Posture, frames: Array, balls: Array, aims: Array, fps: float) -> Array:
    """Add kicks on these (kicks,) frames, and return each one's foot: 0 is the left.

    The ball is at `balls` and leaves along `aims`, both (kicks, 3) in the player's own axes.
    Each time the foot swings back, meets the ball by inverse kinematics, and follows through.
    """
    feet, every_row = np.zeros(len(frames), int), np.arange(len(posture.height))
    breaks = np.flatnonzero(np.diff(frames) > SAME_SWING * fps) + 1
    for group in np.split(np.arange(len(frames)), breaks):
        feet[group] = foot = 0 if balls[group, 0].sum() > 0 else 1
        first, last = frames[group[[0, -1]]] + np.array([-BACKSWING, FOLLOW]) * fps
        contacts = np.array([_contact(balls[k], aims[k], foot) for k in group])
        back, through = contacts[0].copy(), contacts[-1].copy()
        back[:3] = HIPS[foot] - 0.4 * _direction(back[3]) + 0.25 * rot.UP
        through[:3] += 0.2 * rot.unit(aims[group[-1]]) + 0.25 * rot.UP
        back[4], through[4] = 1.3, -0.1
        when, keys = np.hstack([first, frames[group], last]), np.vstack([back, contacts, through])
        rows = every_row[max(int(first - FADE * fps), 0) : int(last + FADE * fps) + 2]
        share = signals.ease_out(np.maximum(first - rows, rows - last) / (FADE * fps))
        wanted = np.column_stack([monotone(np.column_stack([when, k]), rows) for k in keys.T])
        posture.toes[rows, foot] += share[:, None] * (wanted[:, :5] - posture.toes[rows, foot])
        posture.planted[rows, foot] *= share == 0
        posture.twist[rows] += share * (wanted[:, 5] - posture.twist[rows])
        posture.lean[rows] *= 1 - share
        posture.arms[rows, :, 1] += share[:, None] * np.where(SIDES[foot] == SIDES, 0.35, 0.8)
    return feet


def _contact(ball: Array, aim: Array, foot: int) -> Array:
    """(6,): the row of `Posture.toes` that meets the ball, and the torso's twist."""
    extension = min(float(rot.norm(ball)) / COMFORTABLE, 1)
    twist = float(np.clip(_yaw(ball), -MAX_TWIST, MAX_TWIST)) * extension
    line = ball - rot.rotate(rot.about_axis(rot.UP, twist), HIPS[foot])
    freedom = MAX_SWERVE * np.clip((FARTHEST - rot.norm(line)) / (FARTHEST - COMFORTABLE), 0, 1)
    yaw = _yaw(line) + np.clip(rot.wrap(np.array(_yaw(aim) - _yaw(line))), -freedom, freedom)
    radius = np.sqrt(BALL_RADIUS**2 - (BALL_RADIUS - CONTACT) ** 2)  # at the height of the toes
    toe = ball - radius * _direction(yaw) + CONTACT * rot.UP
    splay = np.clip(rot.wrap(yaw - twist), -MAX_SPLAY, MAX_SPLAY)
    return np.hstack([toe, twist + splay, 0.2, twist])


def lower_hips(posture: Posture, frames: Array, feet: Array, fps: float) -> None:
    """Lower the hips until planted feet reach the ground, and these kicking `feet` the ball."""
    overreach = posture.overreach()
    drop = signals.envelope((overreach * posture.planted).max(axis=1), 0.04 * fps)
    reach = int(0.3 * fps) + 1
    for frame, foot in zip(frames, feet, strict=True):
        rows = np.arange(max(frame - reach, 0), min(frame + reach + 1, len(drop)))
        lunge = overreach[frame, foot] * signals.ease_out(np.abs(rows - frame) / reach)
        drop[rows] = np.maximum(drop[rows], lunge)
    posture.height = np.maximum(posture.height - drop, LOWEST_HIPS)
