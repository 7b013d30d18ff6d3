"""Put a motion on another character, with the slip that it has and no other.

Legs and feet of other proportions slide by centimetres in each step if they only copy the source's
rotations. So the target's feet are planted, and are then given back, to scale, what the same
planting takes from the source's.
"""

from dataclasses import replace

from ...motion import rotations as rot
from ...motion import two_bone
from ...motion.clip import Pose
from ...motion.transforms import move_joint, turn_joint
from ...slip.contacts.foot import leftward
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import hips_joint
from .character import Character
from .retarget import planted_like, planted_transfer, with_spans


def retarget_with_slip(source: Character, target: Character) -> Gait:
    """Nothing of the source is repaired. The result has the source's frames and contacts."""
    source = source.attached[0] if source.attached else source
    if target.attached:
        whole, change = target.attached
        return change.undo(retarget_with_slip(source, whole))
    planted, gait = planted_transfer(source, target)
    own, out = source.gait, planted.clip.copy()
    held = Pose(planted_like(source, with_spans(own, source), source.floor).clip)
    pose, scale = Pose(planted.clip), gait.leg_length / own.leg_length

    hips = [leg.hip for leg in own.legs]
    shift = (own.pose.positions(hips) - held.positions(hips)).mean(axis=1)
    move_joint(out, pose, hips_joint(out, gait.legs), scale * shift)
    for theirs, leg in zip(own.legs, gait.legs, strict=False):
        slide = own.pose.position(theirs.ankle) - held.position(theirs.ankle)
        goal = pose.position(leg.ankle) + scale * slide
        two_bone.reach(out, leg.chain, goal, leftward(pose, gait.legs))
        swivel = rot.between(held.rotation(theirs.ankle), own.pose.rotation(theirs.ankle))
        turn_joint(out, Pose(out), leg.ankle, rot.to_rotvec(swivel))
    return replace(gait.with_clip(out), loop=gait.loop, spans=None)
