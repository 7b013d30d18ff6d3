"""Open any armature: as a `Rig` if only its action moves it, or else as an `EvaluatedRig`."""

from bpy.types import Object, Scene

from ...errors import FootslipError
from ...slip.contacts.legs import Legs, LegSettings, find_legs
from .evaluated import EvaluatedRig
from .keyed import Rig
from .motion_sources import is_plain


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
