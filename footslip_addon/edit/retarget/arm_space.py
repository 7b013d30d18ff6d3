"""Swing a stout character's arms out, where they would hang inside its trunk."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Skeleton
from ...motion.skin import Skin
from .character import Character
from .joint_turns import Turns
from .roles import SIDES
from .t_pose import OUTWARD, arm_chain, both_arms

FLANK = (0.35, 1.0)  # arm lengths below the shoulders; higher up, the arm joins the trunk
MOST_OF = 0.9  # of the flank's vertices; the rest may be a pouch, or the hem of a cape
RAISED = np.radians([50, 90])  # from hanging, between which an upper arm is let be
SMOOTHING = 0.08  # seconds


def with_girth(
    character: Character, skeleton: Skeleton, read_skin: Callable[[set[int]], Skin | None]
) -> Character:
    """The skin is on `skeleton`, which has the character's joints in any order, units and axes."""
    whole = character.attached[0] if character.attached else character
    arms, roles, body = both_arms(whole.humanoid), whole.humanoid.joints, whole.body
    if not (arms and "chest" in roles and whole.gait.legs[0].sole):
        return character
    own = list(range(len(body)))  # joints may have no names
    if skeleton.names != body.names:
        own = [skeleton.names.index(name) for name in body.names]
    spine = body.chain(body.fork(roles["hips"], roles["chest"]), roles["chest"])
    trunk = [own[joint] for joint in (roles["hips"], *spine)]
    if not (skin := read_skin(set(trunk))):
        return character
    rest = skeleton.rest_positions()[own]
    shoulders, arm = rest[[each.upper for each in arms]], arms[0]
    length = rot.norm(np.diff(rest[[arm.upper, arm.middle, arm.end]], axis=0)).sum()
    middle, left = shoulders.mean(axis=0), rot.unit(shoulders[0] - shoulders[1])
    hips = rest[[leg.hip for leg in whole.gait.legs]].mean(axis=0)
    points = skin.points[(skin.weights * np.isin(skin.joints, trunk)).sum(axis=1) > 0.5] - middle
    below = points @ rot.unit(rot.across(hips - middle, left))
    angles = np.arctan2(np.abs(points @ left) - (shoulders[0] - middle) @ left, below)
    if not (flank := (FLANK[0] * length < below) & (below < FLANK[1] * length)).any():
        return character
    spread = max(float(np.quantile(angles[flank], MOST_OF)), 0.0)
    attached = character.attached and (replace(whole, arm_spread=spread), character.attached[1])
    return replace(character, arm_spread=spread, attached=attached)


def spread_arms(turns: Turns, target: Character, most: float, fps: float) -> None:
    """Change `turns`, by at most so many radians. Each arm turns as a whole, at its shoulder."""
    if not (most := min(most, target.arm_spread)):
        return
    body, places = target.body, target.places
    for side in SIDES:
        arm = arm_chain(target.humanoid, side)
        assert arm
        chest = next(turns[j] for j in body.lineage(target.humanoid.joints["chest"]) if j in turns)
        upper, lower = (
            rot.unrotate(
                chest, rot.rotate(turns.get(top, turns[arm[0]]), places[end] - places[top])
            )
            for top, end in (arm[:2], arm[1:])
        )
        out = np.minimum(*(rot.unit(bone) @ OUTWARD[side] for bone in (upper, upper + lower)))
        lacking = (target.arm_spread - np.arcsin(out.clip(-1, 1))).clip(0, most)
        raised = np.arccos(np.clip(-rot.unit(upper)[:, 2], -1, 1))
        lacking *= signals.ease_out((raised - RAISED[0]) / np.ptp(RAISED))
        axis = rot.rotate(chest, rot.cross(OUTWARD[side], rot.UP))
        outwards = rot.from_rotvec(axis * signals.blur(lacking, SMOOTHING * fps)[:, None])
        for joint in turns.keys() & {arm[0], *body.descendants(arm[0])}:
            turns[joint] = rot.multiply(outwards, turns[joint])
