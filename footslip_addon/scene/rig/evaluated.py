"""An armature with constraints, drivers, strips or a moving object.

It is read as Blender evaluates it, and written by keying its controls.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import bpy
import numpy as np
from bpy.types import Constraint, Object, Scene

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.clip import Clip, Pose, at_rest
from ...motion.rotations import Array
from ...notes import Note, define_notes
from ...slip.clean.carry import Carry
from ...slip.clean.ik_bones import followers
from ...slip.contacts.gait import Gait
from ...slip.contacts.legs import Legs, LegSettings, find_legs, pelvis
from .. import compat, keys
from ..sampling import bone_matrices, sampler
from . import detach, motion_sources
from .action_copy import ActionCopy
from .actions.layers import is_layer
from .channels import Channels, bone_name
from .controls import (
    MECHANISM,
    Controls,
    Search,
    find_controls,
    influencing_bones,
)
from .deform_tree import deform_tree
from .keyed import Rig, WriteResult, depth_first
from .keying.correction import LAYERED, Correction, Keying, unchanged_frames
from .motion_sources import Timing, animated_channels, is_constrained, is_keyed_directly, is_plain
from .solver.limbs import ControlSolver, is_rigid

MOST_POSES = 10_000_000  # frames × bones
MOST_CHANNELS = 200_000  # frames × bones, up to which the first reading keeps every control's
REPORTED_MISS = 0.003  # leg lengths; a foot that ends farther from its goal is reported
TORN_AWAY = 0.1  # leg lengths, by which another object may hold back a hand when the body moves

define_notes(
    {"layer_baked": "The layer and the motion under it are baked into it, on every frame."}
)


class EvaluatedRig(Rig):
    def __init__(self, obj: Object, scene: Scene, every_bone: bool = False) -> None:
        """Unless `every_bone`, the skeleton is that of the bones that deform."""
        super().__init__(obj, scene, tree=depth_first(obj) if every_bone else deform_tree(obj))

    @cached_property
    def _controls(self) -> dict[tuple[object, ...], Controls]:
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
        if keying in LAYERED:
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
        if is_layer(compat.action_of(self.object)):
            remarks += (Note("layer_baked"),)
        with self.copy_action(suffix, baked).rolled_back_on_error() as action_copy:
            solver = self._solver(gait, carry, baked)
            with action_copy.trial():
                pose = solver.solve(wanted, carry and carry.padded(len(self.frames)))
            kept, above = unchanged_frames(self.clip, wanted.clip), solver.controls.above_ik
            obj, values, arms = self.object, solver.written, carry.arms if carry else ()
            change = Correction(
                obj, self.timing, gait, arms, values, kept, pose, self.matrix, above
            )
            if keying in LAYERED:
                old = change.old_values()
            else:
                played = change.key(lambda: self.sample(self.frames), dense=keying == "dense")
        first = len(self.frames) - len(motion)
        notes = self.feet_off_goal(
            solver.legs, solver.miss(pose, wanted)[first:], self.frames[first:]
        )
        if keying in LAYERED:
            action_copy.roll_back()
            return replace(self._write_layer(change, old, suffix, keying), notes=notes)
        return WriteResult(action_copy, (played or pose.clip)[first:], notes, remarks)

    def draft(self, gait: Gait, motion: Clip, suffix: str) -> WriteResult:
        if detach.outside_constraints(self.object, self.skeleton.names):
            return super().draft(gait, motion, suffix)
        wanted = Pose(self.clip.ending_with(motion))
        with self.copy_action(suffix, []).rolled_back_on_error() as action_copy:
            rigid = is_rigid(Pose(self.clip), wanted, gait.legs)
            by_root = rigid and self._found_controls(gait, gait.legs, "root").root
            self._solver(gait, None, [], "root" if by_root else "draft").draft(wanted)
        return WriteResult(action_copy, motion)

    def prepare_drafts(self, gait: Gait) -> None:
        """Find beforehand the controls that `draft` may need."""
        self._found_controls(gait, gait.legs, "root")
        self._found_controls(gait, gait.legs, "draft")

    def _found_controls(self, gait: Gait, limbs: Legs, search: Search) -> Controls:
        if (asked := (search, *(limb.hip for limb in limbs))) not in self._controls:
            self._controls[asked] = self._find_controls(gait, limbs, search)
        return self._controls[asked]

    def _solver(
        self, gait: Gait, carry: Carry | None, baked: list[Constraint], search: Search = "full"
    ) -> ControlSolver:
        limbs = gait.legs + (carry.arms if carry else ())
        controls = (self._find_controls if baked else self._found_controls)(gait, limbs, search)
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

    def _find_controls(self, gait: Gait, limbs: Legs, search: Search) -> Controls:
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
            self.object, self.scene, self.frames, legs, names[top], self.space, search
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
