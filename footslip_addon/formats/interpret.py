"""Work out a clip's units, up axis, floor and rest-pose frames, whatever file it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion.clip import Clip, Pose, Skeleton
from ..motion.hierarchy import Reattached, loose_feet
from ..motion.loose_limbs import loose_limbs
from ..motion.skin import Skin
from ..notes import Note
from ..slip.contacts.floor import find_floor
from ..slip.contacts.gait import Gait, detect_gait
from ..slip.contacts.ground import find_ground
from ..slip.contacts.legs import Legs, find_legs, leg_length, pelvis
from ..slip.contacts.soles import foot_joints, with_soles
from .capture import Capture
from .motion_file import MotionFile, RawMotion
from .settings import AUTO, UNITS, ImportSettings
from .space import UP_AXES, Space

USUAL_LEG = 0.85  # thigh + shin, in metres
PLAUSIBLE_LEGS = (0.1, 3.0)  # metres, of a character whose file states its unit
MOST_POSES = 200
FLOOR_RATE = 30  # poses a second are enough to find the floor
SHORT_CLIP = 1000  # frames, of which a detection costs little more than one of a few
LONGEST_HOLD = 2.0  # seconds
LONGEST_BLEND = 0.08  # seconds; some converters filter the jump from the rest pose
LEAST_JUMP = 0.1  # mean joint movement in one frame, in leg lengths


@dataclass(frozen=True, eq=False)
class Body:
    """What all the clips of a file share."""

    space: Space  # with its floor still to be found
    legs: Legs  # their lengths in metres
    notes: tuple[Note, ...]
    feet: Reattached | None  # where they, or whole limbs, hang from the root in the file


def find_body(clips: Sequence[Clip], file: MotionFile, settings: ImportSettings) -> Body:
    """From some of the file's clips, which are in its own units and axes."""
    few = [clip.sparse(MOST_POSES // len(clips)) for clip in clips]
    poses = replace(
        few[0],
        rotations=np.concatenate([clip.rotations for clip in few]),
        translations=np.concatenate([clip.translations for clip in few]),
    )
    loose = loose_limbs(poses.skeleton) or loose_feet(poses)
    feet = Reattached(poses.skeleton.parents, loose) if loose else None
    poses = feet.apply(poses) if feet else poses
    named = settings if settings.left_leg or settings.right_leg else file.legs
    named = replace(named, more_legs=settings.more_legs or file.legs.more_legs)
    legs, scale, notes = find_legs(poses, named), settings.metres_per_unit(), file.notes
    if len(poses.skeleton.roots) > 1:
        root = poses.skeleton.names[poses.skeleton.lineage(legs[0].hip)[-1]]
        notes += (Note("several_roots", root=root),)
    if scale is None:
        scale, doubts = _find_scale(leg_length(legs), file.metres_per_unit)
        notes += doubts
    up, doubts = _find_up(poses, legs, file.up, settings.up)
    legs = tuple(replace(leg, length=leg.length * scale) for leg in legs)
    space = Space(up, scale)
    try:
        legs = _soled(legs, poses.skeleton, clips[0].skeleton, file, space)
    except FootslipError as error:  # the motion is sound without its mesh
        notes += (Note("skin_unread", cause=error.cause),)
    return Body(space, legs, notes + doubts, feet)


def _soled(legs: Legs, own: Skeleton, read: Skeleton, file: MotionFile, space: Space) -> Legs:
    """`own` is the legs' skeleton. The one that was `read` may have its joints in another order."""
    numbers = {name: joint for joint, name in enumerate(own.names)}
    order = np.arange(len(own)) if own is read else np.array([numbers[n] for n in read.names])
    wanted = np.flatnonzero(np.isin(order, list(foot_joints(own, legs))))
    if (skin := file.skin(set(wanted.tolist()))) is None:
        return legs
    skin = Skin(space.to_world(skin.points), order[skin.joints], skin.weights)
    return with_soles(legs, space.skeleton_to_world(own), skin)


def interpret(
    raw: RawMotion,
    file: MotionFile,
    body: Body,
    settings: ImportSettings,
    own_floor: bool = False,
    index: int = 0,
) -> Capture:
    """With `own_floor`, zero is under the planted soles even if they hover or sink in the file."""
    if settings.first_frame > (last := len(raw.clip) - 1):
        raise FootslipError(f"first-frame is {settings.first_frame}, past the last, {last}")
    space, legs, notes = body.space, body.legs, raw.notes + body.notes
    clip = space.clip_to_world(body.feet.apply(raw.clip) if body.feet else raw.clip)
    first = settings.first_frame
    if first < 0:
        first = rest_frames(clip, leg_length(legs), pelvis(clip.skeleton, legs), file.modelled)
    floor, gait = settings.floor_height(), None
    if floor is None:
        floor, gait = _find_height(clip[first:], legs, own_floor)
    clip.translations[:, clip.skeleton.roots, 2] -= floor
    space = replace(space, floor=floor)
    capture = Capture(
        clip, raw.digest, file, space, first, legs, notes, raw.doubts, body.feet, index
    )
    if gait and gait.clip.fps == clip.fps and not floor:
        capture.reuse(gait)
    return capture


def _find_height(clip: Clip, legs: Legs, own_floor: bool) -> tuple[float, Gait]:
    """Of the floor, and the gait that showed it.

    Most floors are at zero. A short clip is tried whole for that, since its gait is then reused.
    """
    stride = max(int(clip.fps / FLOOR_RATE), 1)
    short = stride > 1 and len(clip) <= SHORT_CLIP and not own_floor
    if short and not find_floor(gait := detect_gait(clip, legs)).height:
        return 0.0, gait
    gait = detect_gait(replace(clip[::stride], fps=clip.fps / stride), legs)
    found = find_ground(gait).origin[2] if own_floor else find_floor(gait).height
    return round(float(found), 4), gait


def _find_scale(leg: float, stated: float | None) -> tuple[float, tuple[Note, ...]]:
    """Metres per unit: what the file states, unless no character has such legs."""
    if stated is None:
        return _guess_scale(leg)
    if PLAUSIBLE_LEGS[0] < leg * stated < PLAUSIBLE_LEGS[1]:
        return stated, ()
    # An exporter took the numbers for metres, or applied the change of unit twice.
    factor, doubts = (100.0, ()) if leg * stated < 0.02 else _guess_scale(leg * stated)
    if not PLAUSIBLE_LEGS[0] < leg * stated * factor < PLAUSIBLE_LEGS[1]:
        factor, doubts = _guess_scale(leg * stated)
    note = Note("unit_overruled", stated=leg * stated, leg=leg * stated * factor)
    return stated * factor, (note, *doubts)


def _guess_scale(leg: float) -> tuple[float, tuple[Note, ...]]:
    """The usual unit that makes a leg of this many units likeliest, and any doubt about it."""

    def surprise(unit: str) -> float:
        # Children and animals are common, and giants are not.
        ratio = np.log(leg * UNITS[unit] / USUAL_LEG)
        return float(ratio / 0.13 if ratio > 0 else -ratio / 0.35)

    best, second = sorted(UNITS, key=surprise)[:2]
    if surprise(best) > 3:
        return USUAL_LEG / leg, (Note("unit_unknown", leg=USUAL_LEG),)
    if surprise(second) - surprise(best) >= 1.5:
        return UNITS[best], ()
    lengths = {"leg": leg * UNITS[best], "other_leg": leg * UNITS[second]}
    return UNITS[best], (Note("unit_doubtful", unit=best, other=second, **lengths),)


def _find_up(
    poses: Clip, legs: Legs, stated: str | None, given: str
) -> tuple[str, tuple[Note, ...]]:
    """Hips are above ankles. For a body lying down, the rest pose and a floor at zero decide."""
    joints = Pose(poses).positions()
    hips, ankles = [leg.hip for leg in legs], [leg.ankle for leg in legs]
    rest, length = poses.skeleton.rest_positions(), leg_length(legs)
    standing = (joints[:, hips] - joints[:, ankles]).mean(axis=(0, 1)) / length
    resting = (rest[hips] - rest[ankles]).mean(axis=0) / length
    body = poses.skeleton.descendants(pelvis(poses.skeleton, legs))

    def evidence(name: str) -> float:
        axis = Space(name).to_file(rot.UP)
        lowest = (joints[:, body] @ axis).min(axis=1) / length
        grounded = np.mean(np.abs(lowest - 0.05) < 0.12)
        usual = name in ("Y", "Z")
        prior = (0.7 * grounded + 0.3) * usual + (0.9 if name == stated else 0.0)
        return float(standing @ axis + 0.35 * resting @ axis + prior)

    scores = {name: evidence(name) for name in UP_AXES}
    best, second = sorted(scores, key=lambda name: -scores[name])[:2]
    if given != AUTO:
        stands = standing @ Space(best).to_file(rot.UP) > 0.8
        wrong = stands and scores[best] - scores[given] > 1.4
        return given, (Note("up_contradicted", given=given, up=best),) if wrong else ()
    close = scores[best] - scores[second] < 0.25
    return best, (Note("up_doubtful", up=best, other=second),) if close else ()


def rest_frames(clip: Clip, leg_length: float, pelvis: int, keyed: bool = False) -> int:
    """How many opening frames come before a jump that no body could make.

    A `keyed` character may well make such a jump, so it counts only from the skeleton's own pose.
    """
    joints = Pose(clip[: int((LONGEST_HOLD + 1) * clip.fps) + 8]).positions() / leg_length
    moves = [
        rot.norm(np.diff(points, axis=0)).mean(axis=1)
        for points in (joints, joints - joints[:, [pelvis]])
    ]
    if len(clip) < 5:
        return 0
    # Only a pose that looks like the skeleton's own may be held: blocking holds poses too.
    unposed = np.median(rot.angle_between(clip.rotations[0], rot.IDENTITY)) < np.radians(3)
    rest = clip.skeleton.rest_positions() / leg_length
    if keyed and rot.norm(joints[0] - joints[0, pelvis] - rest + rest[pelvis]).mean() > LEAST_JUMP:
        return 0
    held = int((moves[0] > 1e-3).argmax()) if unposed else 0
    if held > min(LONGEST_HOLD * clip.fps, len(moves[0]) - 4):
        return 0
    blend = max(round(LONGEST_BLEND * clip.fps), 1)
    for move in (move[held:] for move in moves):
        usual = np.median(move[1 : 4 * blend + 4])
        if move[0] > max(3 * usual, LEAST_JUMP):
            blends = move[1] > max(2 * usual, LEAST_JUMP / 4)
            unsettled = move[: blend if blends else 1] > max(1.5 * usual, LEAST_JUMP / 20)
            return held + int(np.flatnonzero(unsettled)[-1]) + 1
    return 0
