"""What is mended in a clip beside its feet: glitches, noise in the legs, and its floor."""

from dataclasses import replace

import numpy as np

from ...motion import filters, signals
from ...motion import rotations as rot
from ...motion.glitches import filled, find_glitches
from ...motion.rotations import Array
from ...motion.transforms import move_joint, turn_joint
from ...notes import Note
from ..contacts.floor import ankle_heights, find_floor
from ..contacts.gait import Gait
from ..contacts.legs import hips_joint, travel_joint
from .grounding import lifted_clear, sinks
from .ik_bones import move_followers
from .settings import CleanInputs, CleanSettings
from .terrain import sole_grounds

FILTER_STRENGTH = 1.4  # some of the noise is too slow to be measured as jitter
EASE = 0.1  # seconds over which the filter comes in, beside frames of no strength

Repaired = tuple[Gait, tuple[Note, ...]]  # the same gait and no note, if there was nothing to mend


def without_glitches(gait: Gait, frames: Array, strength: Array) -> Repaired:
    """Of the hips and legs, and of any other joint that glitches on the same frames."""
    if not (glitched := gait.glitches.any(axis=1) & strength.any(axis=1)).any():
        return gait, ()
    every = list(range(len(gait.clip.skeleton)))
    bad = find_glitches(gait.clip, every, gait.leg_length) & glitched[:, None]
    spans = [(frames[start], frames[stop - 1]) for start, stop in signals.runs(glitched)]
    return gait.redetected(filled(gait.clip, bad)), (Note("glitches_mended", spans=spans),)


def steadied(gait: Gait, strength: Array) -> Repaired:
    """With the jitter filtered out of the hips and legs. The contacts stay as they were found."""
    if not (noise := gait.contacts.noise).jitter:
        return gait, ()
    clip = filters.denoised(gait.clip, FILTER_STRENGTH, gait.leg_joints)
    if (share := strength.max(axis=1)).min() < 1:
        share = (share * signals.inside(share > 0, EASE * gait.clip.fps))[:, None]
        given = gait.clip
        places = given.translations + share[..., None] * (clip.translations - given.translations)
        turns = rot.towards(given.rotations, clip.rotations, share)
        clip = replace(clip, rotations=turns, translations=places)
    move_followers(clip, gait)
    return gait.with_clip(clip), (Note("steadied", mm=1e3 * noise.size * gait.leg_length),)


def levelled(gait: Gait, zero: float) -> Repaired:
    """Turn a tilted world about the first plant, and set that on the floor."""
    floor = find_floor(gait, zero)
    if floor.tilt is None:
        return gait, ()
    first, out = gait.stances[0], gait.clip.copy()
    pivot, joint = gait.points[first.start, first.foot].mean(axis=0), travel_joint(out, gait.legs)
    arm = gait.pose.position(joint) - pivot
    lift = (floor.height - pivot[2]) * rot.UP
    move_joint(out, gait.pose, joint, rot.rotate(floor.tilt, arm) - arm + lift)
    turn_joint(out, gait.pose, joint, rot.to_rotvec(floor.tilt))
    move_followers(out, gait)
    degrees = np.degrees(rot.norm(rot.to_rotvec(floor.tilt)))
    return gait.redetected(out), (Note("levelled", degrees=degrees),)


def on_the_floor(gait: Gait, zero: float) -> tuple[Gait, float, tuple[Note, ...]]:
    """Lower feet that hover, or raise those that sink. Also gives the metres of that lift."""
    if not (offset := find_floor(gait, zero).offset):
        return gait, 0.0, ()
    out = gait.clip.copy()
    move_joint(out, gait.pose, hips_joint(out, gait.legs), -offset * rot.UP)
    move_followers(out, gait)
    note = Note("lowered" if offset > 0 else "raised", mm=1e3 * abs(offset))
    return replace(gait.with_clip(out), loop=gait.loop), -offset, (note,)


def soles_cleared(
    gait: Gait, settings: CleanSettings, inputs: CleanInputs, strength: Array
) -> Repaired:
    """Lift a skin's soles out of the ground, where no step was held or the holding left them."""
    if gait.sole_heights is None:
        return gait, ()
    grounds = sole_grounds(gait, settings.ground, inputs.floor, inputs.all_on_floor, np.inf)
    whole = strength == 1
    floorless = not gait.stances and (ankle_heights(gait) < grounds).any()  # as in swimming
    if floorless or not (sinks(gait, grounds) & whole).any():
        return gait, ()
    share = signals.inside(whole.all(axis=1), EASE * gait.clip.fps)[:, None]
    out = lifted_clear(gait, grounds, np.maximum(share, whole.all(axis=0)))
    return replace(gait.with_clip(out), loop=gait.loop), (Note("soles_grounded"),)
