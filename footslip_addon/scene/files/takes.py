"""A file's clips as takes: the actions that are played together, and with nothing else."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import ID, Action, AnimData, NlaStrip, Object

from .. import compat, keys
from ..rig.actions import layers, marks
from ..rig.channels import BONE_CHANNEL
from ..rig.motion_sources import constraint_targets, with_ancestors

CHANNELS = {  # of a bone or an object, and their values at rest
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}


@dataclass(frozen=True)
class Part:
    """The curves that one object or one set of shape keys plays."""

    action: Action
    slot: int = 0  # among the action's slots, which Blender has from 4.4 on

    @staticmethod
    def of(player: AnimData | NlaStrip) -> "Part":
        slot = getattr(player, "action_slot", None)
        return Part(player.action, player.action.slots[:].index(slot) if slot else 0)

    def assign(self, owner: ID) -> None:
        slots = getattr(self.action, "slots", ())
        compat.assign_action(owner, self.action, slots[self.slot].identifier if slots else None)

    def lay_on_track(self, owner: ID, name: str, start: float, end: float) -> None:
        """On a new one, which is muted."""
        track = owner.animation_data_create().nla_tracks.new()
        track.name, track.mute = name, True
        strip = track.strips.new(name, int(start), self.action)
        if slots := getattr(self.action, "slots", None):
            strip.action_slot = slots[self.slot]
        strip.action_frame_start, strip.action_frame_end = start, end


@dataclass(frozen=True, eq=False)
class Take:
    name: str
    parts: dict[ID, Part]


def animated_owners() -> list[ID]:
    return [each for each in (*bpy.data.objects, *bpy.data.shape_keys) if each.animation_data]


def used_parts(owner: ID) -> list[tuple[str, Part]]:
    """The owner's active action and those of its strips, each with its track's name."""
    if not (animation := owner.animation_data):
        return []
    players = [("", animation)]
    players += [(t.name, strip) for t in animation.nla_tracks for strip in all_strips(t.strips)]
    return [(track, Part.of(player)) for track, player in players if compat.played_by(player)]


def all_strips(strips: Sequence[NlaStrip]) -> Iterator[NlaStrip]:
    for strip in strips:
        yield from (strip, *all_strips(strip.strips))


@contextmanager
def stand_in() -> Iterator[Object]:
    """An object in no scene, through which any action's curves can be reached."""
    obj = bpy.data.objects.new("Footslip Stand-in", None)
    try:
        yield obj
    finally:
        bpy.data.objects.remove(obj)


def find_takes(obj: Object) -> list[Take]:
    """One for each action that the armature uses, or that fits it and that no other one uses.

    Another object joins a take through a slot of the same action, or a track of the same name.
    Otherwise its active action joins if it moves the armature, or if there is only one take.
    """
    used = {owner: used_parts(owner) for owner in animated_owners()}
    own = used.pop(obj, [])
    mine, taken = {part for _, part in own}, {part for each in used.values() for _, part in each}
    with stand_in() as probe:
        found = [
            part
            for part in _object_parts()
            if (part in mine or part not in taken) and _animates(part, obj, probe, part in mine)
        ]
    movers = {*with_ancestors(obj), *constraint_targets(obj)}
    counts, takes = Counter(part.action for part in found), []
    for part in found:
        parts, name = {obj: part}, part.action.name
        tracks = {t for t, each in own if each == part and t and not _is_default_name(t)}
        for owner, others in used.items():
            joined = [each for t, each in others if each.action == part.action or t in tracks]
            if owner in movers or len(found) == 1:
                joined += [each for track, each in others if not track]
            if joined:
                parts[owner] = joined[0]
        if counts[part.action] > 1:
            name += f"|{part.action.slots[part.slot].name_display}"
        takes.append(Take(name, parts))
    return takes


def _is_default_name(track: str) -> bool:
    return track.startswith(("NlaTrack", "[Action Stash]"))


def _object_parts() -> Iterator[Part]:
    """A fix layer is no clip, and neither is an original that Clean All Actions set aside."""
    for action in bpy.data.actions:
        if layers.is_layer(action) or marks.is_left_out(action):
            continue
        if (slots := getattr(action, "slots", None)) is None:
            yield from [Part(action)] if action.id_root in ("OBJECT", "") else []
        else:
            fitting = (k for k, slot in enumerate(slots) if slot.identifier[:2] in ("OB", "XX"))
            yield from (Part(action, k) for k in fitting)


def _animates(part: Part, obj: Object, probe: Object, in_use: bool) -> bool:
    part.assign(probe)
    paths = {curve.data_path for curve in compat.fcurves(probe) if not curve.is_empty}
    bones = {match[1] for path in paths if (match := BONE_CHANNEL.match(path))}
    known = bones & {bone.path_from_id() for bone in obj.pose.bones}
    return bool(known or paths & CHANNELS.keys()) if in_use else 2 * len(known) > len(bones)


class TakePlayer:
    """Plays each take alone. It silences the NLA, so the scene is not to be saved as it was.

    What a take does not key is as it is now. With `to_rest`, a bone's channel that another take
    keys is at rest instead, since a saved file holds whatever was played last.
    """

    def __init__(self, takes: Sequence[Take], to_rest: bool) -> None:
        self.unkeyed: dict[ID, dict[str, Any]] = {o: {} for take in takes for o in take.parts}
        for owner, values in self.unkeyed.items():
            animation = owner.animation_data_create()
            animation.use_tweak_mode = animation.use_nla = False
            animation.action_influence, animation.action_blend_type = 1.0, "REPLACE"
            for track in animation.nla_tracks:
                track.is_solo = False
            for take in (take for take in takes if owner in take.parts):
                take.parts[owner].assign(owner)
                for path in {curve.data_path for curve in compat.fcurves(owner)} - values.keys():
                    values[path] = _unkeyed_value(owner, path, to_rest)
        self.play(None)

    def play(self, take: Take | None) -> None:
        for owner, values in self.unkeyed.items():
            owner.animation_data.action = None
            for path, value in values.items():
                if value is not None:
                    _set(owner, path, value)
            if take and owner in take.parts:
                take.parts[owner].assign(owner)
            owner.update_tag()


def _unkeyed_value(owner: ID, path: str, to_rest: bool) -> Any:
    """None for a path that the owner does not have, or that holds no numbers."""
    if keys.values_of(owner, path) is None:
        return None
    if to_rest and (channel := BONE_CHANNEL.match(path)):
        return CHANNELS[channel[2]]
    value = owner.path_resolve(path)
    return value[:] if hasattr(value, "__len__") else value


def _set(owner: ID, path: str, value: Any) -> None:
    if path.endswith('"]'):  # a custom property
        holder, _, name = path[:-2].rpartition('["')
        (owner.path_resolve(holder) if holder else owner)[bpy.utils.unescape_identifier(name)] = (
            value
        )
    else:
        holder, _, name = path.rpartition(".")
        setattr(owner.path_resolve(holder) if holder else owner, name, value)
