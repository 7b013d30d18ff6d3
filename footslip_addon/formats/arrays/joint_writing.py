"""Put new motion into arrays of joint positions, and keep the file's other keys in step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...notes import Note, define_notes
from ..nodes import SAME_PLACE, SAME_TURN
from ..space import Space
from .batches import Batch, Place, with_arrays
from .joint_members import GLOBAL_TURNS, LOCAL_TURNS, JointMembers
from .layouts import Layout, absent
from .members import begins, in_type_of, numbers, picked, retime

CONTACT_SPEED, CONTACT_HEIGHT = 0.15, 0.10  # Kimodo's, in metres a second and metres
ROOT_BLUR = 0.25  # seconds
CONSTANTS = ("parents", "joint_names")  # which may be as long as the clips only by chance

define_notes(
    {"rate_not_stored": "The array cannot state its new rate, so read it with source-fps {fps:g}."}
)


@dataclass(frozen=True, eq=False)
class Edit:
    """One clip before and after, in the file's units and axes and the array's order of joints."""

    stored: Array  # its positions or features, without padding
    before: Array  # (frames, joints, 3)
    new: Clip
    read: Callable[[], Clip]  # the clip as it was, which is slow
    layout: Layout
    space: Space

    @cached_property
    def after(self) -> Array:
        """(frames, joints, 3). A joint that has not moved keeps its values exactly."""
        after = Pose(self.new).positions(np.argsort(self.layout.order))
        if not self.aligned:
            return after
        same = rot.norm(after - self.before) * self.space.metres_per_unit <= SAME_PLACE
        return np.where((same | absent(self.before).all(axis=0))[..., None], self.before, after)

    @property
    def aligned(self) -> bool:
        return len(self.new) == len(self.before)

    @cached_property
    def moved(self) -> bool:
        return not np.array_equal(self.before, self.after, equal_nan=True)

    def values(self, batch: Batch) -> Array:
        """In place of `stored`."""
        if not batch.features:
            return self.after
        whole = self.aligned and np.isfinite(self.stored).all()
        if whole and not self.moved:
            return self.stored
        return batch.features.rows(self.after, self.stored if whole else None)

    def turns(self, own: Array) -> Array:
        """(frames, joints, 4) world rotations, in place of the file's `own`."""
        old, new = (_turns(clip, self.layout) for clip in (self.read(), self.new))
        own = np.where(np.isfinite(own[: len(old)]), own[: len(old)], old)
        axes = rot.multiply(rot.inverse(old), own)  # none, if the clip was read with these
        return rot.multiply(new, axes if self.aligned else rot.unit(rot.continuous(axes).sum(0)))


def edited(
    members: JointMembers,
    batches: Sequence[Batch],
    clips: Mapping[int, tuple[Batch, int, int]],
    edits: Mapping[int, Edit],
    fps: float,
    named: bool,
) -> tuple[Any, tuple[Note, ...]]:
    """The file's value with only these `clips`, each a batch, its row there and its length.

    If it must be `named`, a bare array is put in a dict.
    """
    rates = {edits[index].new.fps if index in edits else fps for index in clips}
    if len(rates) > 1:
        raise FootslipError("its clips must keep one rate; change them all, or write .bvh or .glb")
    arrays: dict[Place, Array | None] = dict.fromkeys(batch.place for batch in batches)
    rows: dict[Batch, dict[int, Edit | None]] = {}
    for index, (batch, row, _) in clips.items():
        rows.setdefault(batch, {})[row] = edits.get(index)
    lengths = [len(edits[k].new) if k in edits else length for k, (*_, length) in clips.items()]
    sizes = {batch: _size(batch, own, members.lengths_key) for batch, own in rows.items()}
    for batch, own in rows.items():
        new = {row: edit.values(batch) for row, edit in own.items() if edit}
        arrays[batch.place] = batch.stored(_merged(batch.values, own, new, sizes[batch]))
    value, notes = with_arrays(members.source, arrays), tuple[Note, ...]()
    if isinstance(value, dict):
        own_keys = {place[0] for place in arrays}
        others = [key for key in value if key not in own_keys and key not in CONSTANTS]
        total = sum(len(batch.values) for batch in batches)
        if len(batches) == 1:
            others, notes = _by_frames(value, others, members, batch, rows[batch], sizes[batch])
        _by_clips(value, others, list(clips), total)
        if key := members.lengths_key:
            value[key] = _with_lengths(members.value[key], lengths, total)
    elif named:
        value = {"features" if batches[0].features else "joints": value}
    else:
        return value, () if rates == {fps} else (Note("rate_not_stored", fps=rates.pop()),)
    return value, notes + retime(value, fps, rates.pop(), batch.lead[-1], sizes[batch])


def _size(batch: Batch, rows: Mapping[int, Edit | None], lengths_key: str) -> int:
    """The frames that the batch now has room for. One that had padding does not shrink."""
    size = batch.lead[-1]
    lengths = {len(edit.new) if edit else size for edit in rows.values()}
    if any(edit and len(edit.stored) < size for edit in rows.values()):
        return max(size, *lengths)
    if len(lengths) > 1 and not lengths_key:
        raise FootslipError(
            "its clips must keep one length, since it has no lengths; write .bvh or .glb"
        )
    return max(lengths)


def _merged(
    old: Array, rows: Mapping[int, Edit | None], new: Mapping[int, Array], size: int
) -> Array:
    """(rows, size, ...). A clip that keeps its length keeps its padding. Any other has zeros."""
    out = np.zeros((len(rows), size, *old.shape[2:]), np.promote_types(old.dtype, np.float32))
    for clip, (row, edit) in zip(out, rows.items(), strict=True):
        if not edit or edit.aligned:
            clip[: old.shape[1]] = old[row, :size]
        if row in new:
            clip[: len(new[row])] = new[row]
    return out


def _with_lengths(item: Any, lengths: list[int], total: int) -> Any:
    old = np.asarray(item)
    if len(lengths) == total and np.array_equal(np.resize(old, total), lengths):
        return item
    return in_type_of(item, np.reshape(lengths, old.shape if old.size == len(lengths) else -1))


def _by_clips(value: dict[Any, Any], keys: list[Any], kept: list[int], total: int) -> None:
    """Keep only some clips in the keys that have an item for each."""
    if len(kept) == total:
        return
    value |= {key: picked(value[key], kept) for key in keys if begins(value[key], (total,))}
    for key, count in (("num_samples", len(kept)), ("num_repetitions", 1)):
        if (stated := numbers(value.get(key))) is not None and stated.size:
            value[key] = in_type_of(value[key], np.full(stated.shape, count))


def _by_frames(
    value: dict[Any, Any],
    keys: list[Any],
    members: JointMembers,
    batch: Batch,
    rows: Mapping[int, Edit | None],
    size: int,
) -> tuple[list[Any], tuple[Note, ...]]:
    """Update the keys that have an item for each frame. Returns those that are left, and notes."""
    edits = {row: edit for row, edit in rows.items() if edit}
    aligned, left = all(edit.aligned for edit in edits.values()), []
    stale, turns = dict[str, list[str]](), {}
    for row, edit in edits.items():
        if (own := members.turns(batch, row, edit.layout)) is not None:
            turns[row] = edit.turns(own)
    for key in keys:
        old = members.by_frame(key, batch)
        new = {} if old is None else _members(key, old, edits, turns)
        if old is not None and len(new) == len(edits):
            merged = _merged(old, rows, new, size)
            shape = (*batch.lead_of(len(rows), size), *old.shape[2:])
            value[key] = merged.reshape(shape).astype(old.dtype)
        elif not begins(value[key], batch.lead) or key == members.lengths_key:
            left.append(key)
        elif aligned:
            left.append(key)
            if any(edit.moved for edit in edits.values()):
                stale.setdefault("keys_not_updated", []).append(str(key))
        else:
            del value[key]
            stale.setdefault("keys_dropped", []).append(str(key))
    return left, tuple(Note(code, keys=names) for code, names in stale.items())


def _members(
    key: str, old: Array, edits: Mapping[int, Edit], turns: Mapping[int, Array]
) -> dict[int, Array]:
    """One of Kimodo's members for each edited row. Any other key gives none."""
    new = {}
    for row, edit in edits.items():
        stored = old[row, : len(edit.before)]
        if key in (GLOBAL_TURNS, LOCAL_TURNS):
            if row in turns and stored.shape[1:] == (len(edit.layout), 3, 3):
                new[row] = _matrices(stored, turns[row], edit, local=key == LOCAL_TURNS)
        elif measure := _MEASURES.get((key, stored.shape[1:])):
            new[row] = after = measure(edit.after, edit, edit.new.fps)
            if edit.aligned:  # the generator's own values change only by what the edit changed
                before = measure(edit.before, edit, edit.new.fps)
                if after.dtype == bool:
                    new[row] = np.where(after == before, stored, after)
                else:
                    new[row] = np.where(np.isfinite(before), stored + (after - before), after)
                if measure is _heading:
                    new[row] = np.where(after == before, stored, rot.unit(new[row]))
    return new


def _matrices(stored: Array, turns: Array, edit: Edit, local: bool) -> Array:
    if local:
        above = np.insert(turns, turns.shape[1], rot.IDENTITY, axis=1)[:, edit.layout.parents]
        turns = rot.multiply(rot.inverse(above), turns)
    if not edit.aligned:
        return rot.to_matrix(turns)
    same = rot.angle_between(rot.from_matrix(stored.astype(float)), turns) <= SAME_TURN
    return np.where(same[..., None, None], stored, rot.to_matrix(turns))


def _turns(clip: Clip, layout: Layout) -> Array:
    pose = Pose(clip)
    return np.stack([pose.rotation(joint) for joint in np.argsort(layout.order)], axis=1)


def _root(joints: Array, edit: Edit, fps: float) -> Array:
    return joints[:, edit.layout.root]


def _smooth_root(joints: Array, edit: Edit, fps: float) -> Array:
    """Its height is not smoothed."""
    root, up = joints[:, edit.layout.root], Space(edit.space.up).to_file(rot.UP)
    path = signals.interpolated(root)
    reach = int(3 * ROOT_BLUR * fps) + 1
    padded = np.pad(path, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return root + rot.across(signals.blur(padded, ROOT_BLUR * fps)[reach:-reach] - path, up)


def _heading(joints: Array, edit: Edit, fps: float) -> Array:
    """The cosine and sine of the hips' turn about Y, from facing +Z."""
    left, right = (joints[:, leg[0]] for leg in edit.layout.leg_joints)
    return rot.unit((left - right)[:, ::2] * (1, -1))


def _contacts(joints: Array, edit: Edit, fps: float) -> Array:
    """The left ankle and ball, and then the right."""
    feet = [joint for leg in edit.layout.leg_joints for joint in (leg[2], leg[-1])]
    points = edit.space.to_world(joints[:, feet])
    steps = rot.norm(np.diff(points, axis=0, append=2 * points[-1:] - points[-2:][:1]))
    return (steps * fps < CONTACT_SPEED) & (points[..., 2] - edit.space.floor < CONTACT_HEIGHT)


def _contacts_with_tips(joints: Array, edit: Edit, fps: float) -> Array:
    """The end of each foot's toes has its ball's."""
    return _contacts(joints, edit, fps)[:, [0, 1, 1, 2, 3, 3]]


# By a member's key and its shape on one frame.
_MEASURES: dict[tuple[str, tuple[int, ...]], Callable[[Array, Edit, float], Array]] = {
    ("root_positions", (3,)): _root,
    ("smooth_root_pos", (3,)): _smooth_root,
    ("global_root_heading", (2,)): _heading,
    ("foot_contacts", (4,)): _contacts,
    ("foot_contacts", (6,)): _contacts_with_tips,
}
