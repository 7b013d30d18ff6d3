"""Motion that is stored as the parameters of SMPL, SMPL-H or SMPL-X: AMASS and its kin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ....errors import FootslipError
from ....motion import rotations as rot
from ....motion.clip import Clip, Pose, Skeleton
from ....motion.hierarchy import depth_first, reordered
from ....motion.rotations import Array
from ....notes import Note, define_notes
from ...catalogue import ARRAYS
from ...motion_file import Change, MotionFile, RawMotion, digest_of
from ...settings import AUTO, ImportSettings
from ...space import Space
from ..joint_members import JointMembers
from ..members import JOINTS, RATES, USUAL_FPS, checked, first_key, stated_rate
from ..storage import Stored, save_arrays
from ..up_axis import find_up
from . import fitting
from .bodies import BODY, SMPL, SMPL_X, Offsets, mean_body, standing_skeleton
from .models import find_model
from .parameters import SCALING, Parameters
from .writing import Edit, edited

AIST_FPS = 60.0
MARKERS = ("marker_data", "markers_latent")  # which files that only imitate AMASS do not have
MEAN_BETAS = 0.01  # betas no larger change a leg by under a millimetre
# The most that legs differ from the mean's, as a share: for a unit of betas, for an unknown mean,
# and in all.
PER_BETA, OTHER_MEAN, MOST_GROWTH = 0.07, 0.1, 0.3
STRETCHED = 1e-4  # metres
FASTEST = 30.0  # metres a second, on a typical frame

define_notes(
    {
        "body_unknown": (
            "The body's own legs are not known, since {cause}. Legs that fit its steps are used, "
            "which can hide slip or add it. Give body-model as {model}."
        ),
        "betas_unused": (
            "The file has {given} betas and {model} only {used}, so these are not quite the "
            "body's own legs. Give body-model as a model with {given}."
        ),
        "body_model": "The body's joints are from {model}.",
        "body_assumed": "The file names no gender, so the neutral body of {kind} is used.",
    }
)


@dataclass(frozen=True, eq=False)
class _Body:
    skeleton: Skeleton  # in the model's own axes
    pelvis: Array  # (3,) in the file's axes: its rest position, which never turns
    notes: tuple[Note, ...] = ()
    doubts: tuple[Note, ...] = ()
    joints_key: str = ""  # of the positions that it was fitted to


class SmplMotion(MotionFile):
    """Its clips stand upright at rest, where the model's rest pose is always Y up."""

    metres_per_unit = 1.0
    stretches = False
    legs = fitting.LAYOUT.legs
    up: str

    def __init__(self, stored: Stored, path: Path, settings: ImportSettings) -> None:
        self.stored, self.path, self.settings = stored, path, settings
        self.parameters = Parameters(stored.value)
        self.clip_names = ("",) * len(self.parameters.trans)
        self.fps, self.notes = self._rate()
        self._bodies: dict[int, _Body] = {}
        self._order = depth_first(range(len(self.parameters.joints)), self._skeleton({}).parents)
        self.joint_order = np.argsort(self._order).tolist()
        self.up = self._find_up() if settings.up == AUTO else settings.up

    def read(self, index: int) -> RawMotion:
        clip = self._unshaped(index)
        body = self._bodies[index] = self._find_body(index, clip)
        shape = (body.skeleton.offsets.round(6).tobytes(), body.pelvis.round(6).tobytes())
        digest = digest_of(self.stored.digest, index, self.fps, *shape)
        upright = reordered(self._upright(_shaped(clip, body)), self._order)
        return RawMotion(upright, digest, body.notes, body.doubts)

    def text_of(self, index: int) -> str:
        return JointMembers(self.stored.value).prompt(index, len(self.clip_names))

    def writes(self, suffix: str) -> bool:
        return suffix in ARRAYS.suffixes

    def write(self, changes: Sequence[Change], path: Path, only: bool = False) -> tuple[Note, ...]:
        edits = {}
        for change in changes:
            old, new = self._unshaped(change.index), reordered(change.raw(), self.joint_order)
            body = self._bodies.get(change.index) or self._find_body(change.index, old)
            stretch = rot.norm(new.translations - new.skeleton.offsets)[:, 1:].max(axis=0)
            if stretch.max() > STRETCHED:
                raise FootslipError(
                    f"the bone to {new.skeleton.names[1 + int(stretch.argmax())]} changes by "
                    f"{1e3 * stretch.max():.1f} mm, and SMPL parameters cannot stretch a bone; "
                    "use the balanced method without max-stretch, or kovar with no-stretch, "
                    "or write .bvh or .glb"
                )
            turns = rot.rebase(new.rotations, rot.inverse(self._turn))
            turns[:, 0] = rot.multiply(new.rotations[:, 0], self._turn)
            new = fitting.clip_of(body.skeleton, turns, new.translations[:, 0], new.fps)
            edits[change.index] = Edit(_shaped(old, body), new, body.pelvis, body.joints_key)
        value, notes = edited(self.parameters, edits, only) if edits else (self.stored.value, ())
        save_arrays(value, path, self.stored)
        return notes

    @cached_property
    def _turn(self) -> Array:
        """From the model's Y to the file's up axis."""
        return rot.multiply(rot.inverse(Space(self.up).turn), Space("Y").turn)

    def _upright(self, clip: Clip) -> Clip:
        """The same motion, of a skeleton whose rest pose is turned to stand along the up axis."""
        own, matrix = clip.skeleton, rot.to_matrix(self._turn).round()
        skeleton = replace(own, offsets=own.offsets @ matrix.T, tips=own.tips @ matrix.T)
        rotations = rot.rebase(clip.rotations, self._turn)
        rotations[:, 0] = rot.multiply(clip.rotations[:, 0], rot.inverse(self._turn))
        return fitting.clip_of(skeleton, rotations, clip.translations[:, 0], clip.fps)

    @cached_property
    def _mean(self) -> tuple[Offsets, bool]:
        return mean_body(self.parameters.kind or SMPL_X, self.parameters.gender or "neutral")

    def _skeleton(self, offsets: Offsets) -> Skeleton:
        kind = self.parameters.kind or SMPL_X
        return standing_skeleton(kind, self.parameters.joints, self._mean[0] | offsets)

    def _unshaped(self, index: int) -> Clip:
        """On the mean body, with the pelvis at the file's translation."""
        given = self.parameters
        trans = checked(given.trans[index], given.trans_key) / given.scaling
        clip = fitting.clip_of(self._skeleton({}), given.rotations(index), trans, self.fps)
        if not len(fitting.whole_frames(clip)):
            raise FootslipError("no frame has finite values for all its parameters")
        if (rot.norm(np.diff(trans, axis=0)) * self.fps > FASTEST).sum() > len(trans) / 2:
            raise FootslipError(
                f"the body moves at over {FASTEST:g} m/s, so {given.trans_key} is not in metres; "
                f"add a key {SCALING} with its units per metre"
            )
        return clip

    def _pelvis(self, offsets: Offsets) -> Array:
        """EDGE and its descendants store the pelvis's own position."""
        value = self.parameters.value
        direct = "smpl_trans" in value and not first_key(value, (SCALING, "betas", "smpl_betas"))
        return np.zeros(3) if direct else offsets["pelvis"]

    def _rate(self) -> tuple[float, tuple[Note, ...]]:
        value = self.parameters.value
        if fps := self.settings.source_fps or stated_rate(value):
            return fps, ()
        if SCALING in value:
            return AIST_FPS, ()
        edge = "smpl_poses" in value and "full_pose" in value
        return USUAL_FPS, () if edge else (Note("rate_assumed", fps=USUAL_FPS),)

    def _find_up(self) -> str:
        value, dmpls = self.parameters.value, self.parameters.by_frame("dmpls")
        if SCALING in value:
            usual = "Y", 0.6
        elif first_key(value, MARKERS) or (dmpls is not None and dmpls.any()):
            usual = "Z", 0.9
        else:
            usual = "Z", 0.3 if first_key(value, (*RATES[:2], "full_pose")) else 0.0
        clip = self._unshaped(0)
        body = _Body(clip.skeleton, self._pelvis(self._mean[0]))
        poses = _shaped(clip, body)[fitting.whole_frames(clip)].sparse(fitting.MOST_POSES)
        return find_up(Pose(poses).positions(range(len(BODY))), fitting.LAYOUT, *usual)[0]

    def _find_body(self, index: int, clip: Clip) -> _Body:
        """From the file's own joints, the user's model, a known mean body, or else the steps."""
        given, (mean, known) = self.parameters, self._mean
        for key in JOINTS:
            if (offsets := self._own_offsets(key, index, clip)) is not None:
                return _Body(self._skeleton(offsets), offsets["pelvis"], joints_key=key)
        betas, own_template = given.betas(index), "v_template" in given.value
        if text := self.settings.body_model.strip():
            return self._modelled(text, betas, own_template)
        size, kind = float(np.linalg.norm(betas)), given.kind
        known = known and kind is not None and not own_template
        body = _Body(clip.skeleton, self._pelvis(mean))
        if known and size <= MEAN_BETAS:
            return replace(body, notes=() if given.gender else (Note("body_assumed", kind=kind),))
        cause = "it has a shape of its own"
        if size <= MEAN_BETAS and not own_template:
            cause = "the mean of its model is not built in" if kind else "it names no model"
        model = f"the {given.gender or 'neutral'} {kind or 'SMPL'} model's file or folder"
        most = min(PER_BETA * size + (0 if known else OTHER_MEAN), MOST_GROWTH)
        doubt = Note("body_unknown", cause=cause, model=model)
        return replace(self._estimated(clip, body, most), doubts=(doubt,))

    def _own_offsets(self, key: str, index: int, clip: Clip) -> Offsets | None:
        stored = self.parameters.by_frame(key)
        if stored is None or stored[0, 0].size % 3 or stored[0, 0].size < 3 * len(BODY):
            return None
        names = self.parameters.joints if self.parameters.kind == SMPL else BODY
        joints = checked(stored[index].reshape(len(clip), -1, 3)[:, : len(names)], key)
        offsets = fitting.offsets_from_joints(clip, joints)
        return None if offsets is None else dict(zip(names, offsets, strict=False))

    def _modelled(self, text: str, betas: Array, own_template: bool) -> _Body:
        given = self.parameters
        model = find_model(text, given.kind, given.gender)
        template = checked(given.array("v_template"), "v_template") if own_template else None
        offsets, used = model.offsets(betas, template), model.directions.shape[2]
        if not (rot.norm(np.array(list(offsets.values()))) < 3).all():
            raise FootslipError(f"with {model.path.name}, its shape is not that of a body")
        doubts: tuple[Note, ...] = ()
        if np.linalg.norm(betas[used:]) > MEAN_BETAS:
            doubts = (Note("betas_unused", given=len(betas), used=used, model=model.path.name),)
        chosen = () if model.path == Path(text) else (Note("body_model", model=model.path),)
        return _Body(self._skeleton(offsets), self._pelvis(offsets), chosen, doubts)

    def _estimated(self, clip: Clip, mean: _Body, most: float) -> _Body:
        space = Space(self.up)
        world = space.clip_to_world(self._upright(_shaped(clip, mean)))
        offsets, hover = fitting.estimate_legs(world, most)
        named = dict(zip(self.parameters.joints, Space("Y").to_file(offsets), strict=True))
        return _Body(self._skeleton(named), mean.pelvis - space.to_file(hover * rot.UP))


def _shaped(clip: Clip, body: _Body) -> Clip:
    pelvis = clip.translations[:, 0] + body.pelvis
    return fitting.clip_of(body.skeleton, clip.rotations, pelvis, clip.fps)
