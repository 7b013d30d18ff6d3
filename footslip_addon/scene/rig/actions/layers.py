"""An additive fix layer plays with its own tracks, and only over the actions it was made for."""

import json

import bpy
from bpy.types import ID, Action, NlaTrack, Object

from ... import compat
from ..motion_sources import strips

TRACKS = "footslip_layer"  # on an additive action: the tracks made to play under it, as JSON
BASES = "footslip_layer_bases"  # on the same: every action that played under it


def mark(layer: Action, obj: Object, tracks: list[str]) -> None:
    """Make it a layer over the strips that play, and those of the named tracks."""
    layer[TRACKS] = json.dumps(tracks)
    own = (strip for track in layer_tracks(obj, layer) for strip in track.strips)
    bases = dict.fromkeys(strip.action for strip in (*strips(obj), *own) if strip.action)
    layer[BASES] = {str(k): action for k, action in enumerate(bases)}


def unmark(action: Action) -> None:
    for key in (TRACKS, BASES):
        action.pop(key, None)


def is_layer(action: Action | None) -> bool:
    return bool(action and TRACKS in action)


def layer_tracks(obj: Object, action: Action | None) -> list[NlaTrack]:
    """Those that were made to play under this action."""
    if not action or not is_layer(action):
        return []
    names = json.loads(action[TRACKS])
    return [track for track in obj.animation_data.nla_tracks if track.name in names]


def is_outdated(layer: Action, owner: ID) -> bool:
    """Whether an action that it was made for has left the owner's strips."""
    present = [strip.action for strip in compat.players(owner)[1:]]
    return not all(base and base in present for base in layer.get(BASES, {}).values())


def outdate_those_over(changed: Action) -> bool:
    """For good, since the action has other keys now. Returns whether any layer was made for it."""
    own = (action for action in bpy.data.actions if not action.library)
    found = [layer for layer in own if changed in layer.get(BASES, {}).values()]
    for layer in found:
        layer[BASES]["changed"] = ""
    for obj in bpy.data.objects if found else ():
        silence_outdated(obj)
    return bool(found)


def silence_outdated(owner: ID) -> None:
    """Or a fix would be added to motion that has it already."""
    for player in compat.players(owner):
        if is_layer(player.action) and is_outdated(player.action, owner):
            if player == owner.animation_data:
                player.action_influence = 0.0
            else:
                player.mute = True


def switch_layers(obj: Object, last: Action | None) -> None:
    """After the `last` action gave way to another. A layer's tracks play only while it does."""
    action = compat.action_of(obj)
    for layer, mute in ((last, True), (action, False)):
        for track in layer_tracks(obj, layer):
            # The strips too, or the glTF exporter would give their actions the track's name.
            for each in (track, *track.strips):
                each.mute = mute
    if action and is_layer(action):
        obj.animation_data.action_blend_type = "ADD"
        if is_outdated(action, obj):
            obj.animation_data.action_influence = 0.0
