"""Which joint each row of an array of positions is: well-known layouts, or a given skeleton."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import FootslipError, OptionError, errors_in
from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Skeleton, at_rest
from ...motion.hierarchy import depth_first
from ...motion.rotations import Array
from ...slip.contacts.legs import LegSettings, find_arms, find_legs
from ..catalogue import format_of, is_motion_file
from ..motion_file import MAX_DEPTH, MAX_VALUE, check_size
from ..settings import ImportSettings
from . import joint_tables as tables

MOST_POSES = 200  # that are compared with a layout
# How far a bone may be from its usual length on a typical frame, and from its twin's length, as a
# share of that length. MDM's output reaches a third of these.
LENGTH_VARIES, SIDES_DIFFER = 0.13, 0.25
SHORT_BONE = 0.25  # leg lengths. A shorter bone is allowed the error of one this long
BONE_VARIES, LONGEST_BONE = 0.06, 0.65  # leg lengths, for every bone of a known layout

Chains = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Layout:
    """Joints are numbered as in the array, where a child may come before its parent."""

    name: str
    names: tuple[str, ...]
    parents: tuple[int, ...]  # -1 for a root
    leg_joints: Chains = ()  # left and right: hip, knee, ankle, and ball if there is one
    arm_joints: Chains = ()  # left and right: shoulder, elbow and wrist
    # What is usual, where anything is.
    up: str | None = None
    fps: float | None = None
    metres_per_unit: float | None = None

    def __len__(self) -> int:
        return len(self.names)

    @property
    def legs(self) -> LegSettings:
        legs = LegSettings(*(",".join(self.names[j] for j in leg) for leg in self.leg_joints))
        return replace(legs, more_legs="none") if self.name in LAYOUTS else legs

    @property
    def root(self) -> int:
        """The one that the legs hang from."""
        joint = self.leg_joints[0][0]
        while self.parents[joint] >= 0:
            joint = self.parents[joint]
        return joint

    @property
    def ankles(self) -> list[int]:
        """Left and right."""
        return [leg[2] for leg in self.leg_joints]

    @property
    def toes(self) -> list[int]:
        """The balls of the left and right feet, or the ankles where there are none."""
        return [leg[-1] for leg in self.leg_joints]

    def leg_lengths(self, poses: Array) -> Array:
        """(...,) thigh + shin, from (..., joints, 3)."""
        chains = poses[..., [leg[:3] for leg in self.leg_joints], :]
        return rot.norm(np.diff(chains, axis=-2)).sum(axis=-1).mean(axis=-1)

    @cached_property
    def order(self) -> list[int]:
        """The array's joints, depth first."""
        order = depth_first(range(len(self)), self.parents)
        if circling := set(range(len(self))).difference(order):
            raise FootslipError(f"the parents of {self.names[min(circling)]} form a circle")
        return order

    def still(self, poses: Array) -> Clip:
        """A clip, in `order`, that passes through (poses, joints, 3) without any rotation."""
        order, parents = self.order, np.array(self.parents)
        bones = (poses - poses[:, parents] * (parents >= 0)[:, None])[:, order]
        place = {joint: k for k, joint in enumerate(order)} | {-1: -1}
        skeleton = Skeleton(
            tuple(self.names[joint] for joint in order),
            tuple(place[self.parents[joint]] for joint in order),
            np.median(bones, axis=0),
            np.zeros((len(self), 3)),
        )
        return replace(at_rest(skeleton, len(poses), 30), translations=bones)


def _known(
    name: str,
    tree: tables.Tree,
    limbs: str = "@_hip @_knee @_ankle @_foot, @_shoulder @_elbow @_wrist",
    fps: float | None = None,
    up: str | None = "Y",
    unit: float = 1.0,
) -> Layout:
    names = tuple(tree)
    lowered = [each.lower() for each in names]
    legs, arms = (
        tuple(
            tuple(lowered.index(joint.replace("@", side)) for joint in limb.split())
            for side in tables.SIDES
        )
        for limb in limbs.split(",")
    )
    parents = tuple(names.index(parent) if parent else -1 for parent in tree.values())
    return Layout(name, names, parents, legs, arms, up, fps, unit)


_ARM = "@_shoulder @_elbow @_wrist"
_SOMA = "@leg @shin @foot @toebase, @arm @forearm @hand"
_G1 = (
    "@_hip_pitch_skel @_knee_skel @_ankle_roll_skel @_toe_base, "
    "@_shoulder_roll_skel @_elbow_skel @_wrist_pitch_skel"
)
_LAFAN1 = "@upleg @leg @foot @toe, @arm @forearm @hand"
LAYOUTS = {
    layout.name: layout
    for layout in (
        _known("humanml3d", tables.SMPL_22, fps=20),
        _known("smpl", tables.SMPL_24),
        _known("smpl-mujoco", tables.SMPL_DEPTH_FIRST, up="Z"),
        _known("smpl45", tables.SMPL_45),
        _known("smplh", tables.SMPL_H),
        _known("smplh73", tables.SMPL_H_73),
        _known("smplx", tables.SMPL_X),
        _known("smplx127", tables.SMPL_X_127),
        _known("smplx144", tables.SMPL_X_144),
        _known("kit", tables.KIT, f"@_hip @_knee @_ankle @_ball, {_ARM}", 12.5, unit=0.001),
        _known("h36m", tables.HUMAN36M, f"@_hip @_knee @_ankle, {_ARM}", up=None),
        _known("soma30", tables.SOMA_30, _SOMA, 30),
        _known("soma77", tables.SOMA_77, _SOMA, 30),
        _known("g1", tables.G1, _G1, 30),
        _known("lafan1", tables.LAFAN1, _LAFAN1, 30, unit=0.01),
        _known("kinect", tables.KINECT, "hip@ knee@ ankle@ foot@, shoulder@ elbow@ wrist@", 30),
    )
}
_REMEDY = "give skeleton as a motion file that has the same joints in the same order"


def find_layout(
    positions: Array,
    settings: ImportSettings,
    parents: Sequence[int] | None = None,
    names: Sequence[str] | None = None,
) -> Layout:
    """Of (..., joints, 3) in any units and axes: the given skeleton, or the layout that fits."""
    return fitting_layout(positions, layout_choices(settings, parents, names), settings, names)


def layout_choices(
    settings: ImportSettings,
    parents: Sequence[int] | None = None,
    names: Sequence[str] | None = None,
) -> list[Layout]:
    """The given skeleton, or else every known layout."""
    if parents is not None:
        return [_given("the given skeleton", parents, names)]
    if text := settings.skeleton.strip():
        return [LAYOUTS.get(text.lower()) or _from_file(text)]
    return list(LAYOUTS.values())


def fitting_layout(
    positions: Array, choices: list[Layout], settings: LegSettings, names: Sequence[str] | None
) -> Layout:
    """The choice that fits (..., joints, 3) best, with its limbs found."""
    count, poses = positions.shape[-2], sample_poses(positions)
    if len(choices) == 1 and len(choices[0]) != count:
        raise FootslipError(
            f"the array has {count} joints, and {choices[0].name} {len(choices[0])}"
        )
    if not (choices := [layout for layout in choices if len(layout) == count]):
        raise FootslipError(f"no known layout has {count} joints; {_REMEDY}")
    judged = []
    for layout in choices:
        human = layout.name in LAYOUTS
        if names is not None and layout.names != tuple(names):
            layout = replace(layout, names=_given(layout.name, layout.parents, names).names)
        layout = _with_limbs(layout, poses, settings)
        judged.append((*max(_misfits(layout, poses, human)), layout))
    misfit, cause, layout = min(judged, key=lambda each: each[0])
    if misfit > 1:
        names_tried = " or ".join(each.name for each in choices)
        cause += f" in {layout.name}" if len(choices) > 1 else ""
        raise FootslipError(
            f"its {count} joints are not positions in the order of {names_tried}, since {cause}; "
            f"if they are in another order, {_REMEDY}"
        )
    return layout


def absent(positions: Array) -> Array:
    """(..., joints): true for what is not a number, and for a pose that is all one point."""
    unknown = ~np.isfinite(positions).all(axis=-1)
    flat = ((positions == positions[..., :1, :]).all(axis=-1) | unknown).all(axis=-1)
    return unknown | flat[..., None]


def sample_poses(positions: Array) -> Array:
    """(poses, joints, 3): some of the most complete in (..., joints, 3), with zero for any gap."""
    shape = positions.shape[:-2]
    total = int(np.prod(shape))
    check_size(1, positions.shape[-2])
    picks = np.linspace(0, total - 1, min(total, 10 * MOST_POSES)).astype(int)
    poses = positions[np.unravel_index(picks, shape)] if total else np.zeros((1, 1, 3))
    missing = absent(poses)
    if missing.all():
        raise FootslipError("the array has no pose: it is empty, or holds only zeros or NaN")
    counts = missing.sum(axis=1)
    poses = np.where(missing[..., None], 0, poses)[counts == counts.min()].astype(float)
    check_values(poses)
    return poses[:: -(-len(poses) // MOST_POSES)]


def check_values(values: Array) -> None:
    if (np.abs(values) > MAX_VALUE).any():
        raise FootslipError(f"the array has values past the limit of {MAX_VALUE:g}")


def _given(name: str, parents: Sequence[int], names: Sequence[str] | None) -> Layout:
    numbers = np.asarray(parents)
    if numbers.ndim != 1 or numbers.dtype.kind not in "iu":
        raise FootslipError("parents must be one whole number for each joint, with -1 for the root")
    count = len(numbers)
    check_size(1, count)
    # SMPL's own table has the largest unsigned number for the root, and some tools the root itself.
    above = [-1 if p in (j, 2**32 - 1) else p for j, p in enumerate(numbers.tolist())]
    if not all(-1 <= parent < count for parent in above):
        raise FootslipError(f"parents must be from -1 to {count - 1}")
    labels = tuple(map(str, [f"joint{j}" for j in range(count)] if names is None else names))
    if len(labels) != count or len(set(labels)) != count:
        raise FootslipError(f"there must be {count} joint names, all different")
    layout, depth = Layout(name, labels, tuple(above)), {-1: 0}
    for joint in layout.order:
        depth[joint] = depth[above[joint]] + 1
    if max(depth.values()) > MAX_DEPTH:
        raise FootslipError(f"the joints are nested past the limit of {MAX_DEPTH}")
    return layout


def _from_file(text: str) -> Layout:
    if not is_motion_file(text):
        raise OptionError("skeleton", f"must be a motion file or one of {', '.join(LAYOUTS)}")
    path = Path(text).expanduser()
    with errors_in(path):
        file = format_of(path).module.open_file(path, ImportSettings(source_fps=30))
        skeleton = file.read(0).clip.skeleton
    order = list(file.joint_order) or list(range(len(skeleton)))
    place = {joint: k for k, joint in enumerate(order)}
    return Layout(
        path.name,
        tuple(skeleton.names[joint] for joint in order),
        tuple(place.get(skeleton.parents[joint], -1) for joint in order),
    )


def _with_limbs(layout: Layout, poses: Array, settings: LegSettings) -> Layout:
    if layout.leg_joints:
        return layout
    clip, order = layout.still(poses), layout.order
    legs = find_legs(clip, settings)
    joints = poses[:, order]
    left = joints[:, legs[0].hip] - joints[:, legs[1].hip]
    arms = sorted(
        find_arms(clip.skeleton, joints, legs) or (),
        key=lambda arm: -rot.dot(joints[:, arm.upper], left).sum(),
    )
    return replace(
        layout,
        leg_joints=tuple(tuple(order[joint] for joint in leg.joints) for leg in legs[:2]),
        arm_joints=tuple((order[arm.upper], order[arm.middle], order[arm.end]) for arm in arms),
    )


def _misfits(layout: Layout, poses: Array, human: bool) -> list[tuple[float, str]]:
    """Each way in which the poses may not fit, with a figure that is over 1 if they do not."""

    def span(a: int, b: int) -> tuple[float, float]:
        distance = rot.norm(poses[:, a] - poses[:, b])
        usual = float(signals.median(distance))
        return usual, float(signals.median(np.abs(distance - usual)))

    names, found = layout.names, []
    (hip, knee, ankle, *_), other = layout.leg_joints
    thigh, shin = span(hip, knee)[0], span(knee, ankle)[0]
    if min(thigh, shin) == 0:
        return [(np.inf, "a thigh or shin has no length")]
    least = SHORT_BONE * (thigh + shin)
    for left, right in filter(None, (layout.leg_joints, layout.arm_joints if human else ())):
        for k in range(min(len(left), len(right)) - 1):
            (a, varies_a), (b, varies_b) = (span(side[k], side[k + 1]) for side in (left, right))
            bone, size = f"the bone from {names[left[k]]} to {names[left[k + 1]]}", max(a, b, least)
            found.append((abs(a - b) / size / SIDES_DIFFER, f"{bone} is unlike its twin"))
            varies = max(varies_a, varies_b) / size / LENGTH_VARIES
            found.append((varies, f"{bone}, or its twin, changes in length"))
    if human:
        for joint, parent in enumerate(layout.parents):
            if parent < 0 or not (poses[:, joint].any() and poses[:, parent].any()):
                continue
            usual, varies = span(joint, parent)
            bone = f"the bone from {names[parent]} to {names[joint]}"
            found.append((varies / (thigh + shin) / BONE_VARIES, f"{bone} changes in length"))
            found.append((usual / (thigh + shin) / LONGEST_BONE, f"{bone} is too long"))
        shoulder, elbow, wrist = layout.arm_joints[0]
        ratios = {
            "thigh": (thigh / shin, 0.65, 1.6),
            "pelvis": (span(hip, other[0])[0] / (thigh + shin), 0.08, 0.55),
            "root": (span(layout.root, hip)[0] / (thigh + shin), 0.04, 0.4),
            "upper arm": (span(shoulder, elbow)[0] / (thigh + shin), 0.18, 0.55),
            "forearm": (span(elbow, wrist)[0] / (thigh + shin), 0.15, 0.5),
        }
        if layout.toes != layout.ankles:
            ratios["foot"] = (span(ankle, layout.toes[0])[0] / (thigh + shin), 0.05, 0.36)
        for part, (ratio, low, high) in ratios.items():
            if not low <= ratio <= high:
                found.append((2 + ratio / high, f"the {part} is out of proportion"))
    return found
