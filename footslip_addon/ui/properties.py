"""Blender properties made from settings."""

from collections.abc import Callable
from string import capwords
from typing import Any

import bpy
from bpy import props
from bpy.types import Context

from ..options import Option, Settings

VERSION = 1  # of what the sidebar stores in a .blend
HIDDEN = {"HIDDEN", "SKIP_SAVE"}  # for an operator's property that only callers set
OVERRIDABLE = {"LIBRARY_OVERRIDABLE"}

_UNIT_WORDS = {"legs": "leg lengths", "percent": "%"}


def stamp(self: Any, _: Context | None = None) -> None:
    """Store the format's version along with any change, since Blender saves only what was set."""
    self.id_data.footslip.version = VERSION


def redraw(_self: Any = None, _context: Context | None = None) -> None:
    """Redraw every editor, since none knows that the overlays depend on Footslip's properties."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


def clear_collection(group: Any, collection: str) -> None:
    """Unlike `clear`, this also drops the rows that an override has from its library."""
    group.property_unset(collection)


def allow_overrides(cls: type) -> None:
    """Let a library override set and save each of the class's properties."""
    for name, each in cls.__annotations__.items():
        flags = OVERRIDABLE
        if each.function is props.CollectionProperty:
            flags = flags | {"USE_INSERTION", "NO_PROPERTY_NAME"}
        keywords = {key: value for key, value in each.keywords.items() if key != "attr"}
        cls.__annotations__[name] = each.function(**keywords, override=flags)


def with_settings(*settings: type[Settings], **shared: Any) -> Callable[[type], type]:
    """Give an operator or a property group one property for each option."""

    def decorate(cls: type) -> type:
        for kind in settings:
            added = {name: _property(o, shared) for name, o in kind.options().items()}
            cls.__annotations__ = cls.__annotations__ | added  # where Blender looks for them
        return cls

    return decorate


def as_typed(kind: type[Settings], holder: object) -> Any:
    """Settings without the error of Blender's single precision, which would hide a default."""
    values = {name: getattr(holder, name) for name in kind.options()}
    return kind(**{k: float(f"{v:.7g}") if isinstance(v, float) else v for k, v in values.items()})


def _property(spec: Option, shared: dict[str, Any]) -> Any:
    unit = _UNIT_WORDS.get(spec.unit, spec.unit)
    details = {
        "name": f"{spec.label} ({unit})" if unit else spec.label,
        "description": spec.help,
        "default": spec.default,
        "options": {"SKIP_SAVE"},  # a call gets the defaults, and not the last call's values
        **shared,
    }
    if spec.choices:
        items = [(key, capwords(key.replace("-", " ")), text) for key, text in spec.choices.items()]
        return props.EnumProperty(items=items, **details)
    if spec.limits:
        details["min"], details["max"] = spec.limits
    if spec.slider:
        details["soft_min"], details["soft_max"] = spec.slider
    kinds = {
        bool: props.BoolProperty,
        int: props.IntProperty,
        float: props.FloatProperty,
        str: props.StringProperty,
    }
    return kinds[type(spec.default)](**details)
