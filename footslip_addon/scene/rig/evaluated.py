"""An armature with constraints, drivers, strips or a moving object.

It is read as Blender evaluates it, and written by keying its controls.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import bpy
import numpy as np
from bpy.types import Constraint, Object, Scene

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.clip import Clip, Pose, at_rest, from_world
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
from .channels import ChannelReader, Channels, bone_name, rotation_property
from .controls import (
    BALL,
    Controls,
    LegControls,
    find_controls,
    influencing_bones,
    outermost_controls,
)
from .deform_tree import deform_tree
from .keyed import Rig, WriteResult, depth_first
from .motion_sources import Timing, animated_channels, is_constrained, is_keyed_directly, is_plain

MOST_POSES = 10_000_000  # frames × bones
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
    def clip(self) -> Clip:
        if len(self.frames) * len(self.bones) > MOST_POSES:
            raise FootslipError(
                f"{len(self.frames):,} frames of {len(self.bones)} bones are too many for a rig "
                f"with constraints, strips or a moving object; the limit is {MOST_POSES:,} in all"
            )
        return self.evaluate([])[0].clip

    def can_stretch(self, legs: Legs) -> bool:
        return False

    def sample(self, frames: Array | None) -> Clip:
        if frames is not None:
            return self.evaluate([], frames)[0].clip
        now = self.object.evaluated_get(bpy.context.evaluated_depsgraph_get())
        rows = [self.object.pose.bones.find(name) for name in self.skeleton.names]
        return self._clip_of(self.space @ bone_matrices(now)[None, rows])

    def write(
        self, gait: Gait, motion: Clip, suffix: str, carry: Carry | None = None
    ) -> WriteResult:
        """Constraints that follow other objects are baked only if they stand in the way."""
        if not (outside := detach.outside_constraints(self.object, self.skeleton.names)):
            return self._write(gait, motion, suffix, carry, [])
        on_legs = detach.outside_constraints(self.object, self._leg_bones(gait.legs))
        with suppress(FootslipError):
            written = self._write(gait, motion, suffix, carry, [])
            body = self.skeleton.descendants(pelvis(self.skeleton, gait.legs))
            gaps = rot.norm(Pose(written.clip).positions(body) - Pose(motion).positions(body))
            if not (written.notes and on_legs) and gaps.max() < TORN_AWAY * gait.leg_length:
                return written
            written.action_copy.roll_back()
        return self._write(gait, motion, suffix, carry, outside)

    def _write(
        self, gait: Gait, motion: Clip, suffix: str, carry: Carry | None, baked: list[Constraint]
    ) -> WriteResult:
        wanted, remarks = Pose(self.clip.ending_with(motion)), detach.notes_on(baked)
        with self.copy_action(suffix, baked).rolled_back_on_error() as action_copy:
            limbs = gait.legs + (carry.arms if carry else ())
            controls = self._find_controls(gait, limbs)
            carried = controls.root and (carry is None or carry.moves)
            if not carried and not any(leg.moves_foot for leg in controls.legs):
                hint = self.likely_cause(gait.legs) or "check the bones' locks and constraints"
                raise FootslipError(f"no bone that can be keyed moves the feet: {hint}")
            names = self.skeleton.names
            loose = {names[j]: j for j, _ in followers(gait) if not is_constrained(self.bones[j])}
            solver = ControlSolver(self, limbs, controls, loose)
            pose = solver.solve(wanted, carry and carry.padded(len(self.frames)))
        first = len(self.frames) - len(motion)
        notes = self.feet_off_goal(limbs, solver.miss(pose, wanted)[first:], self.frames[first:])
        return WriteResult(action_copy, pose.clip[first:], notes, remarks)

    def copy_action(self, suffix: str, baked: list[Constraint]) -> ActionCopy:
        """Play the same motion from one new action, which needs neither strips nor `baked`."""
        obj, timing = self.object, self.timing
        values = self._nla_result() if motion_sources.is_layered(obj) else {}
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

    def _find_controls(self, gait: Gait, limbs: Legs) -> Controls:
        names, skeleton = self.skeleton.names, self.skeleton
        legs = [[names[j] for j in leg.joints] for leg in limbs]
        body = skeleton.descendants(pelvis(skeleton, gait.legs))
        # The spine ends above the hips, and unlike the hands it is not left behind by IK.
        rest = skeleton.rest_positions()
        left, right = (rest[leg.hip] for leg in gait.legs[:2])
        off = np.abs((rest - (left + right) / 2) @ rot.unit(left - right))
        spine = [joint for joint in body if off[joint] < 0.03 * gait.leg_length]
        top = max(spine or [gait.legs[0].hip], key=lambda j: gait.pose.position(j)[:, 2].mean())
        return find_controls(self.object, self.scene, self.frames, legs, names[top], self.space)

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

    def evaluate(
        self, controls: list[str], frames: Array | None = None
    ) -> tuple[Pose, dict[str, Channels]]:
        """The pose, and the channels of the named bones, on these frames or else the rig's."""
        obj, frames = self.object, self.frames if frames is None else frames
        rows = [obj.pose.bones.find(name) for name in (*self.skeleton.names, *controls)]
        reader = ChannelReader(obj, controls)
        matrices = np.empty((len(frames), len(rows), 3, 4))
        with sampler(self.scene, obj) as sampled:
            for row, frame in zip(matrices, frames, strict=True):
                evaluated = obj.evaluated_get(sampled.at(frame))
                row[:] = self.space_at(frame)[:3] @ bone_matrices(evaluated)[rows]
                reader.add_frame(evaluated)
        return Pose(self._clip_of(matrices)), reader.channels(matrices[:, len(self.bones) :])

    def _clip_of(self, matrices: Array) -> Clip:
        """From (frames, bones, 3 or 4, 4) matrices, of which the first are the joints'."""
        world = [rot.between(b, bone_rotations(matrices[:, j])) for j, b in enumerate(self.bases)]
        places = matrices[:, : len(self.bones), :3, 3]
        return from_world(self.skeleton, places, np.stack(world, 1), self.fps)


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

    def solve(self, wanted: Pose, carry: Carry | None) -> Pose:
        """Key the controls, and return the pose that results.

        `carry` goes on the root. With None, the root follows the hips.
        """
        root, body, hip = self.controls.root, self.controls.body, self.legs[0].hip
        names = {root, body}
        names.update(name for leg in self.controls.legs for name in set(leg.ik).union(*leg.fk))
        loose = {name: joint for name, joint in self.followers.items() if name not in names}
        outermost = self._outermost() if carry and carry.moves else []
        direct = self._direct_joints(wanted, names) if carry else {}
        bones = sorted(filter(None, {*names, *loose, *outermost, *direct}))
        pose, channels = self.rig.evaluate(bones)
        if carry and carry.moves:
            pose, channels = self._carry(carry, outermost, pose, channels)
        elif root and not carry:
            self._follow(root, channels, pose, wanted, pose.clip.skeleton.parents[hip])
            pose, channels = self.rig.evaluate(bones)
        if carry and self._turn_body(direct, channels, pose, wanted):
            pose, channels = self.rig.evaluate(bones)

        last = np.inf
        for attempt in range(PASSES):
            if body:
                self._move(body, channels, wanted.position(hip) - pose.position(hip))
            for leg, controls in zip(self.legs, self.controls.legs, strict=True):
                self._solve_leg(leg.joints, controls, channels, pose, wanted, first=attempt == 0)
            for name, joint in loose.items():
                self._follow(name, channels, pose, wanted, joint)
            pose, channels = self.rig.evaluate(bones)
            miss = self.miss(pose, wanted)
            if miss.max() < CLOSE_ENOUGH or miss.mean() > 0.7 * last:
                break
            last = miss.mean()
        return pose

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
        keys.write_keys(obj, path, timing.frames, values, name, timing.style)


def _is_noticeable(turn: Array) -> bool:
    return bool(rot.angle_between(turn, rot.IDENTITY).max() > LEFT_BEHIND)


def _rotation_needed(pose: Pose, wanted: Pose, joint: int) -> Array:
    return rot.between(pose.rotation(joint), wanted.rotation(joint))
