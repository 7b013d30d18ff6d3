"""What the sidebar stores in a .blend: `Scene.footslip` and `Object.footslip`."""

from typing import Any

import bpy
from bpy import props
from bpy.types import Context, PropertyGroup

from ..edit.catalogue import EDITS
from ..edit.retarget.retarget import RetargetSettings
from ..options import Settings
from ..render.settings import RenderSettings
from ..scene import compat
from ..slip.clean.settings import CleanSettings
from ..slip.contacts.legs import LegSettings
from ..slip.inject import InjectSettings
from ..stimuli.cloth.fabric import SweepSettings
from ..stimuli.crowd import settings as crowds
from ..stimuli.crowd.atlas import ImpostorSettings
from ..stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from ..stimuli.soccer.settings import MatchSettings
from .edit_operators import with_edit_options
from .properties import OVERRIDABLE, allow_overrides, redraw, stamp, with_settings
from .retarget import map_list
from .retarget.operators import with_source
from .slip import contexts, limits, preview
from .slip.operators import as_layer_property, foot_names
from .slip.step_list import TRAIL_POINTS


def _stamp_and_preview(self: Any, context: Context) -> None:
    stamp(self)
    preview.refresh(context)


def _jump_to_step(self: Any, context: Context) -> None:
    if self.analyzed and 0 <= self.active_step < len(self.steps):
        context.scene.frame_current = self.steps[self.active_step].start


def _stamp_and_redraw(self: Any, _: Context) -> None:
    stamp(self)
    redraw()


def _show_outcome(self: Any, _: Context) -> None:
    self.shows_outcome = bool(self.outcome)


def _toggle(name: str, about: str, default: bool) -> Any:
    details = {"default": default, "update": _stamp_and_redraw, "options": set()}
    return props.BoolProperty(name=name, description=about, **details)


def _strength(default: float) -> Any:
    about = "Share of the slide that Clean removes"
    details = {"default": default, "min": 0, "max": 1, "subtype": "FACTOR", "options": set()}
    return props.FloatProperty(name="Strength", description=about, **details)


def _mesh(name: str, about: str) -> Any:
    details = {"type": bpy.types.Object, "poll": lambda _, obj: obj.type == "MESH", "update": stamp}
    return props.PointerProperty(name=name, description=about, **details)


def _record(name: str, **properties: Any) -> type:
    """A property group. Released .blend files hold these properties, so their names stay."""
    return type(f"FOOTSLIP_PG_{name}", (PropertyGroup,), {"__annotations__": properties})


def _group(*settings: type[Settings], update: Any = stamp) -> type:
    return with_settings(*settings, update=update, options=set())(_record(settings[0].__name__))


_PANELS_WITH_NOTES = ("cloth", "impostor", "crowd", "edit", "match", "retarget")
_EDIT_ORDER = ["retime", "warp", "smooth", "offset", "blend", "join", "loop", "follow", "repose"]
_EDIT_ORDER += ["exaggerate", "add"]  # a .blend stores the place in this list, so add at its end
_GROUPS = {
    "clean": _group(CleanSettings),
    "inject": _group(InjectSettings, update=_stamp_and_preview),
    "character": _group(CharacterSettings),
    "stage": _group(StageSettings),
    "camera": _group(CameraSettings),
    "render": _group(RenderSettings),
    "sweep": _group(SweepSettings),
    "cloth": _group(crowds.CrowdClothSettings),
    "impostor": _group(ImpostorSettings),
    "crowd": _group(
        crowds.CrowdSettings,
        crowds.SeedSettings,
        crowds.CrowdStageSettings,
        crowds.CrowdCameraSettings,
    ),
    "match": _group(MatchSettings),
    "retarget": with_source(_group(RetargetSettings), update=stamp, options=set()),
    **{name: with_edit_options(name, _record(name), update=stamp, options=set()) for name in EDITS},
}

_CONTEXT = _record(
    "context",
    number=props.IntProperty(),  # in the Viewed On menu
    study=props.StringProperty(),
    entry=props.StringProperty(),  # JSON, as in a study's results
)

_SCENE = _record(
    "scene",
    version=props.IntProperty(),
    contexts=props.CollectionProperty(type=_CONTEXT),  # the measured ones
    clean_as_layer=as_layer_property(update=stamp, options=set()),
    viewing=props.EnumProperty(
        name="Viewed On",
        description="The viewing conditions to judge slip by. Each has thresholds from a study",
        items=contexts.enum_items,
        update=_stamp_and_redraw,
        options=set(),
    ),
    edit=props.EnumProperty(
        name="Edit",
        description="The edit whose options are shown",
        items=[
            (name, name.title(), EDITS[name].about)
            for name in dict.fromkeys([*_EDIT_ORDER, *EDITS])
        ],
        update=stamp,
        options=set(),
    ),
    show_overlay=_toggle("Footprints", "Draw footprints and slide trails in the viewport", True),
    show_timeline=_toggle("Contact Bars", "Draw the contacts in the Timeline", True),
    edit_contacts=_toggle(
        "Edit in Timeline",
        "Drag a bar or its ends. Drag in a gap to add a contact, and Ctrl-click to remove one",
        False,
    ),
    edit_footprints=_toggle(
        "Edit Footprints",
        "Click a footprint to select its step. Drag it to move the step, or its ring to turn it",
        False,
    ),
    max_slide_length=limits.as_length("max_slide", lambda state: state.clean),
    max_hips_length=limits.as_length("max_hips", lambda state: state.clean),
    screen_angle=props.FloatProperty(
        name="Screen Width (deg)",
        description="The angle that the picture fills for its viewer: about 30 for a television, "
        "45 for a desk or a cinema. Press Analyze after changing it",
        default=30,
        min=1,
        max=170,
        update=stamp,
        options=set(),
    ),
    stage_file=props.StringProperty(
        name="Stage File",
        description="A .blend, .hdr or .exr that Add Stage and Save as Study use as the stage",
        subtype="FILE_PATH",
        update=stamp,
        options=compat.RELATIVE_PATH,
    ),
    **{f"{topic}_note": props.StringProperty(update=stamp) for topic in _PANELS_WITH_NOTES},
    **{name: props.PointerProperty(type=group) for name, group in _GROUPS.items()},
)

_STEP = _record(
    "step",
    foot=props.StringProperty(),
    start=props.IntProperty(),
    end=props.IntProperty(),
    slip_mm=props.FloatProperty(),
    slip_per_step_mm=props.FloatProperty(),
    direction=props.StringProperty(),
    step_length_mm=props.FloatProperty(),
    levels=props.StringProperty(),  # for scripts: its visibility in each published context
    footprint=props.FloatVectorProperty(size=6),  # heel and ball, in the world as it landed
    deck=props.StringProperty(),  # the name of the moving ground mesh that it stands on, if any
    deck_matrix=props.FloatVectorProperty(size=16),  # where that was then, row by row
    trail=props.FloatVectorProperty(size=3 * TRAIL_POINTS),  # from the ball
    in_frame=props.BoolProperty(),
    pixels=props.FloatProperty(),
    visual_angle=props.FloatProperty(),  # degrees
)

_SPAN = _record("span", start=props.IntProperty(), end=props.IntProperty())
_DOUBT = _record(
    "doubt",
    code=props.StringProperty(),
    text=props.StringProperty(),
    spans=props.CollectionProperty(type=_SPAN),
)

_FOOT = _record("foot", strength=_strength(1))
_CONTACT = _record(
    "contact", foot=props.StringProperty(), start=props.FloatProperty(), end=props.FloatProperty()
)
_RANGE = _record(
    "range",
    foot=props.StringProperty(
        name="Foot", description="A foot's name, or all", search=foot_names, update=redraw
    ),
    start=props.IntProperty(name="Start", description="The first frame", update=redraw),
    end=props.IntProperty(name="End", description="The last frame", update=redraw),
    strength=_strength(0),
)
_ACTION = _record(
    "action", action=props.PointerProperty(type=bpy.types.Action), way_back=props.StringProperty()
)
# What the user has set for an action and the edits made from it; see `user_contacts`.
_USER_CONTACTS = _record(
    "guide",
    actions=props.CollectionProperty(type=_ACTION),
    bare=props.BoolProperty(),  # whether it is also for the armature with no action
    edited=props.BoolProperty(),
    contacts=props.CollectionProperty(type=_CONTACT),
    ranges=props.CollectionProperty(type=_RANGE),
)
_ROLE = _record("role", **map_list.row_properties())

_OBJECT = _record(
    "object",
    version=props.IntProperty(),
    source=props.StringProperty(),
    source_doubts=props.StringProperty(),  # about the file that was imported, one to a line
    analyzed=props.StringProperty(),  # the name of the action that the steps are of
    summary=props.StringProperty(),
    ground_speed=props.FloatProperty(),  # m/s of a cycle on the spot, or 0
    found_legs=props.StringProperty(),
    steps=props.CollectionProperty(type=_STEP),
    doubts=props.CollectionProperty(type=_DOUBT),  # about the steps' figures
    active_step=props.IntProperty(name="Step", description="Go to this step", update=_jump_to_step),
    preview=props.PointerProperty(type=bpy.types.Action),
    preview_of=props.PointerProperty(type=bpy.types.Action),
    preview_note=props.StringProperty(),
    preview_digest=props.StringProperty(),  # of its keys, to tell whether the user changed them
    preview_way_back=props.StringProperty(),  # a `PlaybackState`
    revision=props.IntProperty(),  # changes with the steps
    size=props.FloatProperty(),  # a leg's length in the world
    camera=props.StringProperty(),  # the name of the one that the steps were seen through
    feet=props.CollectionProperty(type=_FOOT),
    guides=props.CollectionProperty(type=_USER_CONTACTS),
    ground_mesh=_mesh("Ground Mesh", "A mesh to plant the feet on, instead of the inferred ground"),
    garment=_mesh("Own Garment", "A mesh that moves with the character, to simulate as its cloth"),
    pin_group=props.StringProperty(
        name="Pin Group", description="The vertex group pinned to the body", update=stamp
    ),
    last_played=props.StringProperty(),  # an action's name, once the armature has been edited
    bone_names=props.StringProperty(),  # one to a line, so that a renamed bone is noticed
    outcome=props.StringProperty(update=_show_outcome),  # of the last cleanup
    shows_outcome=props.BoolProperty(),  # whether that is newer than the analysis
    before=props.PointerProperty(type=bpy.types.Action),
    after=props.PointerProperty(type=bpy.types.Action),
    way_back=props.StringProperty(),  # a `PlaybackState`
    other_analysis=props.StringProperty(),  # of the side that is not showing
    other_of=props.StringProperty(),  # the name of its action
    bone_map=props.CollectionProperty(type=_ROLE),  # for retargeting onto this armature
    bone_map_source=props.StringProperty(),  # the name of the armature that it was filled for
    active_role=props.IntProperty(
        name="Role", description="The part of the body that a bone plays"
    ),
    own_roles=props.StringProperty(),  # JSON: the bones by role, as a VRM file gave them
)

with_settings(LegSettings, update=stamp, options=set())(_OBJECT)

_ON_OBJECTS = (
    _STEP,
    _SPAN,
    _DOUBT,
    _FOOT,
    _CONTACT,
    _RANGE,
    _ACTION,
    _USER_CONTACTS,
    _ROLE,
    _OBJECT,
)
for _cls in _ON_OBJECTS:
    allow_overrides(_cls)

CLASSES = (*_GROUPS.values(), _CONTEXT, _SCENE, *_ON_OBJECTS)


def attach() -> None:
    bpy.types.Scene.footslip = props.PointerProperty(type=_SCENE)
    bpy.types.Object.footslip = props.PointerProperty(type=_OBJECT, override=OVERRIDABLE)
    bpy.types.WindowManager.footslip_set = props.StringProperty(
        name="Folder",
        description="Where the study's clips go. If empty, a folder beside the study with its name",
        subtype="DIR_PATH",
    )


def detach() -> None:
    del bpy.types.Object.footslip, bpy.types.Scene.footslip, bpy.types.WindowManager.footslip_set
