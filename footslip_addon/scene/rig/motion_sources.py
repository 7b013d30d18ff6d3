"""What moves an armature, and on which frames: its action, strips, constraints and parents."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import Constraint, FCurve, NlaStrip, Object, PoseBone, Scene

from ...errors import FootslipError
from ...motion.rotations import Array
from .. import compat, keys
from .channels import BONE_CHANNEL, bone_name

MOST_FRAMES = 1_050_000  # Blender's timeline, and a little more

OBJECT_TRANSFORMS = ("location", "rotation_", "scale", "delta_")


def strips(obj: Object) -> list[NlaStrip]:
    """The NLA strips that play."""
    animation = obj.animation_data
    if not animation or not animation.use_nla:
        return []
    tracks = [track for track in animation.nla_tracks if track.is_solo]
    tracks = tracks or [track for track in animation.nla_tracks if not track.mute]
    return [strip for track in tracks for strip in track.strips if not strip.mute]


def is_layered(obj: Object) -> bool:
    """Whether the action's values are blended with anything on their way to the pose."""
    animation = obj.animation_data
    blending = animation and (animation.action_influence, animation.action_blend_type)
    return bool(strips(obj)) or blending not in (None, (1.0, "REPLACE"))


def animated_channels(obj: Object) -> set[tuple[str, int]]:
    players = [obj.animation_data, *strips(obj)]
    return {(c.data_path, c.array_index) for p in players for c in compat.played_by(p)}


def animated_bones(obj: Object) -> set[str]:
    return {bone_name(path) for path, _ in animated_channels(obj) if BONE_CHANNEL.match(path)}


def driven_paths(obj: Object) -> set[str]:
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    return {curve.data_path for curve in drivers if not curve.mute}


def driver_inputs(obj: Object) -> Iterator[tuple[str, str]]:
    """The path that each of the object's drivers sets, with each path of its own that it reads."""
    for curve in obj.animation_data.drivers if obj.animation_data else ():
        read = (each.targets[0] for each in curve.driver.variables if each.type == "SINGLE_PROP")
        yield from ((curve.data_path, target.data_path) for target in read if target.id == obj)


def with_ancestors(obj: Object) -> Iterator[Object]:
    while obj:
        yield obj
        obj = obj.parent


def moving_curves(obj: Object) -> list[FCurve]:
    """The curves that move the object itself."""
    own = (
        c for c in compat.fcurves(obj) if c.data_path.startswith(OBJECT_TRANSFORMS) and not c.mute
    )
    return [c for c in own if c.modifiers or np.ptp(keys.key_points(c)[:, 1].tolist() or [0]) > 0]


def is_driven(obj: Object) -> bool:
    """Whether the object is moved by something that has no keys of its own."""
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    driven = any(driver.data_path.startswith(OBJECT_TRANSFORMS) for driver in drivers)
    return driven or is_constrained(obj) or (bool(obj.parent) and obj.parent_type != "OBJECT")


def is_constrained(owner: Object | PoseBone) -> bool:
    return any(constraint.enabled for constraint in owner.constraints)


def is_placed_once(obj: Object) -> bool:
    """Whether the object's own transform is sure to be the same on every frame."""
    return not any(moving_curves(o) or is_driven(o) or is_layered(o) for o in with_ancestors(obj))


def is_plain(obj: Object) -> bool:
    """Whether its action alone moves the armature, so that the curves can be read directly."""
    if not bone_curves(obj) or not is_placed_once(obj):
        return False
    if not has_free_bones(obj):
        return False
    for curve in compat.fcurves(obj):
        if channel := BONE_CHANNEL.match(curve.data_path):
            scaled = channel[2] == "scale" and _is_scaled(keys.key_points(curve)[:, 1])
            if scaled or curve.mute or (curve.group and curve.group.mute):
                return False
    return not any(_is_scaled(np.array(bone.scale)) for bone in obj.pose.bones)


def is_keyed_directly(obj: Object) -> bool:
    """Whether an action that keys all of its channels would be all that moves the armature."""
    return has_free_bones(obj) and not is_driven(obj) and is_placed_once(obj.parent)


def has_free_bones(obj: Object) -> bool:
    """Whether each bone is placed by its parent and its own channels, and by nothing else."""
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    return not any(driver.data_path.startswith("pose.") for driver in drivers) and not any(
        is_constrained(bone)
        or not (bone.bone.use_inherit_rotation and bone.bone.use_local_location)
        for bone in obj.pose.bones
    )


def _is_scaled(scales: Array) -> bool:
    return bool((np.abs(scales - 1) > 1e-4).any())


@dataclass(frozen=True, eq=False)
class Timing:
    frames: Array  # (frames,): evenly spaced scene frames
    style: keys.KeyStyle  # for keys on those frames
    ends_repeat: bool = False  # the curves repeat, but an edit will stop where the frames do
    blocked: bool = False  # poses are held for longer than one of the frames, as in blocking

    def fps(self, scene_fps: float) -> float:
        step = np.diff(self.frames).mean() if len(self.frames) > 1 else 1.0
        return round(scene_fps / float(step), 3)


def has_motion(obj: Object) -> bool:
    """A guess that is quick enough for a button's poll."""
    return bool(compat.fcurves(obj) or strips(obj) or any(constraint_targets(obj)))


def constraint_targets(obj: Object) -> Iterator[Object]:
    """The other objects that the bones' constraints follow."""
    for constraint in (c for bone in obj.pose.bones for c in bone.constraints):
        yield from followed_objects(constraint)


def followed_objects(constraint: Constraint) -> list[Object]:
    """Besides the constraint's own object. None if it is off."""
    holders = (constraint, *getattr(constraint, "targets", ())) if constraint.enabled else ()
    targets = (getattr(each, key, None) for each in holders for key in ("target", "pole_target"))
    return [target for target in targets if target and target != constraint.id_data]


def bone_curves(obj: Object) -> list[FCurve]:
    return [c for c in compat.fcurves(obj) if BONE_CHANNEL.match(c.data_path) and not c.is_empty]


def find_timing(
    obj: Object,
    scene: Scene,
    captured: bool,
    more: Iterable[FCurve] = (),
    laps_differ: bool = False,
) -> Timing:
    """The span of the bones' keys, the strips and `more`. A `captured` action keeps its own rate.

    Curves that repeat have no span. If all the motion repeats in step, one period stands for it,
    unless the `laps_differ`. Otherwise it is taken over the playback range too.
    """
    targets = set(constraint_targets(obj))
    curves = [*bone_curves(obj), *(curve for each in targets for curve in compat.fcurves(each))]
    curves += more
    points = {curve: keys.key_points(curve) for curve in curves if not curve.is_empty}
    moving = [curve for curve, own in points.items() if np.ptp(own[:, 1]) > 1e-7]
    spans = [span for each in {obj, *targets} for span in _strip_spans(each)]
    playback, periods = np.array(keys.playback_range(scene), float), [_period(c) for c in moving]
    keyed, one_period = [own[:, 0] for own in points.values()], None
    if any(periods):
        objects = list(with_ancestors(obj))
        object_curves = [curve for each in objects for curve in moving_curves(each)]
        spans += [span for each in objects for span in _strip_spans(each)]
        once = [np.array(c.range()) for c in moving + object_curves if not _period(c)]
        periods += map(_period, object_curves)
        period = max(periods)
        in_step = all(p and abs(period / p - round(period / p)) < 1e-3 for p in periods)
        longest = (curve for curve in moving + object_curves if _period(curve) == period)
        period_keys = max((keys.key_points(curve)[:, 0] for curve in longest), key=len)
        if in_step and not spans and not laps_differ and not any(map(is_driven, objects)):
            keyed, one_period = [period_keys], period_keys[[0, -1]]
        else:
            keyed = [period_keys, playback, *once]

    dense = max(moving, key=lambda curve: len(points[curve]), default=None)
    stepped = bool(dense) and keys.is_stepped(dense)
    frames = keys.key_grid(keyed + spans or [playback], keys.scene_fps(scene), captured or stepped)
    if one_period is not None and not np.allclose(frames[[0, -1]], one_period, atol=1e-3):
        frames = np.linspace(one_period[0], one_period[1], len(frames))
    if len(frames) > MOST_FRAMES:
        raise FootslipError(f"the keys span frames {frames[0]:.0f} to {frames[-1]:.0f}: too many")
    gaps = np.diff(points[dense][:, 0]) if stepped else np.zeros(1)
    blocked = stepped and np.median(gaps) > 1.5 * (frames[1] - frames[0])
    style = keys.KeyStyle(repeating=one_period is not None, stepped=stepped)
    return Timing(frames, style, any(periods) and one_period is None, bool(blocked))


def _period(curve: FCurve) -> float:
    """The number of frames after which a curve repeats, or 0."""
    for modifier in curve.modifiers:
        if modifier.type == "CYCLES" and not modifier.mute and modifier.mode_after != "NONE":
            first, last = curve.range()
            return float(last - first) * (2 if modifier.mode_after == "MIRROR" else 1)
    return 0.0


def _strip_spans(obj: Object) -> list[Array]:
    return [np.array([strip.frame_start, strip.frame_end]) for strip in strips(obj)]
