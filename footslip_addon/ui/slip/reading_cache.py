"""The armature that was read last, kept until it changes, so that sliders answer at once."""

from dataclasses import dataclass
from typing import Any

from bpy.app.handlers import persistent
from bpy.types import Action, Context, Depsgraph, Key, Mesh, Object, Scene

from ...scene import compat, keys
from ...scene.rig.actions import marks
from ...scene.rig.keyed import Rig
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import LegSettings
from . import user_contacts


@dataclass(frozen=True, eq=False)
class Reading:
    rig: Rig
    gait: Gait
    inputs: tuple[object, ...]  # those that can change without Blender updating any object


_kept: list[Reading] = []
read_ahead: list[int] = []  # the session_uid of the armature last tried, until anything changes


def reading_of(rig: Rig, gait: Gait) -> Reading:
    """While the action that was read is playing."""
    return Reading(rig, gait, _inputs(rig.object, rig.scene))


def keep(context: Context, reading: Reading) -> None:
    """Call it last: the changes made so far count as Footslip's own."""
    context.view_layer.update()
    _kept[:] = [reading]


def take(context: Context) -> Reading | None:
    """Call it before changing anything, and check the result with `fits`."""
    context.view_layer.update()
    return _kept.pop() if _kept else None


def fits(reading: Reading, obj: Object, scene: Scene) -> bool:
    return reading.inputs == _inputs(obj, scene)


def _inputs(obj: Object, scene: Scene) -> tuple[object, ...]:
    digest = marks.digest(action) if (action := compat.action_of(obj)) else None
    timing = keys.scene_fps(scene), keys.playback_range(scene), scene.unit_settings.scale_length
    said = LegSettings.from_attributes(obj.footslip), user_contacts.contacts(obj)
    ground = obj.footslip.ground_mesh and obj.footslip.ground_mesh.session_uid
    return obj.session_uid, scene.session_uid, digest, ground, *timing, *said


@persistent
def forget(*_: Any) -> None:
    _kept.clear()
    read_ahead.clear()


@persistent
def forget_if_changed(_: Scene, depsgraph: Depsgraph) -> None:
    """A new selection updates the objects too, but neither their places nor their geometry."""
    for update in depsgraph.updates if _kept or read_ahead else ():
        posed = update.is_updated_transform or update.is_updated_geometry
        if isinstance(update.id, Action | Key | Mesh) or (isinstance(update.id, Object) and posed):
            forget()
