"""What Footslip's operators share: the active rig, and one place that reports a user's mistake."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Object, Operator, Scene

from ..errors import FootslipError, errors_in
from ..files import check_output
from ..notes import Note
from ..scene.rig.evaluated import open_rig
from ..scene.rig.keyed import Rig
from ..scene.rig.motion_sources import has_motion
from ..scene.rig.platform import on_ground
from ..scene.rig.skin import soled_legs
from ..slip.contacts.gait import Gait
from ..slip.contacts.legs import LegSettings
from .properties import HIDDEN
from .slip import user_contacts
from .units import in_scene_units


def chosen_path(filepath: str) -> Path:
    if not filepath:
        raise FootslipError("no filepath was given")
    return Path(bpy.path.abspath(filepath))


def active_armature(context: Context) -> Object | None:
    """The active object, or the armature of a character's mesh that was clicked."""
    obj = context.view_layer.objects.active
    if obj and obj.type == "MESH":
        obj = obj.find_armature()
    return obj if obj and obj.type == "ARMATURE" else None


def why_no_rig(context: Context) -> str | None:
    if not (obj := active_armature(context)):
        return "Select an armature, or import a motion"
    return why_not_keyable(obj) or why_not_readable(obj)


def why_not_keyable(obj: Object) -> str | None:
    if obj.library or (obj.override_library and obj.override_library.is_system_override):
        return "The armature is linked; make it local, or give it an editable override"
    if obj.animation_data and obj.animation_data.use_tweak_mode:
        return "Leave the NLA's tweak mode first"
    return _why_not_evaluated(obj)


def why_not_readable(obj: Object) -> str | None:
    no_motion = "The armature has no animation; give it an action with keyframes"
    return _why_not_evaluated(obj) or (None if has_motion(obj) else no_motion)


def _why_not_evaluated(obj: Object) -> str | None:
    if obj.mode == "EDIT":
        return "Leave Edit Mode first"
    if obj.hide_viewport:
        return "The armature is disabled in viewports; enable it, so that Blender evaluates it"
    if obj.data.pose_position == "REST":
        return "The armature is in Rest Position; switch it to Pose Position"
    return None


def read_rig(
    context: Context, ground: Object | None = None, in_world: bool = False
) -> tuple[Rig, Gait]:
    """Unless `in_world`, as seen from a `ground` mesh that moves: by default the panel's."""
    obj = active_armature(context)
    assert obj
    context.view_layer.update()
    own = own_ground(obj)
    with errors_in(obj.name):
        return read_armature(obj, context.scene, None if in_world else ground or own)


def own_ground(obj: Object) -> Object | None:
    """The panel's Ground Mesh. One that was deleted is kept alive by this setting, so clear it."""
    if (ground := obj.footslip.ground_mesh) and not ground.users_collection:
        obj.footslip.ground_mesh = ground = None
    return ground


def read_armature(
    obj: Object, scene: Scene, ground: Object | None = None, original: Object | None = None
) -> tuple[Rig, Gait]:
    """The armature's motion, with its skin's soles, and the legs and contacts that the user set.

    A scratch copy moves no mesh, so it has the soles of its `original`.
    """
    rig, legs = open_rig(obj, scene, LegSettings.from_attributes(obj.footslip))
    rig = on_ground(rig, legs, ground)
    return rig, rig.gait(soled_legs(rig, legs, original), user_contacts.contacts(obj))


def set_legs(obj: Object, settings: object) -> None:
    """Store on the armature the leg bones that `settings` names."""
    for name in LegSettings.options():
        setattr(obj.footslip, name, getattr(settings, name))


class FootslipOperator(Operator):
    """Subclasses implement `run`, which checks its input before it changes anything."""

    bl_options = {"REGISTER", "UNDO"}
    browsed = False  # whether its path was chosen in the file browser
    is_warning = False  # whether the message that `run` returns must not be read as a success
    uses_scene_units = False  # in its messages. Files and stimuli are specified in metric units

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return None

    @classmethod
    def poll(cls, context: Context) -> bool:
        if reason := cls.why_not(context):
            cls.poll_message_set(reason)
        return not reason

    def run(self, context: Context) -> str:
        raise NotImplementedError

    def say(self, level: str, text: str) -> None:
        converted = in_scene_units(bpy.context.scene, text) if self.uses_scene_units else text
        self.report({level}, converted.encode(errors="backslashreplace").decode())

    def warn(self, notes: Iterable[Note | str]) -> None:
        for note in notes:
            self.say("WARNING", str(note))

    def browse(self, context: Context, has_path: bool, file_name: str | None = None) -> set[str]:
        """For `invoke`: run now if it `has_path`, or else after a file browser with this name."""
        if has_path:
            return self.execute(context)
        if file_name is not None:
            self.filepath = file_name
        self.browsed = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        try:
            message = self.run(context)
        except FootslipError as error:
            self.say("ERROR", str(error))
            return {"CANCELLED"}
        self.say("WARNING" if self.is_warning else "INFO", message)
        return {"FINISHED"}


class TomlPath:
    filepath: props.StringProperty(subtype="FILE_PATH", options=HIDDEN)
    filter_glob: props.StringProperty(default="*.toml", options=HIDDEN)


class Overwrite:
    """For an operator that writes to its `TomlPath`."""

    check_existing: props.BoolProperty(default=True, options={"HIDDEN"})
    force: props.BoolProperty(description="Replace a file of this name", options=HIDDEN)

    def new_path(self: Any) -> Path:
        """The file browser shows in red that a file will be replaced."""
        typed = chosen_path(self.filepath)
        path = typed if typed.suffix.lower() == ".toml" else typed.with_name(f"{typed.name}.toml")
        check_output(path, self.force or (self.browsed and path == typed))
        return path


class RigOperator(FootslipOperator):
    uses_scene_units = True

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return why_no_rig(context)
