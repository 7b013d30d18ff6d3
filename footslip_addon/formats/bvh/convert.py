"""Between a BVH file's channels and a `Clip`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.clip import BATCH, Clip, Skeleton
from ...motion.rotations import Array
from ...notes import Note, define_notes
from ...words import readable, short_list
from ..motion_file import Change, MotionFile, RawMotion
from ..nodes import SAME_PLACE, SAME_TURN
from ..settings import ImportSettings
from ..space import Space
from .file import POSITIONS, ROTATIONS, ZERO, BvhFile, BvhJoint, write_bvh
from .frame_time import SLIGHT
from .prepare import as_one_tree, plain_names, with_still_bones
from .reader import read_bvh

NEW_SPACE = Space("Y", 0.01)  # of a new file
ALONG = 0.01  # of its length: a joint that strays less from one line only stretches its bone

define_notes(
    {
        "offsets_in_channels": lambda joints: (
            f"So that all readers agree on {short_list(joints)}, their position channels hold "
            "their offsets too, and each OFFSET is zero."
        )
    }
)


class BvhMotion(MotionFile):
    stores_rest_pose = True

    def __init__(self, like: BvhFile, path: Path = Path("motion.bvh")) -> None:
        self.like, self.path = like, path

    def read(self, index: int) -> RawMotion:
        return to_motion(self.like)

    def form_for(self, clip: Clip, space: Space, reposed: bool = False) -> BvhFile:
        """The file that was read, with the clip's frame rate and any new rest pose."""
        like = self.like
        if clip.fps != like.fps:
            like = replace(like, frame_time=round(1 / clip.fps, 8), rounded=False)
        if reposed:
            like = replace(like, joints=_with_rest_pose(like.joints, clip.skeleton, space))
        return like

    def writes(self, suffix: str) -> bool:
        return suffix == ".bvh"

    def write(self, changes: Sequence[Change], path: Path, only: bool = False) -> tuple[Note, ...]:
        file = self.like
        for change in changes:
            form = self.form_for(change.clip, change.space, change.reposed)
            file = to_bvh(change.clip, form, change.space)
        write_bvh(file, path)
        return file.notes


def open_file(path: Path, settings: ImportSettings) -> BvhMotion:
    return BvhMotion(read_bvh(path, settings.source_fps), path)


def create_file(clips: Mapping[str, Clip], path: Path) -> tuple[Note, ...]:
    if len(clips) > 1:
        raise FootslipError(f"a BVH file holds one clip, and there are {len(clips)}")
    write_bvh(file := new_bvh(*clips.values()), path)
    return file.notes


def to_skeleton(joints: list[BvhJoint]) -> Skeleton:
    """In the file's own units and axes."""
    tips = [joint.end_sites[0] if joint.end_sites else (0.0, 0.0, 0.0) for joint in joints]
    return Skeleton(
        tuple(readable(joint.name) for joint in joints),
        tuple(joint.parent for joint in joints),
        np.array([joint.offset for joint in joints], float),
        np.array(tips),
        frozenset(j for j, joint in enumerate(joints) if not set(POSITIONS) & set(joint.channels)),
    )


def _with_rest_pose(joints: list[BvhJoint], skeleton: Skeleton, space: Space) -> list[BvhJoint]:
    offsets, tips = (space.to_file(v).round(8) + 0.0 for v in (skeleton.offsets, skeleton.tips))
    reposed = []
    for joint, offset, tip in zip(joints, offsets, tips, strict=True):
        new = replace(joint, offset=tuple(offset), end_sites=[tuple(tip)][: len(joint.end_sites)])
        reposed.append(replace(new, offset=ZERO) if _placed_by_channels(joint) else new)
    return reposed


def _axes(channels: tuple[str, ...]) -> tuple[int, ...]:
    """The joint's rotation order, with any axes that it lacks at the end."""
    listed = [ROTATIONS.index(channel) for channel in channels if channel in ROTATIONS]
    return (*listed, *(axis for axis in range(3) if axis not in listed))


def _placed_by_channels(joint: BvhJoint) -> bool:
    return set(POSITIONS) <= set(joint.channels) and not any(joint.offset)


def _offset_shown(places: Array) -> Array:
    """The usual of a joint's (frames, 3) places if they only stretch its bone, or else zero."""
    if not len(places := places[np.isfinite(places).all(axis=1)]):
        return np.zeros(3)
    usual = np.median(places, axis=0)
    astray = rot.norm(rot.across(places, rot.unit(usual))).max()
    return usual * (astray < ALONG * rot.norm(usual))


class _Columns:
    """Where the joints' channels are in a row of values."""

    def __init__(self, joints: list[BvhJoint]) -> None:
        self.offsets, self.width = np.array([joint.offset for joint in joints], float), 0
        self.orders: dict[tuple[int, ...], list[int]] = {}  # the joints of each rotation order
        self.names, found = [], []
        for index, joint in enumerate(joints):
            self.orders.setdefault(axes := _axes(joint.channels), []).append(index)
            self.names.append(names := (*POSITIONS, *(ROTATIONS[axis] for axis in axes)))
            own = {name: self.width + k for k, name in enumerate(joint.channels)}
            found.append([own.get(name, -1) for name in names])
            self.width += len(own)
        self.places, self.angles = np.hsplit(np.array(found), 2)  # (joints, 3), or -1 for none

    def batches(self, frames: int) -> Iterator[slice]:
        size = max(BATCH // 4 // len(self.offsets), 1)
        return (slice(first, first + size) for first in range(0, frames, size))

    def read(self, rows: Array) -> tuple[Array, Array]:
        """(frames, joints, 3) places and radians. Position channels replace the offset."""
        places, held = np.tile(self.offsets, (len(rows), 1, 1)), self.places >= 0
        places[:, held] = rows[:, self.places[held]]
        angles = np.radians(rows.take(self.angles, axis=1))
        angles[:, self.angles < 0] = 0
        return places, angles

    def write(self, rows: Array, places: Array, angles: Array) -> None:
        for columns, values in ((self.places, places), (self.angles, np.degrees(angles))):
            rows[:, columns[columns >= 0]] = values[:, columns >= 0]

    def rotations(self, angles: Array) -> Array:
        out = np.empty((*angles.shape[:2], 4))
        for axes, joints in self.orders.items():
            out[:, joints] = rot.from_euler(angles.take(joints, axis=1), axes)
        return out


def to_motion(file: BvhFile) -> RawMotion:
    frames, count, columns = len(file.values), len(file.joints), _Columns(file.joints)
    rotations, translations = np.empty((frames, count, 4)), np.empty((frames, count, 3))
    for rows in columns.batches(frames):
        translations[rows], angles = columns.read(file.values[rows])
        rotations[rows] = columns.rotations(angles)
    skeleton = to_skeleton(file.joints)
    for index, joint in enumerate(file.joints):
        if joint.parent >= 0 and _placed_by_channels(joint):
            skeleton.offsets[index] = _offset_shown(translations[:, index])
    clip = Clip(skeleton, rotations, translations, file.fps)
    return RawMotion(clip, file.digest(), file.notes)


def to_bvh(clip: Clip, like: BvhFile, space: Space) -> BvhFile:
    """`clip` in the hierarchy, units and channel order of `like`.

    Values that the clip left alone are kept as they were. A joint gains channels only if its
    motion cannot be written without them, and the result's notes then say so.
    """
    columns = _Columns(like.joints)
    values, used = _values(clip, like, space, columns)
    joints = [
        _with_channels(joint, {*compress(names, own)})
        for joint, names, own in zip(like.joints, columns.names, used.tolist(), strict=True)
    ]
    if joints != like.joints:
        values, _ = _values(clip, like, space, _Columns(joints))
    notes = _gained(like.joints, joints, POSITIONS) + _gained(like.joints, joints, ROTATIONS)
    return replace(like, joints=joints, values=values, notes=notes + _zeroed(like.joints, joints))


def _values(clip: Clip, like: BvhFile, space: Space, into: _Columns) -> tuple[Array, Array]:
    """The rows, and for (joints, 6) places and angles whether the motion needs a channel."""
    columns, same_frames = _Columns(like.joints), len(like.values) == len(clip)
    old = _without_gaps(like.values) if same_frames else np.zeros((len(clip), columns.width))
    values, used = np.ones((len(clip), into.width)), np.zeros((len(like.joints), 6), bool)
    lift = np.outer([joint.parent < 0 for joint in like.joints], rot.UP * space.floor)
    back, last = rot.inverse(space.turn), np.zeros((len(like.joints), 3))
    for rows in columns.batches(len(clip)):
        places, angles = columns.read(old[rows])
        new_places = space.to_file((clip.translations[rows] + lift).reshape(-1, 3))
        new_places = new_places.reshape(places.shape)
        moved = np.abs(new_places - places) * space.metres_per_unit > SAME_PLACE
        turns = rot.rebase(clip.rotations[rows].reshape(-1, 4), back).reshape(len(places), -1, 4)
        if same_frames:
            _turn_nearest(angles, turns, columns)
        else:
            for axes, joints in columns.orders.items():
                angles[:, joints] = rot.to_euler(turns.take(joints, axis=1), axes)
            angles += 2 * np.pi * np.round((last - angles[0]) / (2 * np.pi))
            last = angles[-1]
        used |= np.hstack([moved.any(axis=0), (np.abs(angles) > SAME_TURN).any(axis=0)])
        into.write(values[rows], np.where(moved, new_places, places), angles)
    return values, used


def _turn_nearest(angles: Array, turns: Array, columns: _Columns) -> None:
    """Where the (frames, joints, 3) `angles` do not give `turns`, put in the nearest that do."""
    half_sines = rot.norm(rot.across(turns, columns.rotations(angles)))
    for axes, joints in columns.orders.items():
        frames, own = np.nonzero(half_sines[:, joints] > SAME_TURN / 2)
        turned = frames, np.array(joints)[own]
        angles[turned] = rot.to_euler(turns[turned], axes, angles[turned])


def _with_channels(joint: BvhJoint, needed: set[str]) -> BvhJoint:
    """Channels are added in threes, since Blender misreads a joint that has only one or two."""
    own, offset = joint.channels, joint.offset
    if (lacking := needed.difference(own)).intersection(POSITIONS):
        offset = ZERO
        own = (*(name for name in POSITIONS if name not in own), *own)
    if lacking.intersection(ROTATIONS):
        own += tuple(name for name in ROTATIONS if name not in own)
    return replace(joint, channels=own, offset=offset)


def _without_gaps(values: Array) -> Array:
    """(frames, n), with a neighbour in place of each NaN, so that new angles continue the curve."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    latest = np.maximum.accumulate(~missing * np.arange(len(values))[:, None], axis=0)
    rows = np.maximum(latest, missing.argmin(axis=0))
    return np.nan_to_num(np.take_along_axis(values, rows, axis=0))


def _gained(
    before: list[BvhJoint], after: list[BvhJoint], kind: tuple[str, ...]
) -> tuple[Note, ...]:
    names = [
        readable(new.name)
        for old, new in zip(before, after, strict=True)
        if set(new.channels).intersection(kind).difference(old.channels)
    ]
    return (Note("channels_added", kind=kind[0][1:], joints=names),) if names else ()


def _zeroed(before: list[BvhJoint], after: list[BvhJoint]) -> tuple[Note, ...]:
    pairs = zip(before, after, strict=True)
    names = [readable(new.name) for old, new in pairs if new.offset != old.offset]
    return (Note("offsets_in_channels", joints=names),) if names else ()


def blank_bvh(joints: list[BvhJoint], fps: float) -> BvhFile:
    """A file without frames, for `to_bvh` to fill."""
    width = sum(len(joint.channels) for joint in joints)
    return BvhFile(joints, round(1 / fps, 8), np.empty((0, width)))


def blank_like(joints: list[BvhJoint], frame_time: float, fps: float) -> BvhFile:
    """The same, with the frame time of an earlier file if that stands for this rate."""
    blank = blank_bvh(joints, fps)
    if abs(frame_time * fps - 1) < SLIGHT:
        return replace(blank, frame_time=frame_time)
    rounded = replace(blank, frame_time=frame_time, rounded=True)
    return rounded if abs(rounded.fps / fps - 1) < 1e-4 else blank


def empty_bvh(clip: Clip) -> BvhFile:
    """A blank file for a clip that came from no file, and whose joints are depth first.

    It has the commonest form: centimetres, Y up, ZXY, and a root with no offset.
    """
    space, skeleton, names = NEW_SPACE, clip.skeleton, plain_names(clip.skeleton.names)
    offsets, tips = (space.to_file(v).round(6) + 0.0 for v in (skeleton.offsets, skeleton.tips))
    order = (ROTATIONS[2], ROTATIONS[0], ROTATIONS[1])
    joints = [
        BvhJoint(
            name,
            parent,
            ZERO if parent < 0 else tuple(offsets[index]),
            (POSITIONS if parent < 0 else ()) + order,
            [] if skeleton.children[index] else [tuple(tips[index])],
        )
        for index, (name, parent) in enumerate(zip(names, skeleton.parents, strict=True))
    ]
    return blank_bvh(joints, clip.fps)


def new_bvh(clip: Clip) -> BvhFile:
    clip = with_still_bones(as_one_tree(clip))
    file = to_bvh(clip, like := empty_bvh(clip), NEW_SPACE)
    return replace(file, notes=_zeroed(like.joints, file.joints))
