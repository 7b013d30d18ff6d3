"""An edit's second clip, where its joints differ from the first's. `names` are for messages."""

from dataclasses import replace

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.clip import Clip
from ...motion.rest_poses import mismatch
from ...slip.clean.ik_bones import move_followers
from ...slip.contacts.floor import find_floor
from ...slip.contacts.gait import Gait
from ..root_path import place_joint, root_path_of, travel_joint_of
from .character import Character, character_of
from .joint_turns import trunk_base
from .transfer import transfer


def retargeted(first: Gait, other: Gait, names: list[str]) -> Gait:
    """The other clip, on the first's skeleton."""
    target, source = as_bipeds(first, other, names)
    gait = transfer(source, target).gait
    clip = _rooted_like(target, gait)
    _fill_missing(clip, target, source)
    move_followers(clip, gait)
    return replace(gait.with_clip(clip), loop=gait.loop)


def as_bipeds(first: Gait, other: Gait, names: list[str]) -> list[Character]:
    """The two, if their joints differ so that only roles can match them. Otherwise none."""
    found = []
    if differences := mismatch(other.clip.skeleton, first.clip.skeleton):
        for gait, which in ((first, "the first"), (other, "it")):
            skinned = all(leg.sole for leg in gait.legs)  # so its rest pose was modelled
            try:
                found.append(character_of(gait, modelled=skinned, floor=find_floor(gait).height))
            except FootslipError as error:
                cause = f"{differences}. Nor can {which} be retargeted: {error.cause}"
                raise FootslipError(cause, file=names[1]) from error
    return found


def _rooted_like(character: Character, gait: Gait) -> Clip:
    """The same motion, with a root bone that travels or stays as in the character's own clip."""
    first, skeleton = character.gait, gait.clip.skeleton
    line = skeleton.lineage(trunk_base(character))
    hips = next((joint for joint in line if joint not in skeleton.fixed), line[-1])
    clip = gait.clip.copy()
    if not (above := skeleton.lineage(hips)[1:]):
        return clip
    clip.rotations[:, above] = first.clip.rotations[0, above]
    clip.translations[:, above] = first.clip.translations[0, above]
    if (carrier := travel_joint_of(first)) in above:
        path = root_path_of(gait)
        if gait.loop:  # whose path must end as it starts
            whole = gait.unrolled()
            path = root_path_of(whole).at(np.arange(len(whole.clip))[gait.loop.middle])
        place, turn = root_path_of(first).to_local(first.pose, carrier)
        clip = path.to_world(clip, carrier, place[0], turn[0])
    return place_joint(clip, hips, gait.pose.position(hips), gait.pose.rotation(hips))


def _fill_missing(out: Clip, target: Character, source: Character) -> None:
    """Parts that the source lacks, such as fingers, take their mean pose in the target's clip."""
    skeleton, roles = out.skeleton, target.humanoid.joints
    shared = (roles[role] for role in roles.keys() & source.humanoid.joints.keys())
    driven = {j for joint in shared for j in skeleton.lineage(joint)}
    driven.update(j for leg in target.gait.legs for j in skeleton.descendants(leg.ankle))
    still = np.ptp(out.rotations, axis=0).max(axis=1) < 1e-6
    missing = [j for j in skeleton.descendants(trunk_base(target)) if still[j] and j not in driven]
    own = rot.continuous(target.gait.clip.rotations[:, missing])
    out.rotations[:, missing] = rot.unit(own.mean(axis=0))
