"""A cleanup's limits. Those that are stored in leg lengths are shown in the scene's units."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy import props
from bpy.types import UILayout

from ...slip.clean.settings import TUNING, CleanSettings
from ..base import active_armature

_IN_LEG_LENGTHS = {
    "max_slide": "A step that slides farther, or half as far while standing, is left to slide",
    "max_hips": "How far the hips may move off their path",
}


def _leg() -> float:
    """The active armature's, or 0 until it has been analyzed."""
    return obj.footslip.size if (obj := active_armature(bpy.context)) else 0.0


def as_length(name: str, settings: Callable[[Any], Any] = lambda owner: owner) -> Any:
    """A property to call NAME_length. It is only a view of its owner's `settings`."""

    def set_length(owner: Any, length: float) -> None:
        if leg := _leg():  # a call copied from the Info editor may come before any analysis
            setattr(settings(owner), name, length / leg)

    return props.FloatProperty(
        name=CleanSettings.options()[name].label,
        description=f"{_IN_LEG_LENGTHS[name]}. It scales with the character's legs",
        get=lambda owner: getattr(settings(owner), name) * (_leg() or 1),
        set=set_length,
        min=0,
        subtype="DISTANCE",
        options={"SKIP_SAVE"},
    )


def draw(layout: UILayout, settings: Any, lengths: Any) -> None:
    """Those that the method reads. `lengths` has the properties that `as_length` made."""
    for name in TUNING[settings.method]:
        if name in _IN_LEG_LENGTHS and _leg():
            layout.prop(lengths, f"{name}_length")
        else:
            layout.prop(settings, name)
