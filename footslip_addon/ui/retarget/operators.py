"""Retarget, and fill, reset, save and load the bone map that it goes by."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from bpy import props
from bpy.types import Context, Event, Object

from ...edit.retarget.bone_map import TABLES, BoneMap, names_of, read_map, write_map
from ...edit.retarget.character import Character
from ...edit.retarget.retarget import RetargetSettings
from ...errors import FootslipError, errors_in
from ...options import Settings, option
from ...scene.rig.retarget import RigCharacter, open_source, open_target, retarget_rig
from ...slip.contacts.legs import LegSettings
from ...slip.measure.doubts import after_doubts
from ..base import (
    FootslipOperator,
    Overwrite,
    TomlPath,
    active_armature,
    chosen_path,
    why_not_keyable,
    why_not_readable,
)
from ..properties import with_settings
from ..slip import before_after, step_list, user_contacts
from . import map_list


@dataclass(frozen=True)
class SourceSettings(Settings):
    source: str = option(
        "",
        "Source",
        "The armature whose motion to take. Leave it empty for the other selected armature, or "
        "the only other one that moves",
    )


def _other_armatures(context: Context) -> list[Object]:
    own = active_armature(context)
    return [obj for obj in context.scene.objects if obj.type == "ARMATURE" and obj != own]


def _source_names(_: Any, context: Context, _text: str) -> Iterator[str]:
    return (obj.name for obj in _other_armatures(context))


def with_source(cls: type, **shared: Any) -> type:
    return with_settings(SourceSettings, search=_source_names, **shared)(cls)


def likely_sources(context: Context) -> list[Object]:
    """The other selected armatures, or else the others that move."""
    others = _other_armatures(context)
    selected = [obj for obj in others if obj.select_get()]
    return selected or [obj for obj in others if not why_not_readable(obj)]


def source_named(context: Context, name: str) -> Object:
    """The armature of this name, or of this mesh. With no name, the one that can be meant."""
    if not name:
        if len(found := likely_sources(context)) != 1:
            raise FootslipError("choose the source" if found else "import a motion to retarget")
        return found[0]
    if not (obj := context.scene.objects.get(name)):
        raise FootslipError(f"the scene has no armature named {name}")
    if not (obj := obj if obj.type == "ARMATURE" else obj.find_armature()):
        raise FootslipError(f"{name} is not an armature")
    if obj == active_armature(context):
        raise FootslipError(f"{name} is the active armature; select the character that is to move")
    return obj


class TargetOperator(FootslipOperator):
    """The active armature is the target, which needs no animation."""

    uses_scene_units = True

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        obj = active_armature(context)
        return why_not_keyable(obj) if obj else "Select the armature that is to move"

    def target(self, context: Context) -> Object:
        obj = active_armature(context)
        assert obj
        context.view_layer.update()
        return obj


def _open(context: Context, obj: Object, side: str, given: Mapping[str, str]) -> RigCharacter:
    """What the user set in the map wins over their legs, and those over the file's own map."""
    legs = LegSettings.from_attributes(obj.footslip)
    names = map_list.own_roles(obj, legs) | dict(given)
    with errors_in(obj.name):
        if side == "target":
            return open_target(obj, context.scene, legs, names)
        if reason := why_not_readable(obj):
            raise FootslipError(reason[0].lower() + reason[1:])
        return open_source(obj, context.scene, legs, names, user_contacts.contacts(obj))


def _show(target: Object, side: str, given: Mapping[str, str], found: Character) -> None:
    names = names_of(found.humanoid, found.gait.clip.skeleton)
    map_list.store(target, side, given, names, found.humanoid.guessed)


@with_settings(RetargetSettings)
@with_source
class FOOTSLIP_OT_retarget(TargetOperator):
    """Put another armature's motion on the active one, in a new action with planted feet"""

    bl_idname = "footslip.retarget"
    bl_label = "Retarget"

    def run(self, context: Context) -> str:
        obj, other = self.target(context), source_named(context, self.source)
        given = map_list.chosen(obj)
        target = _open(context, obj, "target", given.target)
        source = _open(context, other, "source", given.source)
        with errors_in(obj.name):
            result = retarget_rig(source, target, RetargetSettings.from_attributes(self))
        _show(obj, "source", given.source, source.character)
        _show(obj, "target", given.target, target.character)
        obj.footslip.bone_map_source = self.properties.source = other.name  # for the redo panel
        before_after.record_action(result.action_copy, same_timing=False)
        step_list.store_analysis(result.rig, result.edit.gait)
        doubts = step_list.source_doubts(source.rig, source.character.gait)
        advice = f" {map_list.summary(obj)}; check the Bone Map." if map_list.guesses(obj) else ""
        context.scene.footslip.retarget_note = after_doubts(doubts, result.summary() + advice)
        self.is_warning = result.needs_attention or bool(doubts)
        return str(context.scene.footslip.retarget_note)


class MapOperator(TargetOperator):
    """Fills the list from the names that `given` returns, and detects the rest."""

    def given(self, target: Object) -> BoneMap:
        raise NotImplementedError

    def run(self, context: Context) -> str:
        target, problems = self.target(context), []
        is_known = self.source or len(likely_sources(context)) == 1
        source, given = source_named(context, self.source) if is_known else None, self.given(target)
        for side, obj in zip(TABLES, (source, target), strict=True):
            # Where nothing can be detected, the user still needs rows to fill in.
            map_list.store(target, side, names := getattr(given, side), {})
            try:
                if obj:
                    _show(target, side, names, _open(context, obj, side, names).character)
            except FootslipError as error:
                problems.append(str(error))
        target.footslip.bone_map_source = source.name if source else ""
        self.is_warning = bool(problems)
        return "\n".join(problems) or map_list.summary(target)


@with_source
class FOOTSLIP_OT_find_bones(MapOperator):
    """Fill the bone map, to check it before retargeting. The bones that you have set stay"""

    bl_idname = "footslip.find_bones"
    bl_label = "Find Bones"

    def given(self, target: Object) -> BoneMap:
        return map_list.chosen(target)


@with_source
class FOOTSLIP_OT_reset_map(MapOperator):
    """Discard the bones that you have set, and detect them again"""

    bl_idname = "footslip.reset_map"
    bl_label = "Reset Map"

    side: props.EnumProperty(
        name="Side",
        description="The bones to discard",
        items=[
            ("both", "Both", "Those of the source and of the target"),
            ("source", "Source", "The source's, as when the next source has another skeleton"),
            ("target", "Target", "The target's"),
        ],
        options={"SKIP_SAVE"},
    )

    def given(self, target: Object) -> BoneMap:
        kept = (side for side in TABLES if self.side not in (side, "both"))
        return BoneMap(**{side: getattr(map_list.chosen(target), side) for side in kept})


@with_source
class FOOTSLIP_OT_load_map(MapOperator, TomlPath):
    """Replace the bone map by one from a file. The roles that it leaves out are detected"""

    bl_idname = "footslip.load_map"
    bl_label = "Load Map"

    def invoke(self, context: Context, _: Event) -> set[str]:
        return self.browse(context, self.properties.is_property_set("filepath"))

    def given(self, target: Object) -> BoneMap:
        return read_map(chosen_path(self.filepath))


class FOOTSLIP_OT_save_map(FootslipOperator, TomlPath, Overwrite):
    """Save the bone map as a file, for other scenes and for the retarget command"""

    bl_idname = "footslip.save_map"
    bl_label = "Save Map"
    bl_options = {"REGISTER"}

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        obj = active_armature(context)
        return (
            None
            if obj and obj.footslip.bone_map
            else "The armature has no bone map; press Find Bones"
        )

    def invoke(self, context: Context, _: Event) -> set[str]:
        return self.browse(context, self.properties.is_property_set("filepath"), "bone-map.toml")

    def run(self, context: Context) -> str:
        obj, path = active_armature(context), self.new_path()
        guesses = (map_list.names_in(obj, side, map_list.GUESSED) for side in TABLES)
        with errors_in(path):
            write_map(map_list.listed(obj), path, *guesses)
        return f"Saved {path}"
