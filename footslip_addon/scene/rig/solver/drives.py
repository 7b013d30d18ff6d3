"""Choose, from what each control was seen to do, the control for each joint."""

from dataclasses import dataclass, field

import numpy as np

from ....motion import rotations as rot
from ....motion.clip import Pose, Skeleton
from ....motion.rotations import Array
from ..keyed import Rig
from .body import Body, Limb
from .probe import Responses

WHOLE = 0.75  # the least gain of a control that is taken to turn a bone
EXACT = 5e-4  # leg lengths, by which a bone's own location may be left off
LOOSE = 0.012  # leg lengths, by which a joint may miss before a tweak control is keyed


@dataclass
class Drive:
    """What one control is keyed for."""

    turns: int | None = None  # the joint whose rotation it sets
    towards: int | None = None  # the end of a chain from `turns` that has no other control
    places: int | None = None  # the joint whose position it sets
    aims: int | None = None  # the joint that points at it, and to which it is therefore fixed
    pole: Limb | None = None  # the limb whose knee or elbow points at it
    swivels: Limb | None = None  # the limb that it turns about the line between the limb's ends


@dataclass
class Plan:
    drives: dict[int, Drive] = field(default_factory=dict)  # by control
    ik: dict[Limb, int] = field(default_factory=dict)  # the joint that each limb's IK places
    seeds: list[int] = field(default_factory=list)  # joints whose own rotation IK starts from

    def of(self, control: int) -> Drive:
        return self.drives.setdefault(control, Drive())


def plan_drives(rig: Rig, body: Body, responses: Responses, joints: list[int]) -> Plan:
    """The controls that set these joints' rotations, the body's place, and the limbs in IK.

    Where several would do alike, the earliest in `responses` is taken.
    """
    plan, skeleton = Plan(), rig.skeleton
    for joint in skeleton.lineage(body.pelvis):
        _plan_carrier(plan, rig, body, responses, joint)
    for limb in body.limbs:
        _plan_ik(plan, rig, responses, limb)
    solved = {j for limb in plan.ik for j in skeleton.chain(limb.upper, plan.ik[limb])[:-1]}
    turned = {drive.turns for drive in plan.drives.values()} - {body.pelvis}
    outside_ik = [joint for joint in joints if joint not in solved]
    reach = np.abs(responses.swing_gain[:, outside_ik]).sum(axis=1)
    locks = [sum(rig.object.pose.bones[name].lock_rotation) for name in responses.controls]
    others = np.abs(responses.swing_gain[:, len(skeleton) :]).sum(axis=1).round(1)
    for joint in (joint for joint in outside_ik if joint not in turned):
        options = np.flatnonzero(np.abs(responses.swing_gain[:, joint] - 1) < 1 - WHOLE).tolist()
        least = min(reach[options], default=0) + 0.3
        nearest = (control for control in options if reach[control] < least)
        control = min(nearest, key=lambda k: (locks[k], others[k]), default=None)
        if control is not None and _is_own(rig, responses, control, joint):
            drive = plan.of(control)
            drive.turns = joint if drive.turns is None else drive.turns
    driven = {drive.turns for drive in plan.drives.values()}
    placed = {drive.places for drive in plan.drives.values()}
    for drive in plan.drives.values():
        end = _chain_end(skeleton, drive.turns, set(outside_ik), driven)
        drive.towards = None if end in placed else end
    return plan


def _chain_end(
    skeleton: Skeleton, top: int | None, joints: set[int], driven: set[int | None]
) -> int | None:
    """The next joint that has a control, if only unbranched ones without any lie on the way."""
    joint = top
    while joint is not None and len(below := joints.intersection(skeleton.children[joint])) == 1:
        if (child := below.pop()) in driven:
            return None if joint == top else child
        joint = child
    return None


def _is_own(rig: Rig, responses: Responses, control: int, joint: int) -> bool:
    """A control that turns the joint's parent too must be near, as for a pelvis that hangs."""
    if (parent := rig.skeleton.parents[joint]) < 0 or responses.swing_gain[control, parent] < WHOLE:
        return True
    gap = rot.norm(responses.places[responses.column(control)] - responses.places[joint])
    return bool(gap < 1.5 * rig.bones[joint].bone.length * rig.scale)


def _plan_carrier(plan: Plan, rig: Rig, body: Body, responses: Responses, joint: int) -> None:
    """For the pelvis, the control that carries most of the trunk. Above it, one on the joint."""
    skeleton, bones = rig.skeleton, rig.object.pose.bones
    gaps = rot.norm(responses.places[responses.column(0) :] - responses.places[joint]) / body.size
    suits = responses.follows(joint) & responses.follows(body.pelvis)
    suits &= (gaps < 0.05) | (joint == body.pelvis)
    limbs = {j for limb in body.limbs for j in skeleton.descendants(limb.upper)}
    trunk = body.main.intersection(skeleton.descendants(joint)) - limbs
    carried = np.sum([responses.follows(each) for each in trunk], axis=0)

    def rank(control: int) -> tuple[object, ...]:
        """A root carries the trunk too, but also the feet, and it lies on the floor."""
        bone, takes_feet = bones[responses.controls[control]], responses.follows(body.limbs[0].end)
        is_root = takes_feet[control], gaps[control] > 0.4
        return -carried[control], *is_root, not bone.custom_shape, bone != rig.bones[joint]

    options = [control for control in np.flatnonzero(suits).tolist() if control not in plan.drives]
    if (best := min(options, key=rank, default=None)) is not None:
        turns = responses.swing_gain[best, joint] > WHOLE
        plan.drives[best] = Drive(places=joint, turns=joint if turns else None)


def _plan_ik(plan: Plan, rig: Rig, responses: Responses, limb: Limb) -> None:
    ball = limb.end if limb.ball is None else limb.ball
    # IK finds the knee a new place, where a tweak would leave it and FK would take it along.
    bends = (rot.norm(responses.shifts[:, limb.middle]) > 0.03) & ~responses.follows(limb.middle)
    reaches = responses.follows(limb.end) | responses.follows(ball)
    if (target := _first(plan, bends & reaches & responses.stays(limb.upper))) is None:
        return
    turns = responses.swing_gain[target] > WHOLE
    is_paw = not responses.follows(limb.end)[target] or (turns[ball] and not turns[limb.end])
    end = plan.ik[limb] = ball if is_paw else limb.end
    plan.drives[target] = Drive(places=end, turns=end if turns[end] else None)
    chain = [j for j in rig.skeleton.chain(limb.upper, end)[:-1] if rig.bones[j].is_in_ik_chain]
    plan.seeds += [j for j in chain if rig.skeleton.names[j] in responses.controls]

    places = responses.places
    axis = rot.unit(places[end] - places[limb.upper])
    arms = rot.across(places[responses.column(0) :] - places[limb.upper], axis)
    orbits = rot.cross(arms, responses.nudges) @ axis / np.maximum(rot.dot(arms, arms), 1e-12)
    rolls = responses.aims[:, limb.middle] @ axis
    rolled = (np.abs(rolls - orbits) < 0.5 * np.abs(orbits)) & (np.abs(rolls) > 1e-3)
    ends_stay = responses.stays(limb.upper) & responses.stays(end)
    if (pole := _first(plan, rolled & ends_stay & ~responses.follows(limb.middle))) is not None:
        plan.of(pole).pole = limb
        return
    rolled = np.abs(responses.turns[:, limb.middle] @ axis) > 0.01
    at_top = rot.norm(places[responses.column(0) :] - places[limb.upper]) < 0.2 * rot.norm(
        places[limb.middle] - places[limb.upper]
    )
    if (swivel := _first(plan, responses.in_ik & rolled & at_top)) is not None:
        plan.of(swivel).swivels = limb


def _first(plan: Plan, suits: Array) -> int | None:
    return next((k for k in np.flatnonzero(suits).tolist() if k not in plan.drives), None)


def add_tweaks(
    plan: Plan, rig: Rig, body: Body, responses: Responses, joints: list[int], poses: list[Pose]
) -> bool:
    """Add controls for the joints that rotations left out of place. False if none was needed.

    `poses` are what the rig plays and what it should.
    """
    (played, wanted), skeleton, added = poses, rig.skeleton, False
    misses = wanted.positions() - played.positions()
    stretch = rot.norm(wanted.clip.translations - played.clip.translations).max(axis=0) / body.size
    turned = {drive.turns for drive in plan.drives.values()}
    settled = [drive.places for drive in plan.drives.values() if drive.places is not None]
    reach = rot.norm(responses.shifts).sum(axis=1).round(1)

    def least(suits: Array) -> int | None:
        """Of the controls that have no place yet, and that move no joint that has its own."""
        for joint in settled:
            suits = suits & responses.stays(joint)
        taken = {k for k, d in plan.drives.items() if d.pole or {d.places, d.aims} != {None}}
        options = [k for k in np.flatnonzero(suits & ~responses.in_ik).tolist() if k not in taken]
        return min(options, key=reach.__getitem__, default=None)

    for joint in sorted(set(joints) - set(settled), key=lambda j: (j not in body.main, j)):
        parent, name = skeleton.parents[joint], skeleton.names[joint]
        inherited = misses[:, parent] if parent >= 0 else 0
        off, own = (rot.norm(misses[:, joint] - each).max() / body.size for each in (0, inherited))
        far = off > LOOSE and own > LOOSE / 4
        is_own = name in responses.controls and stretch[joint] > EXACT
        if is_own or (far and (stretch[joint] > LOOSE / 4 or parent not in turned)):
            control = least(responses.follows(joint))
            if control is not None and (far or responses.controls[control] == name):
                plan.of(control).places, added = joint, True
                gains = responses.move_gain(control)[: len(skeleton), None]
                misses = misses - gains * misses[:, [joint]]
        if not skeleton.children[joint] or joint in body.main:
            settled.append(joint)

    in_ik = {j for limb, end in plan.ik.items() for j in skeleton.chain(limb.upper, end)}
    for joint in (j for j in joints if j not in turned and j not in in_ik):
        axis = rot.rotate(rig.bases[joint], np.array([0.0, 1.0, 0.0]))
        ways = (rot.rotate(pose.rotation(joint), axis) for pose in poses)
        if not skeleton.children[joint] or joint in body.main:
            astray = rot.norm(next(ways) - next(ways)).max() > 0.05
            aimed = rot.norm(responses.aims[:, joint]) > 0.005
            if astray and (control := least(aimed & responses.stays(joint))) is not None:
                plan.of(control).aims, added = joint, True
    return added
