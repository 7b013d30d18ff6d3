"""The actions that belong to an armature, and playing each of them alone."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Action, Object

from ....motion.rotations import Array
from ....slip.contacts.legs import Legs, pelvis
from ... import compat, keys
from ..action_copy import PlaybackState, play
from ..channels import BONE_CHANNEL, bone_name, rest_values
from ..controls import influencing_bones
from ..keyed import Rig
from ..motion_sources import animated_bones
from . import marks, versions
from .layers import is_layer

FITS = 0.5  # of the bones that an unused action keys, which the armature must have

Take = tuple[Action, str | None]  # an action, and the slot that is the armature's


def own_actions(obj: Object) -> list[Take]:
    """Those that it plays or has in strips, and those that fit it and that nothing else plays."""
    own = [(p.action, compat.slot_played(p)) for p in compat.players(obj) if p.action]
    taken = {p.action for each in bpy.data.objects for p in compat.players(each)}
    taken |= versions.constraint_actions()
    for action in (each for each in bpy.data.actions if each not in taken):
        for slot, curves in compat.curves_by_slot(action):
            bones = {bone_name(c.data_path) for c in curves if BONE_CHANNEL.match(c.data_path)}
            if sum(name in obj.pose.bones for name in bones) > FITS * len(bones):
                own.append((action, slot))
                break
    return sorted(dict.fromkeys(own), key=lambda take: take[0].name)


def actions_to_clean(obj: Object) -> list[tuple[str, str | None]]:
    """Names and slots. A cleaned version goes by its original, unless it is in use as well."""
    found = []
    for action, slot in own_actions(obj):
        record = marks.record_of(action)
        if record and record.original and not (record.replaces or record.baked):
            if versions.is_shared(action, obj):
                marks.unmark(action)
            else:
                action = record.original
        if not (marks.is_left_out(action) or is_layer(action) or (record and record.baked)):
            found.append((action.name, slot))
    return list(dict.fromkeys(found))


def leave_layers_out(obj: Object) -> None:
    """Of exports, where each would be a clip that holds only a fix."""
    for action, _ in own_actions(obj):
        if is_layer(action) and not action.library:
            marks.leave_out(action)


def is_additive(obj: Object, action: Action) -> bool:
    """Whether the armature plays it only on top of other motion, so that alone it means nothing."""
    own = [player for player in compat.players(obj) if player.action == action]
    blends = {getattr(each, "blend_type", None) or each.action_blend_type for each in own}
    return bool(blends) and "REPLACE" not in blends


def keys_legs(rig: Rig, legs: Legs) -> bool:
    """An action for the upper body must not gain keys that would override another's legs."""
    obj, names = rig.object, rig.skeleton.names
    below = influencing_bones(obj, [names[joint] for leg in legs for joint in leg.joints])
    above = influencing_bones(obj, [names[pelvis(rig.skeleton, legs)]])
    return not animated_bones(obj).isdisjoint(bone.name for bone in set(below) - set(above))


def set_aside_actions(obj: Object) -> list[Action]:
    """The originals that other actions have replaced for this armature."""
    own = [action for action, _ in own_actions(obj) if not action.library]
    replaced = [record.original for a in own if (record := marks.stored_record(a))]
    return [a for a in dict.fromkeys([*replaced, *own]) if a and marks.is_set_aside(a)]


def keyed_paths(obj: Object) -> set[str]:
    """By any of its actions."""
    takes = ((dict(compat.curves_by_slot(action)), slot) for action, slot in own_actions(obj))
    return {curve.data_path for curves, slot in takes for curve in curves.get(slot, ())}


@contextmanager
def playing_alone(obj: Object, take: Take, paths: set[str]) -> Iterator[None]:
    """Without strips, and from the rest pose on the `paths` that its other actions key."""
    animation, bones = obj.animation_data_create(), obj.pose.bones
    rest = {b.path_from_id(name): own for b in bones for name, own in rest_values(b).items()}
    now = {
        path: own for path in paths | rest.keys() if (own := keys.values_of(obj, path)) is not None
    }
    blending = animation.action_influence, animation.action_blend_type
    state = PlaybackState(compat.slot_of(obj), *blending, pose=_channels(now))
    action, use_nla = animation.action, animation.use_nla
    try:
        animation.use_nla = False
        at_rest = _channels({path: rest[path] for path in paths & rest.keys()})
        play(obj, take[0], PlaybackState(take[1], pose=at_rest))
        yield
    finally:
        animation.use_nla = use_nla
        play(obj, action, state)


def _channels(values: dict[str, Array]) -> list[tuple[str, int, float]]:
    return [(path, k, value) for path, own in values.items() for k, value in enumerate(own)]
