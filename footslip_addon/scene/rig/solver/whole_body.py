"""Make a rig's evaluated bones play a clip, by keying its controls in the action that it plays."""

from dataclasses import replace

import numpy as np

from ....errors import FootslipError
from ....motion import rotations as rot
from ....motion.clip import Clip, Pose
from ....motion.rotations import Array
from ....notes import Note
from ... import compat
from ..action_copy import ActionCopy, keyed_channels
from ..channels import Channels
from ..controls import control_rank, influencing_bones
from ..evaluated import EvaluatedRig
from ..motion_sources import Timing, animated_bones, constraint_targets, is_placed_once
from .body import Body
from .drives import Plan, plan_drives
from .passes import Solver
from .probe import free_controls, probe, unscaled_rest

LEAST_MOTION = 2e-3  # radians, and a tenth of that in leg lengths; a joint with less is left alone
NOTED_MISS = 0.04  # leg lengths, by which a joint that is no foot may miss without a note
REFUSED_MISS = 0.05  # leg lengths, by which a foot may miss on average


def key_controls(
    rig: EvaluatedRig, action_copy: ActionCopy, body: Body, clip: Clip, timing: Timing
) -> tuple[Clip, tuple[Note, ...]]:
    """Returns what the rig then plays, and notes on where that misses the clip.

    Only the controls that must change get new keys. In an action that began empty, the others that
    were chosen get one key.
    """
    obj, names, frame, wanted = rig.object, rig.skeleton.names, timing.frames[0], Pose(clip)
    free = free_controls(obj, [names[joint] for joint in body.main])
    pose, channels = _start(rig, free, timing.frames)
    # A bone need not turn with its parent, so all that carry others are solved for.
    joints = sorted(
        {*body.main, *clip.skeleton.parents, *_changed(pose.clip, clip, body.size)} - {-1}
    )
    bones, keyed = influencing_bones(obj, [names[j] for j in joints]), animated_bones(obj)
    ranked = sorted(bones, key=lambda bone: control_rank(bone, keyed))
    if not (controls := [bone.name for bone in ranked if bone.name in free]):
        raise FootslipError("no bone that can be keyed moves the body: check the bones' locks")
    responses = probe(rig, body, controls, frame)
    plan = plan_drives(rig, body, responses, joints)
    pose = Solver(rig, body, responses, plan, wanted, timing).solve(pose, channels, joints)
    if action_copy.empty:
        _hold_unkeyed(action_copy, [controls[control] for control in plan.drives], frame)
    name, played = action_copy.after.name, replace(pose.clip, fps=clip.fps)
    return played, _misses(rig, body, plan, [pose, wanted], timing.frames, name)


def _start(
    rig: EvaluatedRig, controls: list[str], frames: Array
) -> tuple[Pose, dict[str, Channels]]:
    """What the rig plays before any control is keyed. One frame shows it if nothing moves."""
    obj = rig.object
    keyed = any(len(curve.keyframe_points) > 1 for curve in compat.fcurves(obj))
    if keyed or not is_placed_once(obj.parent) or obj.constraints or any(constraint_targets(obj)):
        return rig.evaluate(controls, frames)
    (pose, channels), rows = rig.evaluate(controls, frames[:1]), np.zeros(len(frames), int)
    return Pose(pose.clip[rows]), {name: own.repeated(len(rows)) for name, own in channels.items()}


def _changed(old: Clip, new: Clip, size: float) -> list[int]:
    turned = rot.angle_between(old.rotations, new.rotations).max(axis=0)
    moved = rot.norm(old.translations - new.translations).max(axis=0) / size
    return list(np.flatnonzero(np.maximum(turned, 10 * moved) > LEAST_MOTION).tolist())


def _hold_unkeyed(action_copy: ActionCopy, controls: list[str], frame: float) -> None:
    """Or they would stay where another action had left them."""
    obj = action_copy.object
    keyed = {path for path, _ in keyed_channels(obj)}
    for bone in (obj.pose.bones[name] for name in controls):
        rest = {bone.path_from_id(name): own for name, own in unscaled_rest(bone).items()}
        action_copy.hold({path: rest[path] for path in rest if path not in keyed}, frame)


def _misses(
    rig: EvaluatedRig, body: Body, plan: Plan, poses: list[Pose], frames: Array, name: str
) -> tuple[Note, ...]:
    """Notes on the feet, and on the rest of the body. A rig whose feet do not follow is refused."""
    gaps = rot.norm(poses[0].positions() - poses[1].positions()) / body.size
    feet = []
    for leg, limb in zip(body.legs, body.limbs, strict=False):
        ends = leg.joints[-1:] if plan.ik.get(limb, leg.ankle) != leg.ankle else leg.joints[2:]
        feet.append(gaps[:, ends].max(axis=1))
    notes = rig.feet_off_goal(body.legs, np.column_stack(feet), frames)
    if max(miss.mean() for miss in feet) > REFUSED_MISS:
        worst = max(notes, key=lambda note: note.figures["mm"])
        raise FootslipError(f"the rig's controls cannot play this motion. {worst}")
    gaps[:, [joint for leg in body.legs for joint in leg.joints[2:]]] = 0
    gaps[:, rig.skeleton.lineage(body.pelvis)[1:]] = 0  # their controls may be the pelvis's
    if gaps.max() <= NOTED_MISS:
        return notes
    row, joint = np.unravel_index(gaps.argmax(), gaps.shape)
    where = {"joint": rig.skeleton.names[joint], "frame": float(frames[row])}
    return *notes, Note("rig_misses", clip=name, mm=1e3 * body.size * float(gaps.max()), **where)
