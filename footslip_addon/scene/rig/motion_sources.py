"""What, beyond its own action, moves an armature. With nothing, its curves can be read directly."""

from collections.abc import Iterator

import numpy as np
from bpy.types import FCurve, NlaStrip, Object, PoseBone

from .. import compat, keys
from .channels import BONE_CHANNEL

_TRANSFORMS = ("location", "rotation_", "scale", "delta_")
_WHOLE = (1.0, "REPLACE")


def strips(obj: Object) -> list[NlaStrip]:
    """The NLA strips that play."""
    animation = obj.animation_data
    if not animation or not animation.use_nla:
        return []
    tracks = [track for track in animation.nla_tracks if track.is_solo]
    tracks = tracks or [track for track in animation.nla_tracks if not track.mute]
    return [strip for track in tracks for strip in track.strips if not strip.mute]


def is_layered(obj: Object) -> bool:
    """Whether the action's values are blended with anything on their way to the pose."""
    animation = obj.animation_data
    plain = not animation or (animation.action_influence, animation.action_blend_type) == _WHOLE
    return bool(strips(obj)) or not plain


def holders(obj: Object) -> Iterator[Object]:
    """The object, its parent, and so on."""
    while obj:
        yield obj
        obj = obj.parent


def moving_curves(obj: Object) -> list[FCurve]:
    """The curves that move the object itself."""
    own = (c for c in compat.fcurves(obj) if c.data_path.startswith(_TRANSFORMS) and not c.mute)
    return [c for c in own if c.modifiers or np.ptp(keys.key_points(c)[:, 1].tolist() or [0]) > 0]


def is_steered(obj: Object) -> bool:
    """Whether the object is moved by something that has no keys of its own."""
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    driven = any(driver.data_path.startswith(_TRANSFORMS) for driver in drivers)
    return driven or is_constrained(obj) or (bool(obj.parent) and obj.parent_type != "OBJECT")


def is_constrained(owner: Object | PoseBone) -> bool:
    return any(constraint.enabled for constraint in owner.constraints)


def is_plain(obj: Object) -> bool:
    if any(moving_curves(o) or is_steered(o) or is_layered(o) for o in holders(obj)):
        return False
    if any(driver.data_path.startswith("pose.") for driver in obj.animation_data.drivers):
        return False
    for curve in compat.fcurves(obj):
        if channel := BONE_CHANNEL.match(curve.data_path):
            scaled = channel[2] == "scale" and _off_one(keys.key_points(curve)[:, 1])
            if scaled or curve.mute or (curve.group and curve.group.mute):
                return False
    return not any(
        is_constrained(bone)
        or _off_one(np.array(bone.scale))
        or not (bone.bone.use_inherit_rotation and bone.bone.use_local_location)
        for bone in obj.pose.bones
    )


def _off_one(scales: np.ndarray) -> bool:
    return bool((np.abs(scales - 1) > 1e-4).any())
