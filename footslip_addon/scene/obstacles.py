"""Refuse a rig whose legs are moved by more than its action, since its pose would be misread."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Object, PoseBone

from ..errors import FootslipError
from . import compat, keys

_TRANSFORMS = ("location", "rotation_", "scale", "delta_")


def check_plain(obj: Object, bones: list[PoseBone]) -> None:
    if cause := next(_obstacles(obj, bones), None):
        raise FootslipError(
            f"{cause}. Footslip reads bones that only their action moves; "
            "bake the motion into the bones first"
        )


def _obstacles(obj: Object, bones: list[PoseBone]) -> Iterator[str]:
    animation = obj.animation_data
    holder = obj
    while holder:
        drivers = holder.animation_data.drivers if holder.animation_data else ()
        curves = [*compat.fcurves(holder), *drivers]
        moves = (c for c in curves if c.data_path.startswith(_TRANSFORMS) and not c.mute)
        if any(c.driver or np.ptp(keys.key_points(c)[:, 1].tolist() or [0]) > 1e-6 for c in moves):
            yield f"the object {holder.name} is animated"
        if _constrained(holder):
            yield f"the object {holder.name} has a constraint"
        holder = holder.parent
    layered = animation.use_nla and any(t.strips and not t.mute for t in animation.nla_tracks)
    if layered or animation.action_influence < 1:
        yield "the NLA mixes other motion with the action"
    for bone in bones:
        path, data = bone.path_from_id(), bone.bone
        if _constrained(bone):
            yield f"the bone {bone.name} has a constraint"
        if any(driver.data_path.startswith(f"{path}.") for driver in animation.drivers):
            yield f"the bone {bone.name} has a driver"
        if not (data.use_inherit_rotation and data.use_local_location):
            yield f"the bone {bone.name} has Inherit Rotation or Local Location off"
        own = [c for c in compat.fcurves(obj) if c.data_path.startswith(f"{path}.")]
        if any(c.mute or (c.group and c.group.mute) for c in own):
            yield f"the bone {bone.name} has a muted channel"
        curves = [c for c in own if c.data_path == f"{path}.scale"]
        scales = np.concatenate([bone.scale, *(keys.key_points(c)[:, 1] for c in curves)])
        if np.abs(scales - 1).max() > 1e-3:
            yield f"the bone {bone.name} is scaled"


def _constrained(owner: Object | PoseBone) -> bool:
    return any(c.enabled and c.influence > 0 for c in owner.constraints)
