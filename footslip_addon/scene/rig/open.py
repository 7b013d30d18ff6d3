"""Open any armature."""

from bpy.types import Object, Scene

from ...errors import FootslipError
from ...slip.contacts.legs import Legs, LegSettings, find_legs
from . import motion_sources, timing
from .evaluated import EvaluatedRig
from .keyed import Rig


def is_plain(obj: Object) -> bool:
    return bool(timing.bone_curves(obj)) and motion_sources.is_plain(obj)


def open_rig(obj: Object, scene: Scene, settings: LegSettings) -> tuple[Rig, Legs]:
    """Legs are looked for among the bones that deform, and then among all."""
    if is_plain(obj):
        rig = Rig(obj, scene)
        return rig, find_legs(rig.clip, settings)
    try:
        rig = EvaluatedRig(obj, scene)
        return rig, find_legs(rig.clip, settings)
    except FootslipError:
        rig = EvaluatedRig(obj, scene, every_bone=True)
        return rig, find_legs(rig.clip, settings)
