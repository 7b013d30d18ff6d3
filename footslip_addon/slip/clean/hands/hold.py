"""Keep hands where they are put, by bending the arms and, where those are too short, the hips."""

from dataclasses import dataclass

import numpy as np

from ....motion import layout, signals, two_bone
from ....motion import rotations as rot
from ....motion.clip import Clip, Pose
from ....motion.rotations import Array
from ....motion.transforms import move_joint, turn_joint
from ...contacts.foot import BALL, HEEL, Foot, leftward
from ...contacts.gait import Gait
from ...contacts.legs import Leg, hips_joint
from ..foot_goals import CARRY, EDGE, rotation_correction
from ..ik_bones import move_followers
from ..settings import CleanSettings
from ..solver.kovar import FULL_REACH, radius, within_spheres

LEAST_SHIFT = 0.0003  # metres; a hand that needs less is left as it is
MOST_RISE = 0.06  # arm lengths; a wrist that rises or sinks by more rolls over its hand
SETTLING = 0.12  # seconds in which a hand is still coming down, or lifting
SMOOTHING = 0.08  # seconds, of the hips' shift


@dataclass(frozen=True, eq=False)
class HandGoal:
    arm: Leg
    held: Array  # (frames,)
    shift: Array  # (frames, 3) of the wrist, where it is held
    turn: Array  # (frames, 3) rotation vectors in the world

    @property
    def is_met(self) -> bool:
        return bool(rot.norm(self.shift[self.held]).max(initial=0) < LEAST_SHIFT)


def held_points(hands: Gait) -> Array:
    """(frames, hands, wrist and knuckles). A hand stays where it was until its fingers lift."""
    down = hands.contacts.down.copy()
    for stance in hands.stances:
        down[stance.stop : stance.off, stance.foot] = down[stance.stop - 1, stance.foot]
    return down


def planted_goal(
    gait: Gait, hand: Foot, down: Array, strength: Array, lift: Array, pins: Array | None = None
) -> HandGoal:
    """What takes (frames,) `strength` of the slide out of (frames, wrist and knuckles) `down`.

    The hand is first put back to the height that it had, by a (frames,) `lift`. It is held in the
    middle of its slide, or else where it is on the first of any (frames,) `pins` in its stance.
    """
    pins = np.zeros(len(down), bool) if pins is None else pins
    if loop := gait.loop:
        whole = planted_goal(gait.unrolled(), hand, *map(loop.repeat, (down, strength, lift, pins)))
        return HandGoal(hand.leg, *(x[loop.middle] for x in (whole.held, whole.shift, whole.turn)))
    pose, fps = gait.pose, gait.clip.fps
    wrist = pose.position(hand.leg.ankle)
    down = down & (strength > 0)[:, None]
    turn = rotation_correction(pose.rotation(hand.leg.ankle), down, fps, 0.0)
    turn *= signals.blur(strength, EDGE * fps)[:, None]
    reach = hand.points(pose) - wrist[:, None]
    wrist = wrist + lift[:, None] * rot.UP
    moves = np.diff(wrist[:, None] + rot.rotate(rot.from_rotvec(turn)[:, None], reach), axis=0)
    moves = np.where((down[1:, HEEL] & down[:-1, HEEL])[:, None], moves[:, HEEL], moves[:, BALL])
    moves *= np.minimum(strength[1:], strength[:-1])[:, None]
    shift, held = layout.running_sum(-moves), down.any(axis=1)
    for start, stop in signals.runs(held):
        own = shift[start:stop]
        if (start == 0) != (stop == len(held)):  # the clip's end stays, to meet whatever it met
            own -= own[0 if start == 0 else -1].copy()
        else:
            places = own[pins[start:stop]][:1] if pins[start:stop].any() else own
            own -= np.append(
                (places.min(axis=0) + places.max(axis=0))[:2] / 2, np.median(own[:, 2])
            )
    most = MOST_RISE * hand.leg.length
    shift[:, 2] = shift[:, 2].clip(-most, most) * signals.inside(held, SETTLING * fps)
    return HandGoal(hand.leg, held, shift + lift[:, None] * rot.UP, turn)


def hold_hands(gait: Gait, goals: list[HandGoal], settings: CleanSettings) -> tuple[Clip, Array]:
    """The edited clip, and how far its hips moved, as (frames, 3). Planted feet stay."""
    if loop := gait.loop:
        whole = gait.unrolled()
        goals = [
            HandGoal(x.arm, loop.repeat(x.held), *map(loop.repeat_vectors, (x.shift, x.turn)))
            for x in goals
        ]
        clip, hips = hold_hands(whole, goals, settings)
        return loop.rolled_up(whole.clip, clip), hips[loop.middle]
    out, pose, fps = gait.clip.copy(), gait.pose, gait.clip.fps
    feet, hips = _standing(gait), hips_shift(gait, goals)
    hips = rot.unit(hips) * np.minimum(rot.norm(hips), settings.max_hips * gait.leg_length)[:, None]
    move_joint(out, pose, hips_joint(out, gait.legs), hips)
    for goal in goals + feet if hips.any() else goals:
        if goal.is_met and not hips[goal.held].any():
            continue
        chain, now = goal.arm.chain, Pose(out)
        shift = signals.fade_outward(goal.shift - hips, goal.held, settings.fade * fps, CARRY * fps)
        top = now.position(chain[0])
        span: Array = now.position(chain[2]) + shift - top
        span = (
            rot.unit(span) * np.minimum(rot.norm(span), radius(pose, goal.arm, FULL_REACH))[:, None]
        )
        reach_with(out, gait, goal.arm, top + span)
        turn_joint(out, Pose(out), chain[2], goal.turn)
    move_followers(out, gait)
    return out, hips


def reach_with(out: Clip, gait: Gait, limb: Leg, target: Array) -> None:
    """As `two_bone.reach`. In a limb that never bends, a knee points forwards and an elbow back."""
    way = 1 if limb in gait.legs else -1
    two_bone.reach(out, limb.chain, target, way * leftward(gait.pose, gait.legs))


def _standing(gait: Gait) -> list[HandGoal]:
    """The planted feet, which are to stay."""
    down, still = gait.contacts.down.any(axis=2) | gait.contacts.toes, np.zeros((len(gait.clip), 3))
    return [HandGoal(leg, own, still, still) for leg, own in zip(gait.legs, down.T, strict=True)]


def hips_shift(gait: Gait, goals: list[HandGoal]) -> Array:
    """(frames, 3): a smooth shift of the hips that lets every held hand and foot reach."""
    pose = gait.pose
    spheres: list[tuple[Array, Array]] = [
        (
            pose.position(goal.arm.ankle) + goal.shift - pose.position(goal.arm.hip),
            np.where(goal.held, radius(pose, goal.arm, FULL_REACH) + LEAST_SHIFT, np.inf),
        )
        for goal in goals + _standing(gait)
    ]
    shift = within_spheres(spheres, np.zeros((len(pose.clip), 3)))
    for _ in range(4 if shift.any() else 0):
        shift = within_spheres(spheres, signals.blur(shift, SMOOTHING / 2 * pose.clip.fps))
    return shift
