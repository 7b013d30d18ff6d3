"""What the sidebar stores in a .blend: `Scene.footslip` and `Object.footslip`."""

from typing import Any

import bpy
from bpy import props
from bpy.types import Context, PropertyGroup

from ..feet.cleanup import CleanSettings
from ..feet.inject import InjectSettings
from ..feet.legs import LegSettings
from ..feet.thresholds import CONTEXTS
from ..options import Settings
from ..render.settings import RenderSettings
from ..scene.settings import CameraSettings, CharacterSettings, StageSettings
from . import preview
from .properties import declare, stamp, with_settings


def _preview(self: Any, context: Context) -> None:
    stamp(self)
    preview.refresh(context)


def _jump(self: Any, context: Context) -> None:
    if 0 <= self.active_step < len(self.steps):
        context.scene.frame_current = self.steps[self.active_step].start


def _group(settings: type[Settings], update: Any = stamp) -> type:
    cls = type(f"FOOTSLIP_PG_{settings.__name__}", (PropertyGroup,), {})
    return with_settings(settings, update=update, options=set())(cls)


_GROUPS = {
    "clean": _group(CleanSettings),
    "inject": _group(InjectSettings, _preview),
    "character": _group(CharacterSettings),
    "stage": _group(StageSettings),
    "camera": _group(CameraSettings),
    "render": _group(RenderSettings),
}


class FOOTSLIP_PG_scene(PropertyGroup):
    pass


declare(
    FOOTSLIP_PG_scene,
    version=props.IntProperty(),
    viewing=props.EnumProperty(
        name="Viewed On",
        description="The published study whose thresholds the steps are held against",
        items=[(key, key.replace("-", " ").title(), text) for key, text in CONTEXTS.items()],
        update=stamp,
        options=set(),
    ),
    **{name: props.PointerProperty(type=group) for name, group in _GROUPS.items()},
)


class FOOTSLIP_PG_step(PropertyGroup):
    pass


declare(
    FOOTSLIP_PG_step,
    foot=props.StringProperty(),
    start=props.IntProperty(),
    end=props.IntProperty(),
    slip_mm=props.FloatProperty(),
    slip_per_step_mm=props.FloatProperty(),
    direction=props.StringProperty(),
    noticeable=props.StringProperty(),  # the contexts, with spaces between
)


@with_settings(LegSettings, update=stamp, options=set())
class FOOTSLIP_PG_object(PropertyGroup):
    pass


declare(
    FOOTSLIP_PG_object,
    version=props.IntProperty(),
    source=props.StringProperty(),
    analyzed=props.StringProperty(),  # the name of the action that the steps are of
    summary=props.StringProperty(),
    found_legs=props.StringProperty(),
    steps=props.CollectionProperty(type=FOOTSLIP_PG_step),
    active_step=props.IntProperty(name="Step", description="Go to this step", update=_jump),
    preview=props.PointerProperty(type=bpy.types.Action),
    preview_of=props.PointerProperty(type=bpy.types.Action),
    preview_note=props.StringProperty(),
    preview_digest=props.StringProperty(),  # of its keys, to tell whether the user changed them
    preview_pose=props.StringProperty(),  # JSON: the values of channels that only it keys
)

CLASSES = (*_GROUPS.values(), FOOTSLIP_PG_scene, FOOTSLIP_PG_step, FOOTSLIP_PG_object)
