"""Fill the values that a file lacks, or say which gap is too long. Any units and axes will do."""

from dataclasses import replace

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Clip, Pose
from ..motion.glitches import filled
from ..motion.rotations import Array
from ..notes import Note
from ..slip.contacts.legs import Legs, find_arms, find_legs, leg_length, pelvis
from ..words import short_list
from .interpret import rest_frames
from .motion_file import RawMotion
from .settings import ImportSettings

LONGEST_GAP = 0.5  # seconds, to the nearest frame
# The reach of a branch that may have a gap of any length, in leg lengths. It allows a large head.
SMALL_BRANCH = 0.6


def without_gaps(raw: RawMotion, settings: ImportSettings) -> RawMotion:
    """With no NaN in its clip, and notes on where there was any."""
    clip = raw.clip
    if not np.isnan(clip.rotations.sum() + clip.translations.sum()):
        return raw
    no_turn, no_place = np.isnan(clip.rotations).any(axis=2), np.isnan(clip.translations)
    missing, whole = no_turn | no_place.any(axis=2), filled(clip, no_turn, no_place)
    legs = find_legs(whole.sparse(200), settings)
    needed = missing & ~_small_branches(whole, legs)
    first = settings.first_frame
    _refuse_long_gaps(clip, needed, max(first, 0))
    if first < 0:
        first = _rest_frames(whole, legs, np.flatnonzero(~needed.any(axis=1)))
    if 0 < first < len(clip):
        # A rest pose says nothing of the motion after it.
        whole = whole.ending_with(filled(clip[first:], no_turn[first:], no_place[first:]))
    never = no_turn.all(axis=0) | no_place.all(axis=(0, 2)) & ~no_turn.any(axis=0)
    notes = _note("gaps_filled", clip, missing & ~never) + _note(
        "left_at_rest", clip, missing & never
    )
    return replace(raw, clip=whole, notes=raw.notes + notes)


def _small_branches(clip: Clip, legs: Legs) -> Array:
    """(joints,): true for those that move only a small end of the body. No ankle or elbow is."""
    skeleton, pose = clip.skeleton, Pose(clip.sparse(20))
    joints = pose.positions()
    ends = np.stack([pose.point(joint, tip) for joint, tip in enumerate(skeleton.tips)], axis=1)
    small = np.zeros(len(skeleton), bool)
    for joint in range(len(skeleton)):
        branch = [joint, *skeleton.descendants(joint)]
        points = np.concatenate([joints[:, branch], ends[:, branch]], axis=1)
        reach = np.median(rot.norm(points - joints[:, [joint]]).max(axis=1))
        small[joint] = reach < SMALL_BRANCH * leg_length(legs)
    arms = find_arms(skeleton, joints, legs) or ()
    for joint in [leg.ankle for leg in legs] + [arm.middle for arm in arms]:
        small[skeleton.lineage(joint)] = False
    return small


def _refuse_long_gaps(clip: Clip, missing: Array, first: int) -> None:
    """Of (frames, joints) `missing` poses, from frame `first` on."""
    most = min(max(round(LONGEST_GAP * clip.fps), 1), len(clip) - first - 1)
    gaps = [
        (first + start, first + stop, clip.skeleton.names[joint])
        for joint in np.flatnonzero(missing.any(axis=0))
        for start, stop in signals.runs(missing[first:, joint])
        if stop - start > most
    ]
    if not gaps:
        return
    start, stop, _ = min(gaps)
    names = [name for *span, name in gaps if span == [start, stop]]
    remedy = "mend it, or cut the file there"
    if stop - start == len(clip) - first:
        remedy = "there is nothing to fill it from"
    elif start == first:
        remedy = f"give first-frame as {stop} to start after it"
    raise FootslipError(
        f"values are missing for {short_list(names)} on frames {start} to {stop - 1}, and such a "
        f"gap is filled only up to {LONGEST_GAP:g} s; {remedy}"
    )


def _rest_frames(clip: Clip, legs: Legs, known: Array) -> int:
    """How many frames a rest pose takes, judged from the numbers of those that are `known`."""
    if not len(known):
        return 0
    count = rest_frames(clip[known], leg_length(legs), pelvis(clip.skeleton, legs))
    rest = known[:count]
    if known[count] - known[0] > count:
        # Any motion jumps across a gap, so there only the skeleton's own pose is taken for one.
        angles = rot.angle_between(clip.rotations[rest], rot.IDENTITY)
        rest = rest[np.quantile(angles, 0.8, axis=1) < np.radians(10)]
    return int(rest[-1]) + 1 if len(rest) else 0


def _note(code: str, clip: Clip, missing: Array) -> tuple[Note, ...]:
    if not missing.any():
        return ()
    joints = [clip.skeleton.names[joint] for joint in np.flatnonzero(missing.any(axis=0))]
    spans = [(start, stop - 1) for start, stop in signals.runs(missing.any(axis=1))]
    return (Note(code, joints=joints, spans=spans),)
