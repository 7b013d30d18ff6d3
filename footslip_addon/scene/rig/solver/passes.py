"""Key the chosen controls, evaluate the rig, and correct what is left, until nothing is.

Each control is moved as if it were fixed to its joint. What the controls above it are about to do
to it is allowed for from their gains, so most are right after one pass, however long the chain.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import PoseBone

from ....motion import rotations as rot
from ....motion.clip import Pose
from ....motion.rotations import Array
from ... import keys
from ...sampling import bone_rotations
from ..channels import Channels, from_quaternions, rotation_property, to_quaternions
from ..evaluated import EvaluatedRig
from ..motion_sources import Timing
from .body import Body, Limb
from .drives import Drive, Plan, add_tweaks
from .probe import Responses

PASSES, TWEAK_PASSES = 6, 3
LEAST_CHANGE = 2e-5  # leg lengths and radians; a control that needs less is not keyed at all
FINE = 3e-4  # leg lengths, and radians in a joint that carries a foot
COARSE = np.radians(1.0)  # in other joints
STRAIGHT = 0.1  # of half a limb's length; a middle joint nearer its line hardly shows a direction
OVERSTRETCHED = 0.2  # the same measure; a joint bent backwards by less still points forwards
SOME = 0.3  # the least gain at which a bone's twist is corrected

_Y = np.array([0.0, 1.0, 0.0])


@dataclass(frozen=True, eq=False)
class _Step:
    """What one pass does to a control, on each frame: a turn about `pivot`, and a shift."""

    control: int
    pivot: Array
    shift: Array
    turn: Array  # rotation vectors


@dataclass(frozen=True, eq=False)
class Solver:
    rig: EvaluatedRig
    body: Body
    responses: Responses
    plan: Plan
    wanted: Pose
    timing: Timing
    _asked: dict[tuple[int, str], Array] = field(default_factory=dict)  # in the pass before

    def solve(self, pose: Pose, channels: dict[str, Channels], joints: list[int]) -> Pose:
        """From what the rig plays now. Tweaks are added once the other controls have settled."""
        seeded = self._seed(pose)
        if self._correct(pose, channels, first=True) or seeded:
            pose, channels = self._refine(*self._evaluate(), PASSES)
        if add_tweaks(self.plan, self.rig, self.body, self.responses, joints, [pose, self.wanted]):
            pose, channels = self._refine(pose, channels, TWEAK_PASSES)
        return pose

    def _evaluate(self) -> tuple[Pose, dict[str, Channels]]:
        return self.rig.evaluate(self.responses.controls, self.timing.frames)

    def _refine(
        self, pose: Pose, channels: dict[str, Channels], passes: int
    ) -> tuple[Pose, dict[str, Channels]]:
        for _ in range(passes):
            if not self._correct(pose, channels, first=False):
                break
            pose, channels = self._evaluate()
        return pose, channels

    def _seed(self, pose: Pose) -> bool:
        """Give bones in an IK chain the clip's own rotations, which leave IK little to do."""
        old, new = pose.clip.rotations, self.wanted.clip.rotations
        changed = [
            j for j in self.plan.seeds if rot.angle_between(old[:, j], new[:, j]).max() > FINE
        ]
        for joint in changed:
            bone, back = self.rig.bones[joint], rot.inverse(self.rig.bases[joint])
            values = from_quaternions(bone, rot.rebase(new[:, joint], back))
            self._write(bone, rotation_property(bone), values)
        return bool(changed)

    def _correct(self, pose: Pose, channels: dict[str, Channels], first: bool) -> bool:
        """One pass. False if it found nothing to do."""
        steps: list[_Step] = []
        for control in self._in_order():
            name, drive = self.responses.controls[control], self.plan.drives[control]
            bone, now = self.rig.object.pose.bones[name], channels[name]
            place, carried = self._after(steps, control, now.matrices[:, :3, 3])
            shift, turn = np.zeros((2, len(place), 3))
            if (goal := self._place(drive, pose, now.matrices[:, :3, 3])) is not None:
                least = (LEAST_CHANGE if first else self._slack(drive)) * self.body.size
                shift = self._worth_doing((control, "shift"), goal - place, least)
            if drive.turns is not None:
                needed = rot.between(carried, self._turn(control, drive.turns, pose, first))
                least = FINE if self._carries_a_foot(drive.turns) else COARSE
                least = 10 * LEAST_CHANGE if first else least
                turn = self._worth_doing((control, "turn"), rot.to_rotvec(needed), least)
            elif drive.swivels and not first:
                needed = self._swivel(drive.swivels, pose, bone, now)
                turn = self._worth_doing((control, "turn"), needed, COARSE)
            if not shift.any() and not turn.any():
                continue
            now = replace(now, matrices=rot.to_matrix(carried) @ now.matrices[:, :3])
            if shift.any():
                self._write(bone, "location", now.moved(bone, shift))
            if turn.any():
                values = now.turned(bone, rot.from_rotvec(turn))
                self._write(bone, rotation_property(bone), _steadiest(bone, values))
            steps.append(_Step(control, place, shift, turn))
        return bool(steps)

    def _in_order(self) -> list[int]:
        """Each control after those that move it."""
        chosen, responses = list(self.plan.drives), self.responses
        among = np.ix_(chosen, [responses.column(control) for control in chosen])
        moved = (rot.norm(responses.shifts[among]) > 0.1) | (responses.swing_gain[among] > 0.1)
        moved |= np.eye(len(chosen), dtype=bool)
        for _ in range(len(chosen).bit_length()):
            moved = moved @ moved
        return [chosen[k] for k in np.argsort(moved.sum(axis=0), kind="stable")]

    def _after(self, steps: list[_Step], control: int, place: Array) -> tuple[Array, Array]:
        """Where these steps will leave a control, and by how much they will have turned it."""
        column, carried = self.responses.column(control), np.tile(rot.IDENTITY, (len(place), 1))
        for step in steps:
            turn_gain = round(self.responses.swing_gain[step.control, column], 2)
            move_gain = round(self.responses.move_gain(step.control)[column], 2)
            if turn_gain:
                turn = rot.from_rotvec(turn_gain * step.turn)
                carried = rot.multiply(turn, carried)
            if turn_gain or move_gain:
                turn = rot.from_rotvec(max(turn_gain, move_gain) * step.turn)
                place = step.pivot + rot.rotate(turn, place - step.pivot) + move_gain * step.shift
        return place, carried

    def _worth_doing(self, key: tuple[int, str], change: Array, least: float) -> Array:
        """The change, but for frames on which the rig ignored the same one in the pass before."""
        last, self._asked[key] = self._asked.get(key), change
        if last is not None:
            change = change * (rot.norm(change - last) > 0.15 * rot.norm(change))[:, None]
        return change * (rot.norm(change).max() > least)

    def _slack(self, drive: Drive) -> float:
        """In leg lengths."""
        return (
            FINE if drive.places is not None and self._carries_a_foot(drive.places) else 10 * FINE
        )

    def _carries_a_foot(self, joint: int) -> bool:
        lineage = self.rig.skeleton.lineage
        return any(joint in lineage(leg.joints[-1]) for leg in self.body.legs)

    def _place(self, drive: Drive, pose: Pose, now: Array) -> Array | None:
        """Where the control should be, or None if its place is not its to set."""
        if limb := drive.pole:
            (old, was), (new, will) = (self._plane(limb, each) for each in (pose, self.wanted))
            return new + rot.rotate(rot.between(was, will), now - old)
        if (joint := drive.aims if drive.places is None else drive.places) is None:
            return None
        arm = now - pose.position(joint)
        if joint in (drive.turns, drive.aims):
            arm = rot.rotate(rot.between(pose.rotation(joint), self.wanted.rotation(joint)), arm)
        return self.wanted.position(joint) + arm

    def _turn(self, control: int, joint: int, pose: Pose, first: bool) -> Array:
        """Rigs share out a twist among several bones, so it is corrected only where it shows."""
        turn = rot.between(pose.rotation(joint), self.wanted.rotation(joint))
        along = rot.rotate(pose.rotation(joint), rot.rotate(self.rig.bases[joint], _Y))
        if (end := self.plan.drives[control].towards) is not None:
            along, goal = (
                each.position(end) - each.position(joint) for each in (pose, self.wanted)
            )
            turn = rot.multiply(rot.arc(rot.rotate(turn, along), goal), turn)
        if first or (gain := self.responses.twist_gain[control, joint]) == 1:
            return turn
        swing = rot.arc(along, rot.rotate(turn, along))
        twist = rot.to_rotvec(rot.multiply(rot.inverse(swing), turn))
        return rot.multiply(swing, rot.from_rotvec(twist / gain)) if gain > SOME else swing

    def _swivel(self, limb: Limb, pose: Pose, bone: PoseBone, now: Channels) -> Array:
        """(frames, 3): the turn that brings the limb's middle joint round to where it should be."""
        was, will = (self._plane(limb, each)[1] for each in (pose, self.wanted))
        change = rot.multiply(rot.inverse(was), will)
        angle = rot.wrap(2 * np.arctan2(change[:, 2], change[:, 0]))
        only_rolls = bone.lock_rotation[0] and bone.lock_rotation[2]
        return angle[:, None] * rot.rotate(bone_rotations(now.matrices) if only_rolls else was, _Y)

    def _plane(self, limb: Limb, pose: Pose) -> tuple[Array, Array]:
        """The limb's middle, and axes with Y along it and Z the way that the knee points."""
        centre, axis, bend = self._bend(limb, pose)
        forward = self._forward(limb)
        upper, lower = (
            rot.unit(rot.across(rot.rotate(pose.rotation(joint), forward), axis))
            for joint in limb.chain[:2]
        )
        size, ahead = rot.norm(bend)[:, None], rot.unit(upper + lower)
        backwards = np.minimum(rot.dot(bend, ahead), 0)[:, None] * (size < OVERSTRETCHED)
        way = rot.unit(bend - 2 * backwards * ahead + np.maximum(STRAIGHT - size, 0) * lower)
        return centre, rot.from_matrix(np.stack([rot.cross(axis, way), axis, way], axis=-1))

    def _bend(self, limb: Limb, pose: Pose) -> tuple[Array, Array, Array]:
        """The middle and direction of the line between its ends, and the knee's offset from it."""
        top, knee, end = (pose.position(j) for j in (limb.upper, limb.middle, self.plan.ik[limb]))
        axis, half = rot.unit(end - top), (rot.norm(knee - top) + rot.norm(end - knee)) / 2
        return (top + end) / 2, axis, rot.across(knee - top, axis) / half[:, None]

    def _forward(self, limb: Limb) -> Array:
        """The way that the knee points at rest. A straight limb shows it only in motion."""
        top, knee, end = self.rig.skeleton.rest_positions()[[*limb.chain[:2], self.plan.ik[limb]]]
        axis = rot.unit(end - top)
        moving = rot.unrotate(self.wanted.rotation(limb.middle), self._bend(limb, self.wanted)[2])
        bend = (
            (knee - top) / rot.norm(knee - top) + moving.mean(axis=0) + 1e-6 * np.array([1, 2, 3])
        )
        return rot.unit(rot.across(bend, axis))

    def _write(self, bone: PoseBone, channel: str, values: Array) -> None:
        path, timing = bone.path_from_id(channel), self.timing
        keys.write_keys(self.rig.object, path, timing.frames, values, bone.name, timing.style)


def _steadiest(bone: PoseBone, values: Array) -> Array:
    """Euler angles that keep near their old values jump when a control turns far from those."""
    if rotation_property(bone) != "rotation_euler":
        return values
    ways = np.unwrap(values, axis=0), from_quaternions(bone, to_quaternions(bone, values))
    return min(ways, key=lambda each: np.abs(np.diff(each, axis=0)).sum().round(3))
