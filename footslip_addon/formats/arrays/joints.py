"""Motion that is stored as joint positions, or as features that give them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.rigid import rigid
from ...motion.rotations import Array
from ...notes import Note
from ..catalogue import ARRAYS
from ..gaps import without_gaps
from ..motion_file import Change, MotionFile, RawMotion, check_size, digest_of
from ..settings import AUTO, ImportSettings
from ..space import UP_AXES, Space
from . import fit
from .batches import Batch, find_batches
from .joint_members import JointMembers
from .joint_writing import Edit, edited
from .layouts import Layout, absent, fitting_layout, layout_choices, sample_poses
from .members import USUAL_FPS, checked, numbers, one_number
from .storage import NPZ, Stored, save_arrays
from .up_axis import find_up

HUMAN_LEGS = (0.4, 1.2)  # metres. Outside them, an array is not in its layout's usual unit
USUAL_UP = 0.4  # the evidence that a layout gives for its usual axis
MOST_SHIFT = 0.0045  # metres that constant bones may move the joints, on average


class JointsMotion(MotionFile):
    """Its clips pass exactly through the positions, so their bones may change in length."""

    def __init__(
        self,
        stored: Stored,
        path: Path,
        settings: ImportSettings,
        parents: Sequence[int] | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        self.stored, self.path, self.settings = stored, path, settings
        self.members = members = JointMembers(stored.value)
        if not settings.skeleton.strip() and parents is None and names is None:
            parents, names = members.skeleton()
        choices = layout_choices(settings, parents, names)

        def identify(batch: Batch) -> Layout:
            own = [batch.features.layout] if batch.features else choices
            return fitting_layout(batch.sample, own, settings, names)

        counts = {len(layout) for layout in choices}
        self.batches, self.layout = find_batches(stored.value, members.lengths, counts, identify)
        self.rows = [(batch, row) for batch in self.batches for row in range(len(batch.values))]
        self.clip_names = members.clip_names([batch.place for batch, _ in self.rows])
        room = [batch.lead[-1] for batch, _ in self.rows]
        # Repetitions of the same prompts may share their lengths.
        self.lengths = np.minimum(np.resize(members.lengths or room, len(room)), room).tolist()
        layout, poses = self.layout, sample_poses(self.batches[0].sample)
        self.joint_order, self.legs = np.argsort(layout.order).tolist(), layout.legs
        self.tree, self.metres_per_unit = layout.still(poses[:1]).skeleton, self._unit(poses)
        self.up, doubts = self._up(poses)
        self.space = Space(self.up if settings.up == AUTO else settings.up)
        stated_fps = settings.source_fps or members.rate()
        known_fps = stated_fps or layout.fps
        self.assumed_fps = 0.0 if stated_fps else layout.fps or 0.0
        self.fps = known_fps or USUAL_FPS
        self.notes = () if known_fps else (Note("rate_assumed", fps=self.fps),)
        self.notes += doubts if settings.up == AUTO else ()

    def read(self, index: int) -> RawMotion:
        given = self._positions(index)[:, self.layout.order]
        if (missing := absent(given)).all():
            raise FootslipError("the clip has no pose: it is empty, or holds only zeros or NaN")
        clip = self._fitted(index, fit.without_gaps(self.tree, given, missing))
        raw = RawMotion(clip, digest_of(self.stored.digest, index, self.fps, self.tree.parents))
        if not missing.any():
            return raw
        # The common rules refuse or note the gaps. They are filled as positions, so that no known
        # joint moves with a parent that is missing.
        holed = replace(clip, translations=np.where(missing[..., None], np.nan, clip.translations))
        return replace(without_gaps(replace(raw, clip=holed), self.settings), clip=clip)

    def text_of(self, index: int) -> str:
        return self.members.prompt(index, len(self.rows))

    def writes(self, suffix: str) -> bool:
        return suffix in ARRAYS.suffixes

    def write(self, changes: Sequence[Change], path: Path, only: bool = False) -> tuple[Note, ...]:
        edits = {change.index: self._edit(change) for change in changes}
        kept = sorted(edits) if only else list(range(len(self.rows)))
        clips = {index: (*self.rows[index], self.lengths[index]) for index in kept}
        named = path.suffix.lower() == NPZ
        value, notes = edited(self.members, self.batches, clips, edits, self.fps, named)
        if new := changes and changes[0].new:
            value = self.members.renamed(value, new.name)
        save_arrays(value, path, self.stored)
        return notes

    def exported(self, clip: Clip) -> Clip:
        """With constant bones, unless the array's own vary too much for that."""
        still = rigid(clip)
        shift = rot.norm(Pose(still.sparse(500)).positions() - Pose(clip.sparse(500)).positions())
        return still if shift.mean() <= MOST_SHIFT else clip

    def _unit(self, poses: Array) -> float | None:
        if "metres_per_unit" in self.members.value:
            return one_number(self.members.value, "metres_per_unit")
        usual, leg = self.layout.metres_per_unit, np.median(self.layout.leg_lengths(poses))
        return usual if usual and HUMAN_LEGS[0] < leg * usual < HUMAN_LEGS[1] else None

    def _up(self, poses: Array) -> tuple[str, tuple[Note, ...]]:
        stated = "Y" if self.batches[0].features else "".join(self.members.texts("up"))
        if stated in UP_AXES:
            return stated, ()
        return find_up(poses, self.layout, self.layout.up, USUAL_UP)

    def _stored(self, index: int) -> Array:
        """The clip's positions or features, without padding."""
        batch, row = self.rows[index]
        values = batch.values[row, : self.lengths[index]]
        check_size(len(values), len(self.layout))
        used = (np.isfinite(values) & (values != 0)).any(axis=tuple(range(1, values.ndim)))
        if self.members.lengths_key or not used.any():
            return checked(values, "the array")
        return checked(values[: np.flatnonzero(used)[-1] + 1], "the array")

    def _positions(self, index: int) -> Array:
        values, features = self._stored(index), self.rows[index][0].features
        if not features:
            return values
        if not len(values):
            return np.zeros((0, len(self.layout), 3))
        joints = features.joints(signals.interpolated(values))
        joints[np.isnan(values[:, : 1 + joints[0].size]).any(axis=1)] = np.nan
        return joints

    def _fitted(self, index: int, positions: Array) -> Clip:
        """In the file's axes, from positions in the tree's order."""
        layout, space, place = self.layout, self.space, self.joint_order
        legs, arms = (
            tuple(tuple(place[joint] for joint in limb) for limb in limbs)
            for limbs in (layout.leg_joints, layout.arm_joints)
        )
        world, turns = space.to_world(positions), self._own_turns(index, len(positions))
        if turns is not None:
            turns = rot.rebase(turns[:, layout.order], space.turn)
            clip = fit.posed_clip(self.tree, world, turns, legs, self.fps)
            if fit.is_sound(clip, legs):
                return space.clip_to_file(clip)
        return space.clip_to_file(fit.fit_clip(self.tree, world, legs, arms, self.fps))

    def _own_turns(self, index: int, frames: int) -> Array | None:
        batch, row = self.rows[index]
        turns = self.members.turns(batch, row, self.layout) if len(self.batches) == 1 else None
        return turns[:frames] if turns is not None and np.isfinite(turns[:frames]).all() else None

    def _edit(self, change: Change) -> Edit:
        index = change.index
        old = self._stored(index), self._positions(index)
        return Edit(*old, change.raw(), lambda: self.read(index).clip, self.layout, change.space)


def open_joints(
    array: ArrayLike,
    settings: ImportSettings,
    parents: Sequence[int] | None = None,
    names: Sequence[str] | None = None,
) -> MotionFile:
    """Of an array in memory, which is copied."""
    try:
        values = numbers(array)
    except (TypeError, RuntimeError) as error:  # a tensor on a GPU, or one with gradients
        raise FootslipError(f"the array cannot be read by numpy: {error}") from error
    if values is None:
        raise FootslipError("the array must be numbers, of shape (frames, joints, 3)")
    stored = Stored(values.copy(), digest_of(values.tobytes(), values.shape))
    return JointsMotion(stored, Path("array"), settings, parents, names)
