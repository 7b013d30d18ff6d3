"""Find the properties that switch a limb between IK and FK, by trying them."""

import re
from dataclasses import dataclass

import numpy as np
from bpy.types import Object
from bpy.utils import unescape_identifier

from ....motion import rotations as rot
from ....motion.rotations import Array
from ... import compat, keys
from ..channels import Channels, bone_name
from ..controls import influencing_bones
from ..keyed import Rig
from ..motion_sources import animated_channels, driven_paths, driver_inputs
from .body import Body, Limb
from .probe import NUDGE, SKEW, Change, attempt, can_move, free_controls, resting_copy

LONGEST_SLIDER = 100  # a property with a wider range is tried at 0 and 1
HELD = 0.3  # of a nudge; an end that gives way by more than this is held by IK

_CUSTOM = re.compile(r'(.*)\["((?:[^"\\]|\\.)*)"\]')


@dataclass(frozen=True)
class Switch:
    path: str
    ik: float
    fk: float
    is_leg: bool

    @property
    def preferred(self) -> Array:
        """IK keeps a foot planted, and FK can play any pose of an arm."""
        return np.array([self.ik if self.is_leg else self.fk])

    def is_settled(self, obj: Object) -> bool:
        """Whether it is at one of its ends, and the action leaves it there."""
        curve = compat.fcurves(obj).find(self.path)
        values = keys.key_points(curve)[:, 1] if curve else keys.values_of(obj, self.path)
        return values is not None and any(np.allclose(values, end) for end in (self.ik, self.fk))


def find_switches(rig: Rig, body: Body, frame: float) -> list[Switch]:
    """A limb is in IK if it gets shorter when all that it hangs from is pushed towards its end."""
    obj, names = rig.object, rig.skeleton.names
    tried = [
        (limb, path, ends)
        for limb in body.limbs
        for path, ends in _settings(obj, [names[joint] for joint in limb.chain]).items()
    ]
    if not tried:
        return []
    rows = [obj.pose.bones.find(name) for name in names]
    with resting_copy(rig, body, frame) as copy:
        rest = attempt(rig, copy, [{}])[0]
        pushes = {limb: _push(rig, copy, body, limb, rest) for limb in body.limbs}
        changes = [
            {**pushes[limb], path: np.array([value])}
            for limb, path, ends in tried
            for value in ends
        ]
        places = attempt(rig, copy, changes)[:, rows][..., :3, 3].reshape(len(tried), 2, -1, 3)
    found: dict[str, Switch] = {}
    for (limb, path, ends), own in zip(tried, places, strict=True):
        resting = rot.norm(rest[rows[limb.upper], :3, 3] - rest[rows[limb.end], :3, 3])
        spans = rot.norm(own[:, limb.upper] - own[:, limb.end])
        is_ik = np.abs(spans - resting) > HELD * NUDGE * body.size
        if is_ik[0] != is_ik[1]:
            ik, fk = ends if is_ik[0] else ends[::-1]
            found.setdefault(path, Switch(path, ik, fk, limb.is_leg))  # a leg's wish comes first
    return list(found.values())


def _push(rig: Rig, copy: Object, body: Body, limb: Limb, rest: Array) -> Change:
    bones, names = copy.pose.bones, rig.skeleton.names
    upper, end = (rest[bones.find(names[joint]), :3, 3] for joint in (limb.upper, limb.end))
    push = NUDGE * body.size * rot.unit(rot.unit(end - upper) + SKEW)
    controls = set(free_controls(rig.object, [names[joint] for joint in body.main]))
    above = influencing_bones(copy, [names[rig.skeleton.parents[limb.upper]]])
    return {
        bone.path_from_id("location"): Channels.of(bone, matrix).moved(bone, push)[0]
        for bone in above
        if bone.name in controls and can_move(bone)
        for matrix in [rest[bones.find(bone.name)]]
    }


def _settings(obj: Object, names: list[str]) -> dict[str, tuple[float, float]]:
    """What sets the constraints that move these bones, by path, with its least and most value."""
    bones, driven = influencing_bones(obj, names), driven_paths(obj)
    own = {bone.name for bone in bones}
    animated, found = {path for path, _ in animated_channels(obj)}, {}
    for each in (each for bone in bones for each in bone.constraints if each.type == "IK"):
        path = each.path_from_id("influence")
        if each.enabled and path not in driven and (path in animated or each.influence < 1):
            found[path] = (0.0, 1.0)
    for output, path in driver_inputs(obj):
        sets_constraint = ".constraints[" in output and bone_name(output) in own
        if sets_constraint and path not in driven and (ends := _ends(obj, path)):
            found[path] = ends
    return found


def _ends(obj: Object, path: str) -> tuple[float, float] | None:
    """Of a custom property. None for a whole number that chooses among several things."""
    if not (custom := _CUSTOM.fullmatch(path)) or keys.values_of(obj, path) is None:
        return None
    holder = obj.path_resolve(custom[1]) if custom[1] else obj
    name = unescape_identifier(custom[2])
    if not isinstance(value := holder[name], bool | int | float):
        return None
    limits = holder.id_properties_ui(name).as_dict()
    least, most = limits.get("min", 0), limits.get("max", 1)
    if most - least > LONGEST_SLIDER:
        least, most = 0, 1
    chooses = limits.get("items") or (isinstance(value, int) and most - least > 1)
    return None if chooses else (float(least), float(most))
