"""Import a motion file of any format, from the menu, the sidebar or a drop."""

from pathlib import Path

import bpy
from bpy import props
from bpy.types import Context, Event, FileHandler, Menu, Object, OperatorFileListElement

from ..errors import FootslipError
from ..formats.capture import Capture, clip_label
from ..formats.catalogue import ARRAYS, BLEND, FORMATS
from ..formats.load import open_captures
from ..formats.settings import ImportSettings
from ..notes import with_notes
from ..scene import compat
from ..scene.rig.import_export import add_action, import_capture, shares_armature
from ..scene.rig.keyed import FIRST_FRAME
from ..slip.measure.doubts import after_doubts
from ..words import counted
from .base import FootslipOperator, chosen_path, set_legs
from .properties import HIDDEN, with_settings
from .retarget.map_list import set_own_roles
from .widgets import fields

MOST_CLIPS = 100  # from one file
VRM = ".vrm"
_BROWSED = [suffix for suffix, kind in FORMATS.items() if kind is not BLEND]
_DROPPED = [".bvh", *ARRAYS.suffixes, VRM, ".vrma", *([] if compat.OPENS_ASCII_FBX else [".fbx"])]


def add_captures(
    context: Context, captures: list[Capture], name: str, settings: ImportSettings
) -> str:
    """Add one armature with an action for each clip, and return the message."""
    first, *others = captures
    obj, notes = import_capture(context, first, name)
    actions = [obj.animation_data.action, *(add_action(context, obj, each) for each in others)]
    for action, capture in zip(actions, captures, strict=True):
        action.name, action.use_fake_user = capture.name or action.name, bool(others)
        if settings.first_frame >= 0:
            action[FIRST_FRAME] = settings.first_frame
    # A file's legs may have been named by its layout or its VRM extension.
    set_legs(obj, settings if settings.left_leg or settings.right_leg else first.file.legs)
    set_own_roles(obj, first.file.humanoid)
    obj.footslip.more_legs = settings.more_legs or first.file.legs.more_legs
    doubts = {str(each): each for capture in captures for each in capture.file_doubts()}
    obj.footslip.source, obj.footslip.source_doubts = first.summary(), "\n".join(doubts)
    summary = f"{name}: {first.summary()}."
    if others:
        summary = f"{name}: {len(captures)} actions. {first.name} is playing: {first.summary()}."
    return after_doubts(list(doubts.values()), with_notes(summary, [*first.notes, *notes]))


def _add_avatar(context: Context, capture: Capture) -> str:
    """A VRM is wanted for its meshes. It is a GLB, so Blender's glTF importer can read it."""
    path, before = capture.file.path, set(bpy.data.objects)
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    compat.settle_context()
    try:
        bpy.ops.import_scene.gltf(filepath=str(path))
    except (RuntimeError, AttributeError) as error:  # the second, if its add-on is turned off
        cause = f"Blender's glTF importer could not read it: {str(error).splitlines()[-1]}"
        raise FootslipError(cause, file=str(path)) from error
    hip = capture.clip.skeleton.names[capture.legs[0].hip]
    added: set[Object] = set(bpy.data.objects) - before
    for obj in (each for each in added if each.type == "ARMATURE" and hip in each.data.bones):
        set_legs(obj, capture.file.legs)
        set_own_roles(obj, capture.file.humanoid)
        context.view_layer.objects.active = obj
    return f"{path.stem}: {counted(len(added), 'object')}, read by Blender's glTF importer."


@with_settings(ImportSettings)
class FOOTSLIP_OT_import_bvh(FootslipOperator):
    """Import motion from BVH, arrays, FBX or glTF, at its true size and speed and with Z up"""

    bl_idname = "footslip.import_bvh"
    bl_label = "Import Motion"

    filepath: props.StringProperty(subtype="FILE_PATH", options=HIDDEN)
    directory: props.StringProperty(subtype="DIR_PATH", options=HIDDEN)
    files: props.CollectionProperty(type=OperatorFileListElement, options=HIDDEN)
    filter_glob: props.StringProperty(default="*.bvh", options=HIDDEN)  # as released; see `invoke`

    def invoke(self, context: Context, _: Event) -> set[str]:
        self.filter_glob = ";".join(f"*{suffix}" for suffix in _BROWSED)
        return self.browse(context, bool(self.filepath or self.files))  # set by a drop

    def draw(self, _: Context) -> None:
        fields(self.layout, self, "clip", "units", "up", "floor", "source_fps", "first_frame")
        for title, names in (
            ("Arrays", ("skeleton", "body_model")),
            ("Legs", ("left_leg", "right_leg", "more_legs")),
        ):
            header, body = self.layout.panel(f"footslip_import_{title}", default_closed=True)
            header.label(text=title)
            if body:
                fields(body, self, *names)

    def run(self, context: Context) -> str:
        paths = {name: bpy.path.abspath(getattr(self, name)) for name in ("skeleton", "body_model")}
        settings = ImportSettings(**vars(ImportSettings.from_attributes(self)) | paths)
        names = [str(Path(self.directory, file.name)) for file in self.files if file.name]
        problems: list[str] = []
        files = [_read(chosen_path(name), settings, problems) for name in names or [self.filepath]]
        if not any(files):
            raise FootslipError("\n".join(problems))
        self.warn(problems)
        self.is_warning = any(capture.doubts for captures in files for capture in captures)
        return "\n".join(line for own in files if own for line in _add(context, own, settings))


def _read(path: Path, settings: ImportSettings, problems: list[str]) -> list[Capture]:
    """The chosen clips that can be read. What is wrong with any other is added to `problems`."""
    try:
        (captures := open_captures(path, settings)).check()
    except FootslipError as error:
        problems.append(str(error))
        return []
    if (count := len(captures.chosen)) > MOST_CLIPS:
        cause = f"only the first {MOST_CLIPS} of {count:,} clips are imported"
        problems.append(f"{path}: {cause}; name others in Clip")
    found = []
    for index in captures.chosen[:MOST_CLIPS]:
        try:
            found.append(captures.capture(index))
        except FootslipError as error:
            error.file = clip_label(path, captures.names[index])
            problems.append(str(error))
    return found


def _add(context: Context, captures: list[Capture], settings: ImportSettings) -> list[str]:
    """Add one file's clips, and return a message for each armature."""
    first, path = captures[0], captures[0].file.path
    if path.suffix.lower() == VRM:
        return [_add_avatar(context, first)]
    if all(shares_armature(first, other) for other in captures[1:]):
        return [add_captures(context, captures, path.stem, settings)]
    return [add_captures(context, [each], each.name, settings) for each in captures]


class FOOTSLIP_FH_bvh(FileHandler):
    """Drops of FBX and glTF are left to Blender, which brings in their meshes too.

    Where it refuses ASCII FBX, this handler stands beside its own, and Blender offers both.
    """

    bl_label = "Motion with Footslip"
    bl_import_operator = FOOTSLIP_OT_import_bvh.bl_idname
    bl_file_extensions = ";".join(_DROPPED)

    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return bool(context.area) and context.area.type in ("VIEW_3D", "OUTLINER")


def import_entry(menu: Menu, _: Context) -> None:
    text = "Motion with Footslip (.bvh, .npy, .npz, .pkl, .fbx, .glb, .vrm)"
    menu.layout.operator(FOOTSLIP_OT_import_bvh.bl_idname, text=text)
