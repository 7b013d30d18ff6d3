"""Find what each control does, by nudging it on a copy of the rig in its rest pose.

Each nudge is a frame of a scratch action, which Blender evaluates sooner than a changed property.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, PoseBone

from ....motion import rotations as rot
from ....motion.rotations import Array
from ... import compat, keys
from ...sampling import bone_matrices, bone_rotations, sampler
from ..channels import BONE_CHANNEL, Channels, from_quaternions, rest_values, rotation_property
from ..controls import MECHANISM, frozen_copy
from ..keyed import Rig
from ..motion_sources import animated_bones, is_constrained
from .body import Body

NUDGE = 0.02  # leg lengths
SKEW = np.array([0.12, 0.1, 0.06])  # so that no nudge lies along a straight limb
TURN = np.array([0.04, 0.035, 0.03])  # a rotation vector, in the control's own axes
BEND = np.array([0.2, 0.0, 0.05])  # of a knee, since IK cannot bend one that is dead straight
RIGID = 0.1  # of a turn

Change = dict[str, Array]  # values by path


def can_move(bone: PoseBone) -> bool:
    return not (all(bone.lock_location) or bone.bone.use_connect)


def can_turn(bone: PoseBone) -> bool:
    return not all(bone.lock_rotation)


def free_controls(obj: Object, main: Iterable[str] = ()) -> list[str]:
    """The bones that an animator might key. The `main` ones count even with constraints."""
    bones, keyed, main = obj.pose.bones, animated_bones(obj), set(main)
    has_shapes = any(bone.custom_shape for bone in bones)

    def is_control(bone: PoseBone) -> bool:
        if bone.custom_shape or bone.name in keyed:
            return True
        groups = bone.bone.collections
        hidden = bone.bone.hide or (len(groups) and not any(each.is_visible for each in groups))
        if has_shapes and is_rigged and (hidden or MECHANISM.match(bone.name)):
            return False
        return bone.name in main or not is_constrained(bone)

    is_rigged = any(is_constrained(bone) for bone in bones)
    return [b.name for b in bones if (can_move(b) or can_turn(b)) and is_control(b)]


@contextmanager
def resting_copy(rig: Rig, body: Body, frame: float) -> Iterator[Object]:
    """With its controls at rest, and its settings as they are on this frame."""
    with frozen_copy(rig.object, rig.scene, frame) as copy:
        for bone in (copy.pose.bones[name] for name in free_controls(rig.object)):
            for name, values in unscaled_rest(bone).items():
                setattr(bone, name, values.tolist())
        for limb in (limb for limb in body.limbs if rig.bones[limb.middle].is_in_ik_chain):
            bone = copy.pose.bones[rig.skeleton.names[limb.middle]]
            bent = from_quaternions(bone, rot.from_rotvec(BEND)[None])[0]
            setattr(bone, rotation_property(bone), bent.tolist())
        yield copy


def unscaled_rest(bone: PoseBone) -> dict[str, Array]:
    return {name: values for name, values in rest_values(bone).items() if name != "scale"}


def attempt(rig: Rig, copy: Object, changes: list[Change]) -> Array:
    """Make each change alone, and return the (changes, bones, 4, 4) matrices that result."""
    for path in {path for change in changes for path in change}:
        rows = [k for k, change in enumerate(changes) if path in change]
        frames = sorted({k + step for k in rows for step in (-1, 0, 1)})
        held = compat.fcurves(copy).find(path) if not BONE_CHANNEL.match(path) else None
        usual = np.array([held.evaluate(0)]) if held else keys.values_of(copy, path)
        values = [changes[k][path] if k in rows else usual for k in frames]
        keys.write_keys(copy, path, np.array(frames), np.array(values), "")
    with sampler(rig.scene, copy) as sampled:
        posed = (copy.evaluated_get(sampled.at(frame)) for frame in range(len(changes)))
        return np.array([rig.matrix @ _in_armature(each) for each in posed])


def _in_armature(evaluated: Object) -> Array:
    return np.linalg.inv(evaluated.matrix_world) @ bone_matrices(evaluated)


@dataclass(frozen=True, eq=False)
class Responses:
    """Arrays of (controls, bones), where the bones are the skeleton's joints and then the controls.

    A gain is the share of a control's own move or turn that a bone makes.
    """

    controls: list[str]
    in_ik: Array  # (controls,): whether an IK constraint turns the control itself
    rest: Array  # (bones, 4, 4)
    nudges: Array  # (controls, 3)
    shifts: Array  # (controls, bones, 3), for a move, in lengths of that move
    aims: Array  # (controls, bones, 3): the rotation vectors that the move causes
    turns: Array  # (controls, bones, 3): those that a turn causes
    swing_gain: Array  # across the bone
    twist_gain: Array  # along it

    @property
    def places(self) -> Array:
        return self.rest[:, :3, 3]

    def column(self, control: int) -> int:
        return len(self.rest) - len(self.controls) + control

    def move_gain(self, control: int) -> Array:
        return self.shifts[control] @ rot.unit(self.nudges[control])

    def follows(self, bone: int) -> Array:
        """(controls,): whether the bone moves along with each."""
        return rot.norm(self.shifts[:, bone] - rot.unit(self.nudges)) < 0.3

    def stays(self, bone: int) -> Array:
        return rot.norm(self.shifts[:, bone]) < 0.1


def probe(rig: Rig, body: Body, controls: list[str], frame: float) -> Responses:
    rows = [rig.object.pose.bones.find(name) for name in (*rig.skeleton.names, *controls)]
    with resting_copy(rig, body, frame) as copy:
        rest = attempt(rig, copy, [{}])[0, rows]
        own = rest[len(rig.skeleton) :]
        nudges = np.array([_nudge(body, rest[:, :3, 3], matrix[:3, 3]) for matrix in own])
        turns = rot.rotate(bone_rotations(own), TURN)
        changes: dict[int, Change] = {}
        for k, bone in enumerate(copy.pose.bones[name] for name in controls):
            channels = Channels.of(bone, own[k])
            if can_move(bone):
                changes[2 * k] = {bone.path_from_id("location"): channels.moved(bone, nudges[k])[0]}
            if can_turn(bone):
                turned = channels.turned(bone, rot.from_rotvec(turns[k]))[0]
                changes[2 * k + 1] = {bone.path_from_id(rotation_property(bone)): turned}
        posed = np.tile(rest, (2 * len(controls), 1, 1, 1))
        posed[list(changes)] = attempt(rig, copy, list(changes.values()))[:, rows]

    caused = rot.to_rotvec(rot.between(bone_rotations(rest), bone_rotations(posed)))
    shifts = (posed[::2] - rest)[..., :3, 3] / (NUDGE * body.size)
    along, asked, made = rot.unit(rest[:, :3, 1]), turns[:, None], caused[1::2]
    rigid = rot.norm(made - asked) < RIGID * rot.norm(TURN)
    across = rot.across(asked, along)
    swing, twist = (np.where(rigid, 1.0, _gain(made, part)) for part in (across, asked - across))
    in_ik = np.array([rig.object.pose.bones[name].is_in_ik_chain for name in controls])
    return Responses(controls, in_ik, rest, nudges, shifts, caused[::2], made, swing, twist)


def _gain(made: Array, asked: Array) -> Array:
    return rot.dot(made, asked) / np.maximum(rot.dot(asked, asked), 1e-5)


def _nudge(body: Body, places: Array, control: Array) -> Array:
    """Up the nearest limb, where IK can always follow, and round it, which a pole shows."""
    limb = min(body.limbs, key=lambda each: rot.norm(places[each.chain] - control).min())
    up = rot.unit(places[limb.upper] - places[limb.end])
    around = rot.cross(up, control - places[limb.end])
    around /= max(rot.norm(around), 0.1 * body.size)
    return NUDGE * body.size * rot.unit(up + 0.6 * around + SKEW)
