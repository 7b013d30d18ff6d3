"""An armature with constraints, drivers, strips or a moving object.

It is read as Blender evaluates it, and written by keying its controls.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import bpy
import numpy as np
from bpy.types import Constraint, Object, Scene

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.clip import Clip, Pose, at_rest
from ...motion.rotations import Array
from ...notes import Note
from ...slip.clean.ik_bones import followers
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import Legs, LegSettings, find_legs, pelvis
from .. import keys
from ..sampling import bone_matrices, bone_rotations, sampler
from . import detach, motion_sources
from .action_copy import ActionCopy
from .carry import Carry
from .channels import Channels, bone_name, rotation_property
from .controls import (
    BALL,
    MECHANISM,
    Controls,
    LegControls,
    find_controls,
    influencing_bones,
    outermost_controls,
)
from .deform_tree import deform_tree
from .keyed import Rig, WriteResult, depth_first
from .keying.correction import Correction, Keying, unchanged_frames
from .motion_sources import Timing, animated_channels, is_constrained, is_keyed_directly, is_plain

MOST_POSES = 10_000_000  # frames × bones
MOST_CHANNELS = 200_000  # frames × bones, up to which the first reading keeps every control's
REPORTED_MISS = 0.003  # leg lengths; a foot that ends farther from its goal is reported
TORN_AWAY = 0.1  # leg lengths, by which another object may hold back a hand when the body moves

PASSES = 4
CLOSE_ENOUGH = 1e-4  # leg lengths
LEFT_BEHIND = 1e-3  # leg lengths and radians
LEAST_CHANGE = 1e-5  # leg lengths and radians; a control that needs less is not keyed


class EvaluatedRig(Rig):
    def __init__(self, obj: Object, scene: Scene, every_bone: bool = False) -> None:
        """Unless `every_bone`, the skeleton is that of the bones that deform."""
        super().__init__(obj, scene, tree=depth_first(obj) if every_bone else deform_tree(obj))

    @cached_property
    def _controls(self) -> dict[tuple[int, ...], Controls]:
        """Those found so far, by what was looked for."""
        return {}

    @cached_property
    def _channels(self) -> dict[str, Channels]:
        """By bone, those read so far. They hold for any copy of the action until it is keyed."""
        return {}

    @cached_property
    def clip(self) -> Clip:
        if len(self.frames) * len(self.bones) > MOST_POSES:
            raise FootslipError(
                f"{len(self.frames):,} frames of {len(self.bones)} bones are too many for a rig "
                f"with constraints, strips or a moving object; the limit is {MOST_POSES:,} in all"
            )
        others = [bone.name for bone in self.object.pose.bones if not MECHANISM.match(bone.name)]
        few = len(self.frames) * len(others) <= MOST_CHANNELS
        pose, self._channels = self.evaluate(others if few else [])
        return pose.clip

    def as_read(self, controls: list[str]) -> tuple[Pose, dict[str, Channels]]:
        """As `evaluate`, for an action that still plays what was read."""
        pose = Pose(self.clip)
        if missing := [name for name in controls if name not in self._channels]:
            self._channels |= self.evaluate(missing)[1]
        return pose, {name: self._channels[name] for name in controls}

    def can_stretch(self, legs: Legs) -> bool:
        return False

    def sample(self, frames: Array | None) -> Clip:
        if frames is not None:
            return self.evaluate([], frames)[0].clip
        now = self.object.evaluated_get(bpy.context.evaluated_depsgraph_get())
        rows = [self.object.pose.bones.find(name) for name in self.skeleton.names]
        return self._clip_of(self.space @ bone_matrices(now)[None, rows])

    def write(
        self,
        gait: Gait,
        motion: Clip,
        suffix: str,
        carry: Carry | None = None,
        keying: Keying = "sparse",
    ) -> WriteResult:
        """Constraints that follow other objects are baked only if they stand in the way."""
        write = partial(self._write, gait, motion, suffix, carry, keying)
        if not (outside := detach.outside_constraints(self.object, self.skeleton.names)):
            return write([])
        on_legs = detach.outside_constraints(self.object, self._leg_bones(gait.legs))
        with suppress(FootslipError):
            written = write([])
            body = self.skeleton.descendants(pelvis(self.skeleton, gait.legs))
            gaps = rot.norm(Pose(written.clip).positions(body) - Pose(motion).positions(body))
            if not (written.notes and on_legs) and gaps.max() < TORN_AWAY * gait.leg_length:
                return written
            written.action_copy.roll_back()
        if keying == "layer":
            raise FootslipError(
                "the bones follow other objects, which a layer cannot undo; turn off As NLA Layer"
            )
        return write(outside)

    def _write(
        self,
        gait: Gait,
        motion: Clip,
        suffix: str,
        carry: Carry | None,
        keying: Keying,
        baked: list[Constraint],
    ) -> WriteResult:
        wanted, remarks = Pose(self.clip.ending_with(motion)), detach.notes_on(baked)
        with self.copy_action(suffix, baked).rolled_back_on_error() as action_copy:
            solver = self._solver(gait, carry, baked)
            with action_copy.trial():
                pose = solver.solve(wanted, carry and carry.padded(len(self.frames)))
            kept, above = unchanged_frames(self.clip, wanted.clip), solver.controls.above_ik
            obj, values, arms = self.object, solver.written, carry.arms if carry else ()
            change = Correction(
                obj, self.timing, gait, arms, values, kept, pose, self.matrix, above
            )
            if keying == "layer":
                old = change.old_values()
            else:
                played = change.key(lambda: self.sample(self.frames), dense=keying == "dense")
        first = len(self.frames) - len(motion)
        notes = self.feet_off_goal(
            solver.legs, solver.miss(pose, wanted)[first:], self.frames[first:]
        )
        if keying == "layer":
            action_copy.roll_back()
            return replace(self._write_layer(change, old, suffix), notes=notes)
        return WriteResult(action_copy, (played or pose.clip)[first:], notes, remarks)

    def draft(self, gait: Gait, motion: Clip, suffix: str) -> WriteResult:
        if detach.outside_constraints(self.object, self.skeleton.names):
            return super().draft(gait, motion, suffix)
        wanted = Pose(self.clip.ending_with(motion))
        with self.copy_action(suffix, []).rolled_back_on_error() as action_copy:
            rigid = _is_rigid(Pose(self.clip), wanted, gait.legs)
            root_only = rigid and bool(self._found_controls(gait, gait.legs, True).root)
            self._solver(gait, None, [], root_only).draft(wanted)
        return WriteResult(action_copy, motion)

    def _found_controls(self, gait: Gait, limbs: Legs, root_only: bool) -> Controls:
        if (asked := (root_only, *(limb.hip for limb in limbs))) not in self._controls:
            self._controls[asked] = self._find_controls(gait, limbs, root_only)
        return self._controls[asked]

    def _solver(
        self, gait: Gait, carry: Carry | None, baked: list[Constraint], root_only: bool = False
    ) -> "ControlSolver":
        limbs = gait.legs + (carry.arms if carry else ())
        controls = (self._find_controls if baked else self._found_controls)(gait, limbs, root_only)
        carried = controls.root and (carry is None or carry.moves)
        if not carried and not any(leg.moves_foot for leg in controls.legs):
            hint = self.likely_cause(gait.legs) or "check the bones' locks and constraints"
            raise FootslipError(f"no bone that can be keyed moves the feet: {hint}")
        names = self.skeleton.names
        loose = {names[j]: j for j, _ in followers(gait) if not is_constrained(self.bones[j])}
        return ControlSolver(self, limbs, controls, loose, self.evaluate if baked else self.as_read)

    def copy_action(self, suffix: str, baked: list[Constraint]) -> ActionCopy:
        """Play the same motion from one new action, which needs neither strips nor `baked`."""
        obj, timing = self.object, self.timing
        values = dict(self._nla_result) if motion_sources.is_layered(obj) else {}
        values |= detach.visual_channels(obj, self.scene, timing.frames, baked)
        with ActionCopy(obj, suffix).rolled_back_on_error() as action_copy:
            for path, own in values.items():
                keys.write_keys(obj, path, timing.frames, own, bone_name(path), timing.style)
            detach.turn_off(action_copy, baked, timing.frames[0])
        return action_copy

    def feet_off_goal(self, legs: Legs, misses: Array, frames: Array) -> tuple[Note, ...]:
        """From (frames, legs) distances in leg lengths."""
        return tuple(
            Note(
                "foot_off_goal",
                foot=leg.name,
                mm=1e3 * miss.max() * leg.length,
                frame=frames[miss.argmax()],
                cause=self.likely_cause((leg,)),
            )
            for leg, miss in zip(legs, misses.T, strict=True)
            if miss.max() > REPORTED_MISS
        )

    def _find_controls(self, gait: Gait, limbs: Legs, root_only: bool) -> Controls:
        names, skeleton = self.skeleton.names, self.skeleton
        legs = [[names[j] for j in leg.joints] for leg in limbs]
        body = skeleton.descendants(pelvis(skeleton, gait.legs))
        # The spine ends above the hips, and unlike the hands it is not left behind by IK.
        rest = skeleton.rest_positions()
        left, right = (rest[leg.hip] for leg in gait.legs[:2])
        off = np.abs((rest - (left + right) / 2) @ rot.unit(left - right))
        spine = [joint for joint in body if off[joint] < 0.03 * gait.leg_length]
        top = max(spine or [gait.legs[0].hip], key=lambda j: gait.pose.position(j)[:, 2].mean())
        return find_controls(
            self.object, self.scene, self.frames, legs, names[top], self.space, root_only
        )

    def _leg_bones(self, legs: Legs) -> list[str]:
        """From the root down."""
        joints = [j for leg in legs for j in self.skeleton.lineage(leg.joints[-1])]
        return [self.skeleton.names[j] for j in joints[::-1]]

    def likely_cause(self, legs: Legs) -> Note | None:
        """A guess at the constraint that keeps these legs from moving."""
        for bone in influencing_bones(self.object, self._leg_bones(legs)):
            for each in bone.constraints:
                if each.enabled and each.type.startswith("LIMIT"):
                    return Note("limit_constraint", constraint=each.name, bone=bone.name)
        return None

    @cached_property
    def _nla_result(self) -> dict[str, Array]:
        """The blended value of each animated path, so that the new action needs no strips."""
        obj, rows = self.object, []
        paths = {path for path, _ in animated_channels(obj)}
        known = [path for path in sorted(paths) if keys.values_of(obj, path) is not None]
        with sampler(self.scene, obj) as sampled:
            for frame in self.frames if known else ():
                evaluated = obj.evaluated_get(sampled.at(frame))
                rows.append([keys.values_of(evaluated, path) for path in known])
        return {path: np.array([row[k] for row in rows]) for k, path in enumerate(known)}


def open_rig(
    obj: Object, scene: Scene, settings: LegSettings, rest: bool = False
) -> tuple[Rig, Legs]:
    """Legs are looked for among the bones that deform, and then among all.

    With `rest`, the rig's clip is its rest pose, and it needs no animation.
    """

    def with_legs(rig: Rig) -> tuple[Rig, Legs]:
        if rest:
            rig.timing = Timing(scene.frame_start + np.arange(2.0), keys.PLAIN)
            rig.clip = at_rest(rig.skeleton, 2, rig.fps)
        return rig, find_legs(rig.clip, settings)

    if is_plain(obj) or (rest and is_keyed_directly(obj)):
        return with_legs(Rig(obj, scene))
    try:
        return with_legs(EvaluatedRig(obj, scene))
    except FootslipError:
        return with_legs(EvaluatedRig(obj, scene, every_bone=True))


@dataclass(frozen=True, eq=False)
class ControlSolver:
    """Keys a rig's controls until its evaluated legs are where an edit wants them."""

    rig: EvaluatedRig
    legs: Legs
    controls: Controls
    followers: dict[str, int]  # loose bones that copy a foot or a hand, and their own joints
    start: Callable[[list[str]], tuple[Pose, dict[str, Channels]]]  # before anything is keyed
    written: dict[str, Array] = field(default_factory=dict)  # by path, what it has keyed

    def solve(self, wanted: Pose, carry: Carry | None) -> Pose:
        """Key the controls, and return the pose that results.

        `carry` goes on the root. With None, the root follows the hips.
        """
        root, hip, names, loose = self.controls.root, self.legs[0].hip, self._names, self._loose
        outermost = self._outermost() if carry and carry.moves else []
        direct = self._direct_joints(wanted, names) if carry else {}
        bones = sorted(filter(None, {*names, *loose, *outermost, *direct}))
        pose, channels = self.start(bones)
        if carry and carry.moves:
            pose, channels = self._carry(carry, outermost, pose, channels)
        elif root and not carry:
            self._follow(root, channels, pose, wanted, pose.clip.skeleton.parents[hip])
            pose, channels = self.rig.evaluate(bones)
        if carry and self._turn_body(direct, channels, pose, wanted):
            pose, channels = self.rig.evaluate(bones)

        last = np.inf
        for attempt in range(PASSES):
            self._correct(channels, pose, wanted, first=attempt == 0)
            pose, channels = self.rig.evaluate(bones)
            miss = self.miss(pose, wanted)
            if miss.max() < CLOSE_ENOUGH or miss.mean() > 0.7 * last:
                break
            last = miss.mean()
        return pose

    def draft(self, wanted: Pose) -> None:
        """As `solve` with no carry, in one pass and with no evaluation."""
        pose, channels = self.start(sorted(filter(None, {*self._names, *self._loose})))
        if root := self.controls.root:
            joint = pose.clip.skeleton.parents[self.legs[0].hip]
            self._follow(root, channels, pose, wanted, joint)
            wanted = _moved_back(wanted, pose, joint)
        self._correct(channels, pose, wanted, first=True)

    @cached_property
    def _names(self) -> set[str | None]:
        legs = (name for leg in self.controls.legs for name in set(leg.ik).union(*leg.fk))
        return {self.controls.root, self.controls.body, *legs}

    @cached_property
    def _loose(self) -> dict[str, int]:
        return {name: joint for name, joint in self.followers.items() if name not in self._names}

    def _correct(
        self, channels: dict[str, Channels], pose: Pose, wanted: Pose, first: bool
    ) -> None:
        """One pass over the hips, the legs and the loose bones."""
        if body := self.controls.body:
            hip = self.legs[0].hip
            self._move(body, channels, wanted.position(hip) - pose.position(hip))
        for leg, controls in zip(self.legs, self.controls.legs, strict=True):
            self._solve_leg(leg.joints, controls, channels, pose, wanted, first)
        for name, joint in self._loose.items():
            self._follow(name, channels, pose, wanted, joint)

    def miss(self, pose: Pose, wanted: Pose) -> Array:
        """(frames, legs): how far each foot is from where it should be, in leg lengths."""
        ends = []
        for leg, controls in zip(self.legs, self.controls.legs, strict=True):
            paw = any(index == BALL for index, _ in controls.ik.values())  # its IK sets the hock
            ends.append([j for j in (None if paw else leg.ankle, leg.ball) if j is not None])
        gaps = [rot.norm(wanted.positions(end) - pose.positions(end)).max(axis=1) for end in ends]
        return np.column_stack(gaps) / self.legs[0].length

    @cached_property
    def _body_joints(self) -> list[int]:
        """The pelvis, and then every joint under it."""
        top = pelvis(self.rig.skeleton, self.legs)
        return [top, *(joint for joint in self.rig.skeleton.descendants(top) if joint != top)]

    def _outermost(self) -> list[str]:
        body = [self.rig.skeleton.names[joint] for joint in self._body_joints]
        return outermost_controls(self.rig.object, body, self.controls.root)

    def _direct_joints(self, wanted: Pose, controls: set[str | None]) -> dict[str, int]:
        """The changed joints that are animated by their own keys, and that no leg's solve turns."""
        rig, legs = self.rig, {joint for leg in self.legs for joint in leg.joints}
        keyed = {path for path, _ in animated_channels(rig.object)}
        changes = rot.angle_between(rig.clip.rotations, wanted.clip.rotations).max(axis=0)
        return {
            bone.name: joint
            for joint in self._body_joints[1:]
            if changes[joint] > LEFT_BEHIND and joint not in legs
            if (bone := rig.bones[joint]).name not in controls and not is_constrained(bone)
            if bone.path_from_id(rotation_property(bone)) in keyed
        }

    def _carry(
        self, carry: Carry, outermost: list[str], pose: Pose, channels: dict[str, Channels]
    ) -> tuple[Pose, dict[str, Channels]]:
        """Key the root, and then the controls that it left behind, which may follow each other."""
        root = [self.controls.root] if self.controls.root else []
        if not (names := root + outermost):
            return pose, channels
        matrices = np.stack([channels[name].matrices for name in names], axis=1)
        places, rotations = carry.applied(matrices[..., 3], bone_rotations(matrices), self.rig.fps)
        for group in (root, outermost, outermost):
            keyed = False
            for name in group:
                own, k = channels[name].matrices, names.index(name)
                shift = places[:, k] - own[..., 3]
                turn = rot.between(bone_rotations(own), rotations[:, k])
                if name in root or np.abs(shift).max() > LEFT_BEHIND * self.legs[0].length:
                    self._move(name, channels, shift)
                    keyed = True
                if _is_noticeable(turn) and not all(self.rig.object.pose.bones[name].lock_rotation):
                    self._turn(name, channels, turn)
                    keyed = True
            if keyed:
                pose, channels = self.rig.evaluate(list(channels))
        return pose, channels

    def _turn_body(
        self, direct: dict[str, int], channels: dict[str, Channels], pose: Pose, wanted: Pose
    ) -> bool:
        """Turn the pelvis and the `direct` joints as they were mended. False if none was."""
        for name, joint in direct.items():
            above = pose.rotation(self.rig.skeleton.parents[joint])
            goal = rot.multiply(above, wanted.clip.rotations[:, joint])
            self._turn(name, channels, rot.between(pose.rotation(joint), goal))
        turn = _rotation_needed(pose, wanted, self._body_joints[0])
        if self.controls.body and _is_noticeable(turn):
            self._turn(self.controls.body, channels, turn)
            return True
        return bool(direct)

    def _solve_leg(
        self,
        joints: list[int],
        controls: LegControls,
        channels: dict[str, Channels],
        pose: Pose,
        wanted: Pose,
        first: bool,
    ) -> None:
        for name, (index, turns) in controls.ik.items():
            end = joints[index]
            if turns:
                self._follow(name, channels, pose, wanted, end)
            else:
                self._move(name, channels, wanted.position(end) - pose.position(end))
        # Where IK has the leg, its FK chain shows no result, so it would be corrected for ever.
        if controls.ik and controls.fk[0] and not first:
            return
        above = rot.IDENTITY
        for index, (joint, names) in enumerate(zip(joints, controls.fk, strict=False)):
            turn = _rotation_needed(pose, wanted, joint)
            if index < 2 and not first:  # twist bones never show the whole of a turn
                ends = (each.positions(joints[index : index + 2]) for each in (pose, wanted))
                turn = rot.arc(*(end[:, 1] - end[:, 0] for end in ends))
            for name in names:
                self._turn(name, channels, rot.multiply(rot.inverse(above), turn))
            # IK picks its own knee, so after the first pass the shin will not move again.
            above = turn if first or index > 1 or not controls.ik else rot.IDENTITY

    def _follow(
        self, name: str, channels: dict[str, Channels], pose: Pose, wanted: Pose, joint: int
    ) -> None:
        """Move and turn a control as if it were fixed to the joint."""
        turn, head = _rotation_needed(pose, wanted, joint), channels[name].matrices[:, :3, 3]
        goal = wanted.position(joint) + rot.rotate(turn, head - pose.position(joint))
        self._move(name, channels, goal - head)
        self._turn(name, channels, turn)

    def _move(self, name: str, channels: dict[str, Channels], shift: Array) -> None:
        if np.abs(shift).max() > LEAST_CHANGE * self.legs[0].length:
            bone = self.rig.object.pose.bones[name]
            self._write(name, "location", channels[name].moved(bone, shift))

    def _turn(self, name: str, channels: dict[str, Channels], turn: Array) -> None:
        if rot.norm(turn[:, 1:]).max() > LEAST_CHANGE:
            bone = self.rig.object.pose.bones[name]
            self._write(name, rotation_property(bone), channels[name].turned(bone, turn))

    def _write(self, name: str, channel: str, values: Array) -> None:
        obj, timing = self.rig.object, self.rig.timing
        path = obj.pose.bones[name].path_from_id(channel)
        self.written[path] = values
        keys.write_keys(obj, path, timing.frames, values, name, timing.style)


def _moved_back(wanted: Pose, pose: Pose, joint: int) -> Pose:
    """Carried as a whole, so that this joint is where it is in `pose`."""
    clip, back = wanted.clip.copy(), _rotation_needed(wanted, pose, joint)
    for root in clip.skeleton.roots:
        arm = rot.rotate(back, clip.translations[:, root] - wanted.position(joint))
        clip.translations[:, root] = pose.position(joint) + arm
        clip.rotations[:, root] = rot.multiply(back, clip.rotations[:, root])
    return Pose(clip)


def _is_rigid(pose: Pose, wanted: Pose, legs: Legs) -> bool:
    """Whether the legs only go along with the hips."""
    back = _moved_back(wanted, pose, pose.clip.skeleton.parents[legs[0].hip])
    joints = [joint for leg in legs for joint in leg.joints]
    gaps = rot.norm(back.positions(joints) - pose.positions(joints))
    return bool(gaps.max() < CLOSE_ENOUGH * legs[0].length)


def _is_noticeable(turn: Array) -> bool:
    return bool(rot.angle_between(turn, rot.IDENTITY).max() > LEFT_BEHIND)


def _rotation_needed(pose: Pose, wanted: Pose, joint: int) -> Array:
    return rot.between(pose.rotation(joint), wanted.rotation(joint))
