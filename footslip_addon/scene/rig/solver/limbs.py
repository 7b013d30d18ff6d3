"""Key the controls of the root, the hips and the limbs, for a change such as a cleanup."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ....motion import rotations as rot
from ....motion.clip import Pose
from ....motion.rotations import Array
from ....slip.clean.carry import Carry
from ....slip.contacts.legs import Legs, pelvis
from ... import keys
from ...sampling import bone_rotations
from ..channels import Channels, rotation_property
from ..controls import BALL, Controls, LegControls, outermost_controls
from ..keyed import Rig
from ..motion_sources import animated_channels, is_constrained

PASSES = 4
CLOSE_ENOUGH = 1e-4  # leg lengths
LEFT_BEHIND = 1e-3  # leg lengths and radians
LEAST_CHANGE = 1e-5  # leg lengths and radians; a control that needs less is not keyed


@dataclass(frozen=True, eq=False)
class ControlSolver:
    """Keys a rig's controls until its evaluated legs are where an edit wants them."""

    rig: Rig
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


def is_rigid(pose: Pose, wanted: Pose, legs: Legs) -> bool:
    """Whether the legs only go along with the hips."""
    back = _moved_back(wanted, pose, pose.clip.skeleton.parents[legs[0].hip])
    joints = [joint for leg in legs for joint in leg.joints]
    gaps = rot.norm(back.positions(joints) - pose.positions(joints))
    return bool(gaps.max() < CLOSE_ENOUGH * legs[0].length)


def _is_noticeable(turn: Array) -> bool:
    return bool(rot.angle_between(turn, rot.IDENTITY).max() > LEFT_BEHIND)


def _rotation_needed(pose: Pose, wanted: Pose, joint: int) -> Array:
    return rot.between(pose.rotation(joint), wanted.rotation(joint))
