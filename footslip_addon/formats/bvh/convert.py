"""Between a BVH file's channels and a `Clip`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.clip import Clip, Skeleton
from ...motion.rotations import Array
from ...notes import Note, define_notes
from ...words import short_list
from ..motion_file import Change, MotionFile, RawMotion
from ..nodes import SAME_PLACE, SAME_TURN
from ..settings import ImportSettings
from ..space import Space
from .file import POSITIONS, ROTATIONS, ZERO, BvhFile, BvhJoint, write_bvh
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
            like = replace(like, frame_time=round(1 / clip.fps, 8))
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
        tuple(joint.name for joint in joints),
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


def _stacked(columns: dict[str, Array], names: list[str], absent: Array, frames: int) -> Array:
    values = np.tile(absent.astype(float), (frames, 1))
    for index, name in enumerate(names):
        if name in columns:
            values[:, index] = columns[name]
    return values


def _placed_by_channels(joint: BvhJoint) -> bool:
    return set(POSITIONS) <= set(joint.channels) and not any(joint.offset)


def _offset_shown(places: Array) -> Array:
    """The usual of a joint's (frames, 3) places if they only stretch its bone, or else zero."""
    if not len(places := places[np.isfinite(places).all(axis=1)]):
        return np.zeros(3)
    usual = np.median(places, axis=0)
    astray = rot.norm(rot.across(places, rot.unit(usual))).max()
    return usual * (astray < ALONG * rot.norm(usual))


def _channels(joint: BvhJoint, columns: dict[str, Array], frames: int) -> tuple[Array, Array]:
    """A joint's (frames, 3) place and angles in radians. Position channels replace the offset."""
    turns = [ROTATIONS[axis] for axis in _axes(joint.channels)]
    return (
        _stacked(columns, list(POSITIONS), np.array(joint.offset), frames),
        np.radians(_stacked(columns, turns, np.zeros(3), frames)),
    )


def to_motion(file: BvhFile) -> RawMotion:
    frames, count = len(file.values), len(file.joints)
    rotations, translations = np.empty((frames, count, 4)), np.empty((frames, count, 3))
    skeleton = to_skeleton(file.joints)
    for index, (joint, columns) in enumerate(zip(file.joints, file.columns(), strict=True)):
        translations[:, index], angles = _channels(joint, columns, frames)
        rotations[:, index] = rot.from_euler(angles, _axes(joint.channels))
        if joint.parent >= 0 and _placed_by_channels(joint):
            skeleton.offsets[index] = _offset_shown(translations[:, index])
    clip = Clip(skeleton, rotations, translations, file.fps)
    return RawMotion(clip, file.digest(), file.notes)


def to_bvh(clip: Clip, like: BvhFile, space: Space) -> BvhFile:
    """`clip` in the hierarchy, units and channel order of `like`.

    Values that the clip left alone are kept as they were. A joint gains channels only if its
    motion cannot be written without them, and the result's notes then say so.
    """
    source = like
    if len(like.values) != len(clip):
        source = replace(like, values=np.zeros((len(clip), like.values.shape[1])))
    joints, values = [], []
    for index, (joint, columns) in enumerate(zip(like.joints, source.columns(), strict=True)):
        place, angles = map(_without_gaps, _channels(joint, columns, len(clip)))
        axes = _axes(joint.channels)
        lift = rot.UP * (space.floor if joint.parent < 0 else 0.0)
        new_place = space.to_file(clip.translations[:, index] + lift)
        moved = np.abs(new_place - place) * space.metres_per_unit > SAME_PLACE
        turn = rot.rebase(clip.rotations[:, index], rot.inverse(space.turn))
        turned = rot.angle_between(turn, rot.from_euler(angles, axes)) > SAME_TURN
        if source is like:
            angles[turned] = rot.to_euler(turn[turned], axes, angles[turned])
        else:
            angles = rot.to_euler(turn, axes)

        turns = [ROTATIONS[axis] for axis in axes]
        needed = {*compress(POSITIONS, moved.any(axis=0))}
        needed |= {*compress(turns, np.abs(angles).max(axis=0) > SAME_TURN)}
        joints.append(new := _with_channels(joint, needed))
        place = np.where(moved, new_place, place)
        written = dict(zip((*POSITIONS, *turns), (*place.T, *np.degrees(angles).T), strict=True))
        values += [written.get(name, np.ones(len(clip))) for name in new.channels]
    notes = _gained(like.joints, joints, POSITIONS) + _gained(like.joints, joints, ROTATIONS)
    notes += _zeroed(like.joints, joints)
    return BvhFile(joints, like.frame_time, np.stack(values, axis=1), notes)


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
    """(frames, 3), with a neighbour in place of each NaN, so that new angles continue the curve."""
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
        new.name
        for old, new in zip(before, after, strict=True)
        if set(new.channels).intersection(kind).difference(old.channels)
    ]
    return (Note("channels_added", kind=kind[0][1:], joints=names),) if names else ()


def _zeroed(before: list[BvhJoint], after: list[BvhJoint]) -> tuple[Note, ...]:
    names = [new.name for old, new in zip(before, after, strict=True) if new.offset != old.offset]
    return (Note("offsets_in_channels", joints=names),) if names else ()


def blank_bvh(joints: list[BvhJoint], fps: float) -> BvhFile:
    """A file without frames, for `to_bvh` to fill."""
    width = sum(len(joint.channels) for joint in joints)
    return BvhFile(joints, round(1 / fps, 8), np.empty((0, width)))


def empty_bvh(clip: Clip) -> BvhFile:
    """The same for a clip that came from no file, and whose joints are depth first.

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
