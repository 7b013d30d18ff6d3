"""Put new motion into a dict of SMPL parameters, and keep its other keys in step with it."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....errors import FootslipError
from ....motion import rotations as rot
from ....motion.clip import Clip
from ....motion.rotations import Array
from ....notes import Note
from ...nodes import SAME_PLACE, SAME_TURN
from ..members import begins, checked, in_type_of, numbers, picked, retime
from .fitting import carried
from .parameters import (
    BETAS,
    FACE,
    HANDS,
    Field,
    Parameters,
)

# Keys that say nothing of where the body is. Loaders need them at the motion's length.
SHAPES = (*BETAS, "dmpls", "expression", "expressions", *HANDS, *FACE)
# Keys that may be as long as the motion only by chance.
CONSTANTS = ("marker_labels", "latent_labels", "markers_latent", "v_template")


@dataclass(frozen=True, eq=False)
class Edit:
    """One clip before and after, in the model's own rest pose and the file's axes."""

    old: Clip
    new: Clip
    pelvis: Array  # (3,) that is added to the file's translation
    joints_key: str  # of positions that belong to the parameters, if the file has any


def edited(
    parameters: Parameters, edits: Mapping[int, Edit], only: bool
) -> tuple[dict[Any, Any], tuple[Note, ...]]:
    """A copy of the dict with these clips changed. With `only`, it has no other clips."""
    source, lead, (clips, frames) = parameters.value, parameters.lead, parameters.trans.shape[:2]
    kept, first = sorted(edits) if only else list(range(clips)), next(iter(edits.values()))
    timings = {(len(edits[k].new), edits[k].new.fps) if k in edits else None for k in kept}
    if len({timing or (frames, first.old.fps) for timing in timings}) > 1:
        raise FootslipError("its clips must keep one length and rate; write them as .bvh or .glb")
    length, updated = len(first.new), _updated(parameters, edits, kept)
    moved = any(not np.array_equal(a, b, equal_nan=True) for a, b in updated.values())
    value, keys = copy(source), dict[str, list[str]]()
    for key, item in source.items():
        if key in updated:
            value[key] = _like(item, updated[key][1], len(lead))
            continue
        if key in CONSTANTS or (key in BETAS and np.asarray(numbers(item)).ndim == 1):
            continue
        if len(kept) < clips and begins(item, lead[:1]):
            value[key] = picked(item, kept)
        if not begins(item, lead):
            continue
        if length == frames:
            if moved and key not in SHAPES:
                keys.setdefault("keys_not_updated", []).append(str(key))
        elif key in SHAPES and (values := parameters.by_frame(key)) is not None:
            means = values[kept].mean(axis=1, keepdims=True)
            value[key] = _like(item, np.repeat(means, length, axis=1), len(lead))
            if (values != values[:, :1]).any():
                keys.setdefault("keys_averaged", []).append(key)
        else:
            del value[key]
            keys.setdefault("keys_dropped", []).append(str(key))
    notes = tuple(Note(code, keys=names) for code, names in keys.items())
    return value, notes + retime(value, first.old.fps, first.new.fps, frames, length)


def _updated(
    parameters: Parameters, edits: Mapping[int, Edit], kept: list[int]
) -> dict[str, tuple[Array, Array]]:
    """Each key of the motion, as (kept clips, frames, ...) before and after."""
    old = {field.key: field.values for field in parameters.fields}
    old[parameters.trans_key] = parameters.trans
    new: dict[tuple[str, int], Array] = {}
    for index, edit in edits.items():
        for field in parameters.fields:
            columns = parameters.columns(field)
            new[field.key, index] = _rotations(field, index, edit.old, edit.new, columns)
        before, after = edit.old.translations[:, 0], edit.new.translations[:, 0]
        trans = (after - edit.pelvis) * parameters.scaling
        if len(before) == len(after):
            trans = np.where(np.abs(after - before) <= SAME_PLACE, parameters.trans[index], trans)
        new[parameters.trans_key, index] = trans
        if (stored := parameters.by_frame(edit.joints_key)) is not None:
            old[edit.joints_key] = stored
            new[edit.joints_key, index] = _joints(stored[index], edit)
    return {
        key: (values[kept], np.stack([new.get((key, index), values[index]) for index in kept]))
        for key, values in old.items()
    }


def _rotations(field: Field, index: int, old: Clip, new: Clip, columns: list[int]) -> Array:
    """The field's values for one clip. Those of a joint that has not turned are kept exactly."""
    stored, turns = field.values[index], new.rotations[:, columns]
    convert = rot.to_matrix if stored.ndim == 4 else rot.to_rotvec
    if len(old) != len(new):
        return convert(turns)
    turned = ~(rot.angle_between(old.rotations[:, columns], turns) <= SAME_TURN)
    with np.errstate(invalid="ignore"):  # a signalling NaN
        values, fresh = stored.astype(np.promote_types(stored.dtype, float)), convert(turns[turned])
    if stored.ndim == 3:  # a file may go the long way round, to keep its curves continuous
        axes = rot.unit(fresh)
        laps = np.nan_to_num(rot.dot(checked(stored[turned], field.key) - fresh, axes))
        laps = (laps / (2 * np.pi)).round()
        fresh += 2 * np.pi * laps[:, None] * axes
    values[turned] = fresh
    return values


def _joints(stored: Array, edit: Edit) -> Array:
    points = checked(stored.reshape(len(stored), -1, 3), edit.joints_key)
    new = carried(points, edit.old, edit.new)
    if len(new) == len(points):
        shift = new - carried(points, edit.old, edit.old)
        shifted = np.where(np.abs(shift) > SAME_PLACE, points + shift, points)
        new = np.where(np.isfinite(shift + points), shifted, new)
    return new.reshape(len(new), *stored.shape[1:])


def _like(item: Any, values: Array, axes: int) -> Any:
    """(clips, frames, ...) values in the type and shape of an item with `axes` such axes."""
    old = np.asarray(item)
    values = values.reshape(*values.shape[2 - axes : 2], *old.shape[axes:])
    return in_type_of(item, values)
