"""Add one clip's difference from its reference pose onto another, as an additive layer does."""

from dataclasses import replace

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion import signals
from ...motion.resampling import sampled, skips_frames
from ...motion.rotations import Array
from ...slip.contacts.gait import Gait
from ..one_skeleton import on_skeleton_of
from ..result import EditInput, EditResult
from ..retime_warp import lap_seconds, repeated
from ..settings import AddSettings
from ..weights import Weights
from .body_parts import chosen_joints
from .footprints import finished
from .hips import Hips, played_on

EASING = 0.05  # seconds over which a layer starts and stops
CONTEXT = 3.0  # seconds of a loop, at each end, that its path is smoothed over


def add(inputs: EditInput, settings: AddSettings) -> EditResult:
    if len(inputs.gaits) < 2:
        raise FootslipError("a second clip is needed")
    chosen, start = chosen_joints(inputs.gait, settings.joints), settings.start
    weights = Weights.of(inputs, settings.weight, settings.keys)
    layer = on_skeleton_of(inputs.gait, inputs.gaits[1], inputs.names)
    loops = bool(inputs.gait.loop and layer.loop and not start and not weights.changes)
    base = _long_enough(inputs.gait, max(start + lap_seconds(layer), weights.last), loops)
    if start and start >= base.clip.times[-1]:
        raise FootslipError(
            f"start is {start:g} s, and the motion ends at {base.clip.times[-1]:.2f} s"
        )

    whole, own = played_on(base, CONTEXT)
    hips = Hips.of(whole)
    hips = Hips(base, hips.path.at(np.arange(len(whole.clip))[own]), hips.joints)
    pace, share = _pace(base, layer, loops), weights.at(base.clip.times)
    rows, stride = _layer_rows(base, layer, start, pace), pace if inputs.prefilter else 1.0
    differences = _differences(layer, hips.joints, settings.reference)
    turns, moves = (_layered(each, rows, stride, layer) for each in differences)
    changed = hips.changed(share[:, None, None] * turns, share[:, None] * moves, chosen)
    frames = inputs.frames if base is inputs.gait else np.arange(len(base.clip))
    result = finished(base, changed, settings, frames, loops)
    notes = (*weights.notes(base.clip.times[-1]), *result.notes)
    return replace(result, same_timing=base is inputs.gait, notes=notes)


def _long_enough(base: Gait, seconds: float, nearest: bool) -> Gait:
    """A loop is played for at least this long, or for the `nearest` whole number of laps."""
    if not base.loop:
        return base
    laps = seconds / lap_seconds(base)
    whole = round(laps) if nearest else int(np.ceil(laps - 1e-6))
    return repeated(base, whole) if whole > 1 else base


def _pace(base: Gait, layer: Gait, loops: bool) -> float:
    """The layer's rows to one of the base's. Loops get whole laps, so that the result loops too."""
    laps = lap_seconds(base) / lap_seconds(layer) if loops else 1.0
    return layer.clip.fps / base.clip.fps * max(round(laps), 1) / laps


def _layered(values: Array, rows: Array, stride: float, layer: Gait) -> Array:
    """A loop's values are filtered as they repeat."""
    if not (layer.loop and skips_frames(stride)):
        return sampled(values, rows, stride)
    period, margin = layer.loop.period, layer.loop.margin
    return sampled(values[np.arange(-margin, period + margin) % period], rows + margin, stride)


def _layer_rows(base: Gait, layer: Gait, start: float, pace: float) -> Array:
    """(frames,): the layer's fractional row on each of the base's."""
    rows = (np.arange(len(base.clip)) - start * base.clip.fps) * pace
    held = np.clip(rows, 0, None if layer.loop else len(layer.clip) - 1)
    if np.abs(held - rows).max() > 1e-6:
        held = np.maximum(signals.trend(held, EASING * base.clip.fps)[0], 0)
    return held % layer.loop.period if layer.loop else held


def _differences(layer: Gait, hips_joints: list[int], reference: str) -> tuple[Array, Array]:
    """(frames, joints, 3) rotation vectors and the hips' (frames, 3) moves. A loop's are closed."""
    whole, own = played_on(layer, CONTEXT)
    if layer.loop:
        own = slice(own.start, own.start + layer.loop.period + 1)
    hips = Hips.of(whole, hips_joints)
    rotations, places = rot.continuous(hips.rotations()[own]), hips.places()[own]
    if reference == "mean":
        pose, height = rot.unit(rotations.mean(axis=0)), places[:, 2].mean()
    else:
        pose, height = rotations[0].copy(), places[0, 2]
    if reference == "rest":  # which does not say how the figure stands in the world
        pose[np.setdiff1d(np.arange(len(pose)), hips_joints)] = rot.IDENTITY
    gap = rot.between(pose, rotations)
    gap *= np.where(gap[..., :1].mean(axis=0) < 0, -1, 1)  # the short way round, on most frames
    angles = 2 * np.arctan2(rot.norm(gap[..., 1:]), gap[..., 0])
    return rot.unit(gap[..., 1:]) * angles[..., None], places - height * rot.UP
