"""Find the bones that an animator would move, by nudging each one and watching the legs.

No name is relied on, so this serves Rigify, a rig made by hand, and a plain skeleton alike.
"""

import re
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Literal

import bpy
import numpy as np
from bpy.types import Armature, Object, PoseBone, Scene

from ...motion import rotations as rot
from ...motion.rotations import Array
from .. import compat, keys
from ..sampling import bone_matrices, bone_rotations, sampler
from . import motion_sources
from .action_copy import PlaybackState, play
from .channels import BONE_CHANNEL, Channels, rotation_property
from .motion_sources import animated_channels

NUDGE = np.array([0.008, 0.006, 0.02])  # leg lengths; upwards, where IK can always follow
TWIST = np.array([0.04, 0.03, 0.01])  # a rotation vector
TOLERANCE = 0.3  # of a nudge
MOST_POSES = 6
ANKLE, BALL = 2, 3

# Only the bones that no other moves; until the hips and ankles can be placed; or every bone.
Search = Literal["root", "draft", "full"]

MECHANISM = re.compile(r"^(mch|org|def|vis)[-_.]", re.IGNORECASE)


@dataclass
class LegControls:
    # Bone -> the joint that it places, ANKLE or a paw's BALL, and whether it turns that too.
    ik: dict[str, tuple[int, bool]] = field(default_factory=dict)
    # For hip, knee, ankle and ball, the bones that turn them.
    fk: list[set[str]] = field(default_factory=lambda: [set() for _ in range(4)])

    @property
    def moves_foot(self) -> bool:
        return bool(self.ik or self.fk[0])

    @property
    def poses_foot(self) -> bool:
        """Whether they both place and turn it."""
        turned = self.fk[ANKLE] or any(turns for _, turns in self.ik.values())
        return bool(turned and (self.ik or all(self.fk[:ANKLE])))


@dataclass
class Controls:
    legs: list[LegControls]
    root: str | None = None  # carries the entire character
    body: str | None = None  # carries the hips and all above them

    @property
    def above_ik(self) -> set[str]:
        """The body's control, if the feet stay where they are when it moves."""
        in_ik = all(leg.ik and not leg.fk[0] for leg in self.legs)
        return {self.body} if self.body and self.body != self.root and in_ik else set()


@dataclass(frozen=True, eq=False)
class _Response:
    """What each watched bone did when a control was nudged, as booleans of shape (bones,)."""

    follows: Array  # moved along with the control
    keeps_position: Array
    bends: Array  # (legs,): whether the knee moved at all
    turns: Array  # rotated along with the control
    keeps_rotation: Array
    pivots: Array  # stayed in its place while the control rotated


def find_controls(
    obj: Object,
    scene: Scene,
    frames: Array,
    legs: list[list[str]],
    top: str,
    space: Array,
    search: Search = "full",
) -> Controls:
    """`legs` name hip, knee, ankle and perhaps ball. `top` is a bone high on the body."""
    found, sizes = Controls([LegControls() for _ in legs]), [len(leg) for leg in legs]
    watched = [name for leg in legs for name in (*leg, leg[-1])[:4]] + [top]
    keyed = motion_sources.animated_bones(obj)
    bones = influencing_bones(obj, watched)
    if root_only := search == "root":
        bones = [bone for bone in bones if not (bone.parent or bone.constraints)]
    free = (bone for bone in bones if not all([*bone.lock_location, *bone.lock_rotation]))
    candidates = sorted(free, key=lambda bone: control_rank(bone, keyed))
    if search == "draft":  # which may stop early, and must not miss a root that has no keys
        candidates.sort(key=lambda bone: bool(bone.parent or bone.constraints))
    probes = _probe_frames(obj, frames)
    # A pose can hide a control, as when a leg is folded, so there are two more in reserve.
    for index, frame in enumerate([*probes, frames[len(frames) // 5], frames[-1]]):
        if index >= len(probes) and (root_only or all(leg.moves_foot for leg in found.legs)):
            break
        responses: dict[str, _Response] = {}
        with closing(_responses(obj, scene, frame, candidates, watched, space)) as tried:
            for name, response in tried:
                responses[name] = response
                if search == "draft" and _are_enough(responses, obj, sizes):
                    break
        _assign(found, responses, obj, sizes)
    return found


def _are_enough(responses: dict[str, _Response], obj: Object, sizes: list[int]) -> bool:
    _assign(found := Controls([LegControls() for _ in sizes]), responses, obj, sizes)
    return found.body != found.root and all(leg.poses_foot for leg in found.legs)


def _assign(
    found: Controls, responses: dict[str, _Response], obj: Object, sizes: list[int]
) -> None:
    hips = slice(0, -1, 4)
    bodies = [name for name, r in responses.items() if r.follows[hips].all() and r.follows[-1]]
    roots = [name for name in bodies if responses[name].follows.all()]
    topmost = min(roots, key=lambda name: len(influencing_bones(obj, [name])), default=None)
    found.root = found.root or topmost
    found.body = found.body or next((n for n in bodies if n != found.root), found.root)
    for index, (leg, size) in enumerate(zip(found.legs, sizes, strict=True)):
        others = np.arange(len(sizes)) != index
        alone = {name: r for name, r in responses.items() if r.keeps_rotation[hips][others].all()}
        _assign_leg(leg, alone, index, size)


def _assign_leg(leg: LegControls, responses: dict[str, _Response], index: int, size: int) -> None:
    own = slice(4 * index, 4 * index + 4)

    def fk_control(joint: int) -> str | None:
        fk = (
            name
            for name, r in responses.items()
            if r.turns[own][joint : max(joint + 1, 2)].all() and r.keeps_rotation[own][:joint].all()
        )
        # A bone just above the joint turns it too, but about another point.
        return min(fk, key=lambda name: not responses[name].pivots[own][joint], default=None)

    ik_controls = (
        name
        for name, r in responses.items()
        if r.follows[own][ANKLE:].any() and r.keeps_position[:-1:4].all()
        # IK finds the knee a new place, where a tweak would leave it or take it along.
        if r.bends[index] and not r.follows[own][1]
    )
    if ik := next(ik_controls, None):
        turns = responses[ik].turns[own]
        at_ankle = responses[ik].follows[own][ANKLE] and (turns[ANKLE] or fk_control(ANKLE))
        end = ANKLE if at_ankle else size - 1
        leg.ik.setdefault(ik, (end, bool(turns[end])))
    for joint in range(sum(leg.ik[ik]) if ik else 0, size):
        if name := fk_control(joint):
            leg.fk[joint].add(name)


def outermost_controls(obj: Object, body: list[str], root: str | None) -> list[str]:
    """The free bones that place the `body`'s, and have no such bone above them but the root.

    These are the hips' control, and the IK targets and poles of the hands and feet.
    """
    inner = set(body[1:])
    free = {
        bone.name: bone
        for bone in influencing_bones(obj, body)
        if bone.name != root and bone.name not in inner and not MECHANISM.match(bone.name)
        if not (
            motion_sources.is_constrained(bone) or bone.bone.use_connect or any(bone.lock_location)
        )
    }
    above_root = obj.pose.bones[root].parent_recursive if root else []
    return [
        name
        for name, bone in free.items()
        if bone not in above_root and not any(each.name in free for each in bone.parent_recursive)
    ]


def control_rank(bone: PoseBone, keyed: set[str]) -> tuple[object, ...]:
    """Controls before mechanism, those in use before the idle, and parents before children."""
    return (
        bone.custom_shape is None,
        bool(MECHANISM.match(bone.name)),
        bone.name not in keyed,
        len(bone.parent_recursive),
        bone.name,
    )


def influencing_bones(obj: Object, names: list[str]) -> list[PoseBone]:
    """These bones, and all that can move them through parents and constraints."""
    seen, pending = {}, list(names)
    while pending:
        if (name := pending.pop()) in seen or not (bone := obj.pose.bones.get(name)):
            continue
        seen[name] = bone
        pending += [bone.parent.name] if bone.parent else []
        for constraint in bone.constraints:
            for holder in (constraint, *getattr(constraint, "targets", ())):
                pending += [getattr(holder, key, "") for key in ("subtarget", "pole_subtarget")]
    return list(seen.values())


def _probe_frames(obj: Object, frames: Array) -> list[float]:
    """One frame, and those on which keyed switches, such as IK to FK, are at their extremes."""
    probes = [frames[len(frames) // 2]]
    for curve in compat.fcurves(obj):
        points = keys.key_points(curve)
        switch = curve.data_path.startswith("pose.") and not BONE_CHANNEL.match(curve.data_path)
        if switch and len(points) and np.ptp(points[:, 1]) > 0:
            probes += points[[points[:, 1].argmin(), points[:, 1].argmax()], 0].tolist()
    if len(strips := motion_sources.strips(obj)) > 1:
        probes += [(strip.frame_start + strip.frame_end) / 2 for strip in strips]
    return list(dict.fromkeys(probes))[:MOST_POSES]


@contextmanager
def frozen_copy(obj: Object, scene: Scene, frame: float) -> Iterator[Object]:
    """A copy that holds this frame's pose, with its bones free to be nudged."""
    frozen, data, action = obj.copy(), obj.data.copy(), bpy.data.actions.new("Footslip Probe")
    try:
        _stand_alone(frozen, data, obj)
        play(frozen, action, PlaybackState())
        frozen.animation_data.use_nla = False
        with sampler(scene, obj) as sampled:
            evaluated = obj.evaluated_get(sampled.at(frame))
            for path in {path for path, _ in animated_channels(obj)}:
                if (values := keys.values_of(evaluated, path)) is None:
                    continue
                if BONE_CHANNEL.match(path):
                    frozen.path_resolve(path)[:] = values.tolist()
                else:
                    keys.write_keys(frozen, path, np.array([frame]), values[None], "")
        yield frozen
    finally:
        bpy.data.batch_remove([frozen, data, action])


def _stand_alone(copy: Object, data: Armature, original: Object) -> None:
    """Or Blender would evaluate the original, and the bones' shapes, along with the copy."""
    copy.data = data
    for bone in copy.pose.bones:
        bone.custom_shape = None
    for curve in data.animation_data.drivers if data.animation_data else ():
        for target in (each for variable in curve.driver.variables for each in variable.targets):
            if target.id == original:
                target.id = copy


def _responses(
    obj: Object,
    scene: Scene,
    frame: float,
    candidates: list[PoseBone],
    watched: list[str],
    space: Array,
) -> Generator[tuple[str, _Response], None, None]:
    rows = [obj.pose.bones.find(name) for name in watched]
    with frozen_copy(obj, scene, frame) as frozen, sampler(scene, frozen) as sampled:

        def pose() -> Array:
            return space @ bone_matrices(frozen.evaluated_get(sampled.at(frame)))

        def nudged(bone: PoseBone, name: str, values: Array) -> Array:
            old = getattr(bone, name)[:]
            setattr(bone, name, values[0].tolist())
            moved = pose()[rows]
            setattr(bone, name, old)
            return moved

        start = pose()
        rest = start[rows]
        nudge = NUDGE * rot.norm(np.diff(rest[:3, :3, 3], axis=0)).sum()
        # Twist bones share out a turn about the thigh or shin, so that part is not looked at.
        along = rot.unit(np.diff(rest[:, :3, 3], axis=0, append=0))
        along[2::4] = along[3::4] = 0
        for bone in (frozen.pose.bones[candidate.name] for candidate in candidates):
            own = Channels.of(bone, start[frozen.pose.bones.find(bone.name)])
            moved = turned = rest
            if not any(bone.lock_location) and not bone.bone.use_connect:
                moved = nudged(bone, "location", own.moved(bone, nudge))
            if not all(bone.lock_rotation):
                name = rotation_property(bone)
                turned = nudged(bone, name, own.turned(bone, rot.from_rotvec(TWIST)))
            shift, near = (moved - rest)[:, :3, 3], TOLERANCE * rot.norm(nudge)
            twist = rot.to_rotvec(rot.between(bone_rotations(rest), bone_rotations(turned)))
            response = _Response(
                rot.norm(shift - nudge) < near,
                rot.norm(shift) < near,
                rot.norm(shift[1::4]) > near / 10,
                rot.norm(rot.across(twist - TWIST, along)) < TOLERANCE * rot.norm(TWIST),
                rot.norm(rot.across(twist, along)) < TOLERANCE * rot.norm(TWIST),
                rot.norm((turned - rest)[:, :3, 3]) < near / 10,
            )
            yield bone.name, response
