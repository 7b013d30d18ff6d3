"""Key a rig's controls until its evaluated legs are where an edit wants them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...motion import rotations as rot
from ...motion.clip import Pose
from ...motion.rotations import Array
from ...slip.contacts.legs import Legs
from .. import keys
from .channels import Channels, rotation_property
from .controls import BALL, Controls, LegControls
from .motion_sources import Timing

PASSES = 4
CLOSE_ENOUGH = 1e-4  # leg lengths
LEAST_CHANGE = 1e-5  # leg lengths and radians; a control that needs less is not keyed

# Evaluates the rig, and gives its pose and the channels of the named bones.
Evaluate = Callable[[list[str]], tuple[Pose, dict[str, Channels]]]


@dataclass(frozen=True, eq=False)
class ControlSolver:
    object: Object
    timing: Timing
    legs: Legs
    controls: Controls
    followers: dict[str, int]  # loose bones that copy a foot or a hand, and their own joints
    evaluate: Evaluate

    def solve(self, wanted: Pose, travel: Array | None) -> Pose:
        """Key the controls, and return the pose that results.

        `travel`, (frames, 3) in metres, goes on the root. With None, the root follows the hips.
        """
        root, body, hip = self.controls.root, self.controls.body, self.legs[0].hip
        names = {root, body}
        names.update(name for leg in self.controls.legs for name in set(leg.ik).union(*leg.fk))
        loose = {name: joint for name, joint in self.followers.items() if name not in names}
        bones = sorted(filter(None, {*names, *loose}))
        pose, channels = self.evaluate(bones)
        if root and (travel is None or travel.any()):
            if travel is None:
                self._follow(root, channels, pose, wanted, pose.clip.skeleton.parents[hip])
            else:
                self._move(root, channels, travel)
            pose, channels = self.evaluate(bones)

        last = np.inf
        for attempt in range(PASSES):
            if body:
                self._move(body, channels, wanted.position(hip) - pose.position(hip))
            for leg, controls in zip(self.legs, self.controls.legs, strict=True):
                self._solve_leg(leg.joints, controls, channels, pose, wanted, first=attempt == 0)
            for name, joint in loose.items():
                self._follow(name, channels, pose, wanted, joint)
            pose, channels = self.evaluate(bones)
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
            bone = self.object.pose.bones[name]
            self._write(name, "location", channels[name].moved(bone, shift))

    def _turn(self, name: str, channels: dict[str, Channels], turn: Array) -> None:
        if rot.norm(turn[:, 1:]).max() > LEAST_CHANGE:
            bone = self.object.pose.bones[name]
            self._write(name, rotation_property(bone), channels[name].turned(bone, turn))

    def _write(self, name: str, channel: str, values: Array) -> None:
        path = self.object.pose.bones[name].path_from_id(channel)
        keys.write_keys(self.object, path, self.timing.frames, values, name, self.timing.style)


def _rotation_needed(pose: Pose, wanted: Pose, joint: int) -> Array:
    return rot.between(pose.rotation(joint), wanted.rotation(joint))
