"""The frames on which an armature has motion, whatever gives it that."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import FCurve, Object, Scene

from ...errors import FootslipError
from ...motion.rotations import Array
from .. import compat, keys
from . import motion_sources
from .channels import BONE_CHANNEL

MOST_FRAMES = 1_050_000  # Blender's timeline, and a little more


@dataclass(frozen=True, eq=False)
class Timing:
    frames: Array  # evenly spaced
    style: keys.Style  # for keys on those frames
    baked: bool = False  # the curves repeat, but an edit will stop where the frames do
    blocked: bool = False  # poses are held, and for longer than one of the frames


def has_motion(obj: Object) -> bool:
    """A quick guess, for greying buttons."""
    return bool(compat.fcurves(obj) or motion_sources.strips(obj) or any(targets(obj)))


def targets(obj: Object) -> Iterator[Object]:
    """The other objects that the bones' constraints follow."""
    for constraint in (c for bone in obj.pose.bones for c in bone.constraints if c.enabled):
        target = getattr(constraint, "target", None)
        if target and target != obj:
            yield target


def bone_curves(obj: Object) -> list[FCurve]:
    return [c for c in compat.fcurves(obj) if BONE_CHANNEL.match(c.data_path) and not c.is_empty]


def find_timing(obj: Object, scene: Scene, captured: bool) -> Timing:
    """The span of the keys and strips. A `captured` action keeps its file's own rate.

    Curves that repeat have no span. If all the motion repeats together, one lap stands for it,
    and otherwise it is taken over the playback range too.
    """
    curves = [*bone_curves(obj), *(c for t in set(targets(obj)) for c in compat.fcurves(t))]
    points = {curve: keys.key_points(curve) for curve in curves if not curve.is_empty}
    moving = [curve for curve, own in points.items() if np.ptp(own[:, 1]) > 1e-7]
    spans = [span for each in {obj, *targets(obj)} for span in _strip_spans(each)]
    playback, laps = np.array(keys.playback_range(scene), float), [_lap(c) for c in moving]
    keyed, whole_lap = [own[:, 0] for own in points.values()], None
    if any(laps):
        holders = list(motion_sources.holders(obj))
        pushing = [curve for holder in holders for curve in motion_sources.moving_curves(holder)]
        spans += [span for holder in holders for span in _strip_spans(holder)]
        once = [np.array(c.range()) for c in moving + pushing if not _lap(c)]
        laps += map(_lap, pushing)
        together = all(lap and abs(max(laps) / lap - round(max(laps) / lap)) < 1e-3 for lap in laps)
        longest = (curve for curve in moving + pushing if _lap(curve) == max(laps))
        lap_keys = max((keys.key_points(curve)[:, 0] for curve in longest), key=len)
        if together and not spans and not any(map(motion_sources.is_steered, holders)):
            keyed, whole_lap = [lap_keys], lap_keys[[0, -1]]
        else:
            keyed = [lap_keys, playback, *once]

    dense = max(moving, key=lambda curve: len(points[curve]), default=None)
    stepped = bool(dense) and keys.is_stepped(dense)
    frames = keys.key_grid(keyed + spans or [playback], keys.scene_fps(scene), captured or stepped)
    if whole_lap is not None and not np.allclose(frames[[0, -1]], whole_lap, atol=1e-3):
        frames = np.linspace(whole_lap[0], whole_lap[1], len(frames))
    if len(frames) > MOST_FRAMES:
        raise FootslipError(f"the keys span frames {frames[0]:.0f} to {frames[-1]:.0f}: too many")
    gaps = np.diff(points[dense][:, 0]) if stepped else np.zeros(1)
    blocked = stepped and np.median(gaps) > 1.5 * (frames[1] - frames[0])
    style = keys.Style(repeating=whole_lap is not None, stepped=stepped)
    return Timing(frames, style, any(laps) and whole_lap is None, bool(blocked))


def _lap(curve: FCurve) -> float:
    """The frames after which a curve repeats, or 0."""
    for modifier in curve.modifiers:
        if modifier.type == "CYCLES" and not modifier.mute and modifier.mode_after != "NONE":
            first, last = curve.range()
            return float(last - first) * (2 if modifier.mode_after == "MIRROR" else 1)
    return 0.0


def _strip_spans(obj: Object) -> list[Array]:
    return [np.array([strip.frame_start, strip.frame_end]) for strip in motion_sources.strips(obj)]
