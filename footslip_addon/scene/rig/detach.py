"""Free an armature from the other objects that its bones follow, for one action only.

The constraints are keyed off in that action, so neither they nor those objects are changed.
"""

from collections.abc import Iterable

import numpy as np
from bpy.types import Constraint, Object, PoseBone, Scene

from ...motion.rotations import Array
from ...notes import Note
from .. import keys
from ..sampling import bone_rotations, sampler
from .action_copy import ActionCopy
from .channels import bone_name, from_quaternions, rotation_property
from .controls import influencing_bones
from .motion_sources import driven_paths, followed_objects

MOST_NAMED = 3
UNCHANGED = 1e-5  # of a channel's value


def outside_constraints(obj: Object, names: Iterable[str]) -> list[Constraint]:
    """Those by which other objects move these bones."""
    bones = influencing_bones(obj, list(names))
    return [each for bone in bones for each in bone.constraints if followed_objects(each)]


def notes_on(constraints: list[Constraint]) -> tuple[Note, ...]:
    """For the user, while the constraints are still on."""
    names = sorted({target.name for each in constraints for target in followed_objects(each)})
    if len(names) > MOST_NAMED + 1:
        names[MOST_NAMED:] = [f"{len(names) - MOST_NAMED} other objects"]
    return (Note("detached", targets=", ".join(names)),) if names else ()


def turn_off(action_copy: ActionCopy, constraints: list[Constraint], frame: float) -> None:
    obj = action_copy.object
    driven = driven_paths(obj)
    for each in constraints:
        name, value = ("influence", 0.0) if each.path_from_id("mute") in driven else ("mute", 1.0)
        action_copy.hold({each.path_from_id(name): np.array([value])}, frame)
        keys.set_value(obj, each.path_from_id(name), 0, value)


def visual_channels(
    obj: Object, scene: Scene, frames: Array, constraints: list[Constraint]
) -> dict[str, Array]:
    """By path, the (frames, components) values that pose the bones as these constraints do."""
    bones = list(dict.fromkeys(bone for each in constraints for bone in _moved_by(obj, each)))
    if not bones:
        return {}
    local, keyed = np.empty((2, len(frames), len(bones), 4, 4))
    with sampler(scene, obj) as sampled:
        for row, frame in enumerate(frames):
            evaluated = obj.evaluated_get(sampled.at(frame))
            for k, bone in enumerate(evaluated.pose.bones[each.name] for each in bones):
                keyed[row, k], local[row, k] = (
                    bone.matrix_basis,
                    evaluated.convert_space(
                        pose_bone=bone, matrix=bone.matrix, from_space="POSE", to_space="LOCAL"
                    ),
                )
    found = {}
    for bone, own, old in zip(bones, local.swapaxes(0, 1), keyed.swapaxes(0, 1), strict=True):
        rotation = from_quaternions(bone, bone_rotations(own))
        found[bone.path_from_id(rotation_property(bone))] = rotation
        if not bone.bone.use_connect and np.abs(own - old)[:, :3, 3].max() > UNCHANGED:
            found[bone.path_from_id("location")] = own[:, :3, 3]
        scale, old_scale = (np.linalg.norm(each[:, :3, :3], axis=1) for each in (own, old))
        if np.abs(scale - old_scale).max() > 10 * UNCHANGED:
            found[bone.path_from_id("scale")] = scale
    return found


def _moved_by(obj: Object, constraint: Constraint) -> list[PoseBone]:
    bone = obj.pose.bones[bone_name(constraint.path_from_id())]
    if constraint.type not in ("IK", "SPLINE_IK"):
        return [bone]
    line = [bone, *bone.parent_recursive][0 if getattr(constraint, "use_tail", True) else 1 :]
    return line[: constraint.chain_count or None]
